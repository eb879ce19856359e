"""Machines on loopback: each a real sshd, with keys, settings and a home in a folder of its own."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sysconfig
import time
from pathlib import Path
from typing import Self

from irisdoor.errors import InputError
from irisdoor.fleet.keys import make_key

SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
_START_TIMEOUT_S = 30
_REAP_S = 0.5  # for sshd to notice that a login has ended


class Machine:
    """One computer. `environment` is what a command run on it sees."""

    def __init__(self, folder: Path, admin_key: str, ssh_config: Path) -> None:
        self.folder = folder
        self.home = (
            folder / "iris home"
        )  # With a space, which every quoting on the way must survive.
        self.authorized_keys = folder / "authorized_keys"
        self.log = folder / "sshd.log"
        self.home.mkdir(parents=True, mode=0o700)
        self.host_key = make_key(folder / "ssh_host_ed25519_key")
        (folder / "admin_keys").write_text(f"{admin_key}\n")
        (self.home / "door.toml").write_text(
            f"[sync]\nauthorized_keys = '{self.authorized_keys}'\nhost_keys = '{folder}'\n"
        )
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port: int = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.environment = {
            "HOME": str(folder),
            "PATH": f"{sysconfig.get_path('scripts')}:/usr/bin:/bin",
            "IRISDOOR_HOME": str(self.home),
            "IRISDOOR_SSH": f"ssh -F {shlex.quote(str(ssh_config))}",
        }
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Start its sshd, and wait until that listens."""
        if not SSHD:
            raise InputError("this needs sshd: apt install openssh-server")
        if os.geteuid() == 0:  # Started by root, sshd insists on the folder that its unit makes.
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        variables = " ".join(f'"{name}={value}"' for name, value in self.environment.items())
        config, log = self.folder / "sshd_config", self.log
        config.write_text(
            f'ListenAddress {self.address}\nHostKey "{self.folder}/ssh_host_ed25519_key"\n'
            f'AuthorizedKeysFile "{self.authorized_keys}" "{self.folder}/admin_keys"\n'
            f"SetEnv {variables}\nAuthenticationMethods publickey\nLogLevel VERBOSE\n"
            "StrictModes no\nPermitUserRC no\nPidFile none\n"
        )
        with log.open("w") as stream:
            self._process = subprocess.Popen([SSHD, "-D", "-e", "-f", config], stderr=stream)
        deadline = time.monotonic() + _START_TIMEOUT_S
        while "Server listening" not in log.read_text():
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise InputError(f"sshd did not start: {log.read_text()}")
            time.sleep(0.01)

    def stop(self) -> None:
        """Take it off the network."""
        if self._process:
            self._process.terminate()
            self._process.wait()

    def sshd_cpu_s(self) -> float:
        """The CPU time of the logins that have ended here."""
        assert self._process
        stat = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")

    def forget_admin(self) -> None:
        """From here on only the dedicated keys can log in."""
        (self.folder / "admin_keys").write_text("")

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Run irisdoor on it."""
        return subprocess.run(
            ["irisdoor", *arguments],
            env=os.environ | self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )


class Network:
    """Machines that the admin can log in to by the alias `NAME.test`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._machines: list[Machine] = []
        self._admin_key = make_key(folder / "admin")
        self.ssh_config = folder / "ssh_config"
        self.known_hosts = folder / "known_hosts"
        self.ssh_config.write_text(
            f'UserKnownHostsFile "{self.known_hosts}"\nGlobalKnownHostsFile /dev/null\n'
            "IdentityAgent none\nIdentitiesOnly yes\nIdentityFile none\n"
            f"User {getpass.getuser()}\n"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for machine in self._machines:
            machine.stop()

    def cpu_s(self) -> float:
        """The CPU time so far of this process's finished commands, and of every login."""
        time.sleep(_REAP_S)
        own = os.times()
        logins_s = sum(machine.sshd_cpu_s() for machine in self._machines)
        return own.children_user + own.children_system + logins_s

    def add(self, name: str) -> Machine:
        """Start a machine with an empty home."""
        machine = Machine(self._folder / name, self._admin_key, self.ssh_config)
        self._machines.append(machine)
        machine.start()
        with self.ssh_config.open("a") as config, self.known_hosts.open("a") as known_hosts:
            config.write(
                f"Host {name}.test\nHostName 127.0.0.1\nPort {machine.port}\n"
                f'IdentityFile "{self._folder}/admin"\n'
            )
            known_hosts.write(f"[127.0.0.1]:{machine.port} {machine.host_key}\n")
        return machine
