"""Lists what is public in the headers, and holds it to what was released."""
