"""Finds the public names, and writes the test that holds them."""
