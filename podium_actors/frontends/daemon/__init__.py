"""The server behind the command line, which keeps refs and links between commands."""
