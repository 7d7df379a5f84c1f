"""Builds the API reference."""
