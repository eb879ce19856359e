"""How the papers find the iris. Each expects a close-up of one eye."""
