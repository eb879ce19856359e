"""Messages over a pair of pipes.

Each end first writes one line: `irisdoor-sync FORMAT NONCE`. After it come frames: a four-byte
length, a byte that says whether the rest is deflated, and a MessagePack value. Once `seal` is
called, a frame is also encrypted and numbered under a key made of the site key and both nonces, so
only a home of the same site can read or write one.
"""

import hmac
import os
import re
import secrets
import select
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import IO, Any, TypeVar

import msgspec
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from irisdoor.errors import IrisdoorError, RefusedError

FORMAT = 1
# What a login script may print before irisdoor starts.
MAX_BANNER_BYTES = 64 << 10
MAX_MESSAGE_BYTES = 1 << 20
MAX_BATCH_BYTES = 8 << 20
# Records are gathered into batches of about this size: larger saves little and costs memory.
_BATCH_BYTES = 256 << 10
# Small messages repeat every door's id, so they share one deflate stream. Large ones are mostly
# iris texture, which would cost more time than it saves bytes.
_MAX_DEFLATED_BYTES = 32 << 10
_PLAIN, _DEFLATED = b"\0", b"\1"
# A peer that trickles cannot hold a sync for ever: all waits together may last this many time-outs,
# plus the time that the bytes would take on a very slow link.
_MAX_SILENCES, _MIN_BYTES_PER_S = 4, 20_000
_LAST_WORDS_S = 1
_GREETING = re.compile(rb"irisdoor-sync (\d{1,9}) ([ -~]{0,200})\n")

_T = TypeVar("_T")


class SyncError(RefusedError):
    """The other end cannot be reached, or what it sent cannot be used."""


class CutError(SyncError):
    """The other end hung up."""

    def __init__(self) -> None:
        super().__init__("the connection was cut")


class _Refusal(msgspec.Struct, tag=True):
    reason: str


class Wire:
    """One end of a conversation. No call waits longer than `timeout_s` for the other end."""

    def __init__(self, reading: int, writing: int, timeout_s: float) -> None:
        self.timeout_s = timeout_s
        self.bytes_moved = 0
        self._reading, self._writing = reading, writing
        self._nonce = secrets.token_hex(16).encode()
        # Each direction's name: new for every conversation.
        self.outward = self.inward = b""
        self._waited_s = 0.0
        self._hung_up = False
        self._sealer: _Cipher | None = None
        self._opener: _Cipher | None = None
        self._deflater, self._inflater = zlib.compressobj(), zlib.decompressobj()
        os.set_blocking(writing, False)

    def greet(self) -> None:
        """Swap first lines, and refuse a format that this release does not speak."""
        self._write(b"irisdoor-sync %d %s\n" % (FORMAT, self._nonce))
        line = bytearray()
        for _ in range(MAX_BANNER_BYTES):
            line += self._read(1)
            if line.endswith(b"\n"):
                if greeting := _GREETING.search(bytes(line)):
                    break
                line.clear()
        else:
            raise SyncError("the other end does not speak irisdoor's sync protocol")
        if int(greeting[1]) != FORMAT:
            raise SyncError(
                f"the other end speaks sync format {int(greeting[1])} and this end format "
                f"{FORMAT}: upgrade irisdoor on the older one"
            )
        if greeting[2] == self._nonce:
            raise SyncError("the other end only echoes what it is sent")
        self.outward = self._nonce + b" " + greeting[2]
        self.inward = greeting[2] + b" " + self._nonce
        self._waited_s = 0.0

    def seal(self, secret: bytes) -> None:
        """Encrypt from here on, and prove to each other that both ends hold `secret`."""
        self._sealer, self._opener = _Cipher(secret, self.outward), _Cipher(secret, self.inward)
        self._write(_with_length(self._sealer.seal(b"")))
        try:
            self._opener.open(self._read_frame(MAX_MESSAGE_BYTES))
        except InvalidTag:
            raise SyncError(
                "the other end belongs to another site: its site key differs from this one"
            ) from None

    def send(self, message: object) -> None:
        """Write one message."""
        frame = self._deflate(msgspec.msgpack.encode(message))
        if self._sealer:
            frame = self._sealer.seal(frame)
        self._write(_with_length(frame))

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """If the block fails, the other end's next `receive` raises with the same reason."""
        try:
            yield
        except IrisdoorError as error:
            self.timeout_s = _LAST_WORDS_S
            with suppress(SyncError):
                self.send(_Refusal(str(error)))
            raise

    def receive(self, kind: type[_T], limit_bytes: int = MAX_MESSAGE_BYTES) -> _T:
        """Read one message, of a tagged struct or a list."""
        frame = self._read_frame(limit_bytes)
        expected: Any = kind | _Refusal
        try:
            plain = self._opener.open(frame) if self._opener else frame
            message = msgspec.msgpack.decode(self._inflate(plain), type=expected)
        except InvalidTag:
            raise SyncError("a message was damaged on the way") from None
        except (ValueError, msgspec.DecodeError, RecursionError, zlib.error) as error:
            raise SyncError(f"a message is malformed: {error}") from error
        if isinstance(message, _Refusal):
            raise SyncError(f"the other end refused: {message.reason[:500]}")
        return message

    def send_records(self, records: Iterable[bytes]) -> None:
        """Write records in batches, and then an empty batch."""
        batch: list[bytes] = []
        size = 0
        for record in records:
            batch.append(record)
            size += len(record)
            if size >= _BATCH_BYTES:
                self.send(batch)
                batch, size = [], 0
            if self._hung_up:
                return
        if batch:
            self.send(batch)
        self.send([])

    def receive_records(self, spool: IO[bytes], limit_bytes: int) -> Iterator[bytes]:
        """Read all records into `spool` now, and give them one by one later.

        A merge thus holds neither the gallery's lock while the network is slow, nor a whole
        gallery in memory. The spool's key is never stored, so the disk keeps nothing readable.
        """
        key = secrets.token_bytes(32)
        sealer = _Cipher(key, b"")
        while batch := self.receive(list[bytes], MAX_BATCH_BYTES):
            spool.write(_with_length(sealer.seal(msgspec.msgpack.encode(batch))))
            if spool.tell() > limit_bytes:
                raise SyncError(
                    f"the changes are too large: there is room for {limit_bytes:,} bytes"
                )
        spool.seek(0)
        return _unspool(spool, _Cipher(key, b""))

    def _deflate(self, data: bytes) -> bytes:
        if len(data) > _MAX_DEFLATED_BYTES:
            return _PLAIN + data
        return _DEFLATED + self._deflater.compress(data) + self._deflater.flush(zlib.Z_SYNC_FLUSH)

    def _inflate(self, frame: bytes) -> bytes:
        if not frame.startswith(_DEFLATED):
            return frame[1:]
        data = self._inflater.decompress(frame[1:], _MAX_DEFLATED_BYTES + 1)
        if len(data) > _MAX_DEFLATED_BYTES:
            raise ValueError("it inflates to more than the limit")
        return data

    def _read_frame(self, limit_bytes: int) -> bytes:
        size = int.from_bytes(self._read(4))
        if size > limit_bytes:
            raise SyncError(f"a message of {size:,} bytes is over the limit of {limit_bytes:,}")
        return self._read(size)

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            self._wait(self._reading, select.POLLIN)
            try:
                part = os.read(self._reading, size - len(data))
            except ConnectionError:
                raise CutError from None
            if not part:
                raise CutError
            data += part
            self.bytes_moved += len(part)
        return bytes(data)

    def _write(self, data: bytes) -> None:
        """Write, unless the other end has gone: the next read then finds its last words."""
        left = memoryview(data)
        while left:
            self._wait(self._writing, select.POLLOUT)
            try:
                left = left[os.write(self._writing, left) :]
            except ConnectionError:
                self._hung_up = True
                return
        self.bytes_moved += len(data)

    def _wait(self, descriptor: int, event: int) -> None:
        poll = select.poll()
        poll.register(descriptor, event)
        start = time.monotonic()
        if not poll.poll(self.timeout_s * 1000):
            raise SyncError(f"no answer for {self.timeout_s:.0f} s")
        self._waited_s += time.monotonic() - start
        if self._waited_s > _MAX_SILENCES * self.timeout_s + self.bytes_moved / _MIN_BYTES_PER_S:
            raise SyncError("the other end is too slow")


class _Cipher:
    """One direction of a stream: a frame that is changed, dropped or repeated does not open."""

    def __init__(self, secret: bytes, context: bytes) -> None:
        self._aead = ChaCha20Poly1305(hmac.digest(secret, context, "sha256"))
        self._numbers = (number.to_bytes(12) for number in count())

    def seal(self, plain: bytes) -> bytes:
        return self._aead.encrypt(next(self._numbers), plain, None)

    def open(self, frame: bytes) -> bytes:
        return self._aead.decrypt(next(self._numbers), frame, None)


def _with_length(frame: bytes) -> bytes:
    return len(frame).to_bytes(4) + frame


def _unspool(spool: IO[bytes], cipher: _Cipher) -> Iterator[bytes]:
    while length := spool.read(4):
        yield from msgspec.msgpack.decode(cipher.open(spool.read(int.from_bytes(length))))
