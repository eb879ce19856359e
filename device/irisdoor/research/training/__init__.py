"""Training of the two networks that find and segment eyes."""
