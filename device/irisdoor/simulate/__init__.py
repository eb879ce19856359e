"""Rendered eyes, faces and artefacts that react to the lights, and the demo."""
