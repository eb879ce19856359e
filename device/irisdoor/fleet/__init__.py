"""Peers, and sync over SSH."""
