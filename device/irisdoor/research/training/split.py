"""Which subjects the networks never see."""

import zlib


def held_out(subject: str) -> bool:
    """True for a fixed third of all subject names, which are kept for measuring."""
    return zlib.crc32(subject.encode()) % 3 == 0
