"""Who a replica is. Every door holds the site key, so that key cannot tell doors apart.

Each replica signs with a key of its own, and its id is that key's hash. The site's authority
key, which a limited door never gets, certifies replicas that their peers have not met yet.
"""

import hashlib
import os

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from irisdoor.gallery.sealing import KEY_BYTES


class Invitation(msgspec.Struct, frozen=True):
    """All that a new replica needs to belong to a site."""

    key: bytes
    site: bytes  # the public half of the authority key
    authority: bytes | None

    @classmethod
    def new_site(cls, key: bytes) -> "Invitation":
        """Found a site."""
        authority = os.urandom(KEY_BYTES)
        return cls(key, public_key(authority), authority)


def public_key(private: bytes) -> bytes:
    """The public half of a signing key."""
    return Ed25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()


def replica_id(public: bytes) -> str:
    """The id that belongs to a public key."""
    return hashlib.sha256(public).hexdigest()[:20]


def sign(private: bytes, message: bytes) -> bytes:
    """An Ed25519 signature."""
    return Ed25519PrivateKey.from_private_bytes(private).sign(message)


def signed(public: bytes, message: bytes, signature: bytes) -> bool:
    """Did the owner of this key sign this message?"""
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True
