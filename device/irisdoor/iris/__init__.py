"""From an image to a template to a match."""
