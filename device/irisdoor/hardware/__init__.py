"""Cameras, pins and the guard that owns them."""
