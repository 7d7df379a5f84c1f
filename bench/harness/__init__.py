"""Runs kwire and its peers side by side."""
