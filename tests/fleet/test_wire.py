"""Framing, limits and sealing, over a socket pair."""

import io
import socket
import zlib
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from irisdoor.fleet.wire import MAX_BANNER_BYTES, CutError, SyncError, Wire

BOMB = b"\1" + zlib.compress(bytes(10 << 20))


@pytest.fixture
def sockets():
    here, there = socket.socketpair()
    with here, there:
        yield here, there


@pytest.fixture
def wires(sockets):
    return [Wire(end.fileno(), end.fileno(), timeout_s=30) for end in sockets]


def seal(wires, secrets=(b"site", b"site")):
    def start(wire, secret):
        wire.greet()
        wire.seal(secret)

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, wires, secrets))


def test_records_arrive_in_order_and_the_spool_holds_nothing_readable(wires):
    seal(wires)
    records = [b"Ada Lovelace %d" % number * 500 for number in range(200)]
    spool = io.BytesIO()
    with ThreadPoolExecutor() as pool:
        pool.submit(wires[0].send_records, records)
        assert list(wires[1].receive_records(spool, 1 << 30)) == records
    assert b"Ada Lovelace" not in spool.getvalue()


def test_more_records_than_there_is_room_for(wires):
    wires[0].send_records([bytes(2000)])
    with pytest.raises(SyncError, match="too large"):
        wires[1].receive_records(io.BytesIO(), 1000)


def test_another_site_is_refused(wires):
    with pytest.raises(SyncError, match="another site"):
        seal(wires, (b"site", b"other"))


def test_what_a_login_script_prints_is_passed_over(sockets, wires):
    sockets[0].sendall(b"Welcome!\n\nno newline")
    seal(wires)
    wires[0].send([1])
    assert wires[1].receive(list[int]) == [1]


@pytest.mark.parametrize(
    ("sent", "problem"),
    [
        (b"irisdoor-sync 2 abc\n", "format 2.*upgrade"),
        (b"x" * MAX_BANNER_BYTES, "does not speak"),
    ],
    ids=["newer", "noise"],
)
def test_an_unknown_format_is_refused(sockets, wires, sent, problem):
    sockets[0].sendall(sent)
    with pytest.raises(SyncError, match=problem):
        wires[1].greet()


@pytest.mark.parametrize(
    ("sent", "problem"),
    [
        (b"\xff\xff\xff\xff", "over the limit"),
        (b"\0\0\0\2\0\xc1", "malformed"),
        (b"\0\0\0\0", "malformed"),
        (b"\0\0\0\6\0\xdd\x7f\xff\xff\xff", "malformed"),
        ((50_005).to_bytes(4) + b"\0\x81\xa1x" + b"\x91" * 50_000 + b"\x01", "malformed"),
        (len(BOMB).to_bytes(4) + BOMB, "inflates to more"),
    ],
    ids=["oversized", "bad byte", "empty", "false count", "nested", "bomb"],
)
def test_a_bad_message_is_refused(sockets, wires, sent, problem):
    sockets[0].sendall(sent)
    with pytest.raises(SyncError, match=problem):
        wires[1].receive(list[int])


def test_a_repeated_frame_does_not_open(sockets, wires):
    seal(wires)
    wires[0].send([1])
    frame = sockets[1].recv(1000)
    sockets[0].sendall(frame * 2)
    assert wires[1].receive(list[int]) == [1]
    with pytest.raises(SyncError, match="damaged"):
        wires[1].receive(list[int])


def test_a_refusal_is_read_even_after_the_other_end_has_gone(sockets, wires):
    with pytest.raises(SyncError), wires[0].explaining():
        raise SyncError("it is retired")
    sockets[0].close()
    wires[1].send([1])
    with pytest.raises(SyncError, match="refused: it is retired"):
        wires[1].receive(list[int])
    with pytest.raises(CutError):
        wires[1].receive(list[int])


def test_an_end_that_trickles_is_given_up_on(sockets, wires):
    wires[1].timeout_s = 0.2
    sockets[0].sendall((1000).to_bytes(4))
    with ThreadPoolExecutor() as pool:
        receiving = pool.submit(wires[1].receive, list[int])
        while not wait([receiving], 0.02).done:
            sockets[0].sendall(b"x")
    # On a busy machine the trickle itself may pause for too long.
    assert str(receiving.exception()) in ("the other end is too slow", "no answer for 0 s")


def test_an_end_that_neither_talks_nor_listens_times_out(wires):
    wires[0].timeout_s = 0.05
    with pytest.raises(SyncError, match="no answer"):
        wires[0].receive(list[int])
    with pytest.raises(SyncError, match="no answer"):
        wires[0].send(bytes(4 << 20))
