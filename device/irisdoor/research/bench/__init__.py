"""Benchmarks. `irisdoor bench` runs `suite`; the others are programs of their own."""
