"""The JSON API and the pages. Each module declares its routes as `routing` describes."""
