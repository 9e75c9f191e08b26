"""What the commands share: servers, the standard load, its clients, its checks and reports."""
