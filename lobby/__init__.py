"""All around a battle: players, rooms, cups, maps, the API and its pages."""
