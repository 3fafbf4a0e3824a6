"""Gridded fields: their leading patterns as series, and maps of where an index acts."""
