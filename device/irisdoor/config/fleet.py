"""Sync between doors, and events out."""

from typing import Annotated

from msgspec import Meta

from irisdoor.config.section import Section

# Topic levels, with no wildcard and no empty level.
_Topic = Annotated[str, Meta(pattern=r"\A[\w.-]+(/[\w.-]+)*\Z", max_length=200)]


class Sync(Section, frozen=True):
    """The [sync] table."""

    # How long another door's sshd may take to answer, and how long it may then stay silent.
    connect_timeout_s: Annotated[int, Meta(ge=1, le=600)] = 10
    silence_timeout_s: Annotated[int, Meta(ge=1, le=3600)] = 30
    # The file in which sshd looks for the keys of the account that owns this home.
    authorized_keys: str = "~/.ssh/authorized_keys"
    # The folder with this machine's ssh_host_*_key.pub files.
    host_keys: str = "/etc/ssh"


class Mqtt(Section, frozen=True):
    """The [mqtt] table. Without a host, nothing is published. Paths start from the home."""

    host: Annotated[str, Meta(pattern=r"\A([\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F:]*)\Z")] = ""
    # Unless set: 8883 with TLS, 1883 without.
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    tls: bool = True
    # The broker's certificate authority, if the system does not know it.
    ca_file: str = ""
    # A client certificate and its key, for brokers that ask for one.
    cert_file: str = ""
    key_file: str = ""
    username: str = ""
    password_file: str = ""
    topic: _Topic = "irisdoor"
    discovery: bool = True
    discovery_topic: _Topic = "homeassistant"
    # Off unless asked for, because an erasure cannot reach what a subscriber has stored.
    names: bool = False

    def __post_init__(self) -> None:
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("`ca_file` and `cert_file` need `tls = true`")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs a `cert_file`")
        if self.password_file and not self.username:
            raise ValueError("`password_file` needs a `username`")
