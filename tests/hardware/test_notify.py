import os
import socket

import pytest

from irisdoor.hardware.notify import notify


@pytest.mark.parametrize("abstract", [False, True])
def test_lines_reach_the_socket_and_text_cannot_add_one(tmp_path, monkeypatch, abstract):
    monkeypatch.chdir(tmp_path)
    name = f"irisdoor-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind("\0" * abstract + name)
        monkeypatch.setenv("NOTIFY_SOCKET", "@" * abstract + name)
        notify("READY=1", "STATUS=no camera\nSTOPPING=1")
        assert manager.recv(100) == b"READY=1\nSTATUS=no camera STOPPING=1"
