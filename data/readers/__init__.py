"""Users' files as frames."""
