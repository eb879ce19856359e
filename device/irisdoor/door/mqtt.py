"""Door state, events and health, published over MQTT.

Nothing is ever subscribed to, so no message, retained or not, can act as a command. Name look-ups,
TLS and reconnecting all happen on paho's thread: a caller only appends to its queue.
"""

import json
import logging
import re
import ssl
import threading
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from irisdoor.config.fleet import Mqtt
from irisdoor.errors import InputError

# The broker announces a dead door after one and a half times this.
KEEPALIVE_S = 30
MAX_RETRY_S = 30
# The longest that a shutdown waits to say "offline". After that the broker says it.
GOODBYE_S = 0.5

# Home Assistant's binary sensors: key in the state -> name, device class.
_SENSORS = {
    "unlocked": ("Lock", "lock"),
    "open": ("Door", "door"),
    "alarm": ("Alarm", "safety"),
    "lockdown": ("Lockdown", None),
}
# Home Assistant drops an event whose type was not announced, so the rest travel as "other".
_EVENT_TYPES = ("granted", "denied", "other")

_logger = logging.getLogger(__name__)


class Publisher:
    """The door's connection to a broker."""

    def __init__(self, settings: Mqtt, home: Path, door: str) -> None:
        self._settings = settings
        self._topic = f"{settings.topic}/{_slug(door)}"
        self._retained = {f"{self._topic}/availability": "online"}
        self._lock = threading.Lock()
        self._client = Client(CallbackAPIVersion.VERSION2)
        self._problem: str | None = "not connected yet"
        if settings.discovery:
            self._retained |= _discovery(settings.discovery_topic, self._topic, door)
        _set_credentials(self._client, settings, home)
        self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def problem(self) -> str | None:
        """Why nothing reaches the broker, or None if all is well."""
        return self._problem

    def state(
        self, *, unlocked: bool, is_open: bool | None, alarm: bool, lockdown: bool = False
    ) -> None:
        """Publish the state if it changed. `is_open` is None at a door with no contact."""
        state = {"unlocked": unlocked, "open": is_open, "alarm": alarm, "lockdown": lockdown}
        self._retain("state", state)

    def health(self, problems: Sequence[str]) -> None:
        """Publish what is wrong with the door, if that changed."""
        self._retain("health", {"healthy": not problems, "problems": list(problems)})

    def event(self, event: str, person: str | None = None, reason: str | None = None) -> None:
        """Publish one event, or drop it if the broker is away: a late one would mislead."""
        message = {
            "event_type": event if event in _EVENT_TYPES else "other",
            "event": event,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "person": person if self._settings.names else None,
            "reason": reason,
        }
        if self._client.is_connected():
            self._client.publish(f"{self._topic}/event", json.dumps(message))

    def close(self) -> None:
        """Say goodbye. paho's thread is not joined: it may be stuck in a name look-up."""
        if self._client.is_connected():
            goodbye = self._client.publish(f"{self._topic}/availability", "offline", 1, retain=True)
            with suppress(RuntimeError):  # The connection has just gone.
                goodbye.wait_for_publish(GOODBYE_S)
        self._client.disconnect()

    def _connect(self) -> None:
        client, settings = self._client, self._settings
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._lost("no answer, or a certificate not trusted")
        client.on_disconnect = self._on_disconnect
        client.will_set(f"{self._topic}/availability", "offline", retain=True)
        client.reconnect_delay_set(max_delay=MAX_RETRY_S)
        port = settings.port or (8883 if settings.tls else 1883)
        client.connect_async(settings.host, port, KEEPALIVE_S)
        client.loop_start()

    def _retain(self, subtopic: str, message: Mapping[str, Any]) -> None:
        topic, payload = f"{self._topic}/{subtopic}", json.dumps(message)
        with self._lock:
            if self._retained.get(topic) != payload:
                self._retained[topic] = payload
                if self._client.is_connected():
                    self._client.publish(topic, payload, retain=True)

    def _on_connect(
        self, client: Client, _data: Any, _flags: Any, code: ReasonCode, _: Any
    ) -> None:
        if code.is_failure:
            self._lost(f"refused: {code}")
            return
        with self._lock:
            for topic, payload in self._retained.items():
                client.publish(topic, payload, retain=True)
        self._problem = None

    def _on_disconnect(
        self, _client: Any, _data: Any, _flags: Any, code: ReasonCode, _: Any
    ) -> None:
        if code.is_failure and self._problem is None:
            self._lost("connection lost")

    def _lost(self, why: str) -> None:
        problem = f"MQTT broker {self._settings.host}: {why}"
        if problem != self._problem:
            self._problem = problem
            _logger.warning(problem)


def _set_credentials(client: Client, settings: Mqtt, home: Path) -> None:
    try:
        if settings.tls:
            context = ssl.create_default_context(
                cafile=home / settings.ca_file if settings.ca_file else None
            )
            if settings.cert_file:
                key = home / (settings.key_file or settings.cert_file)
                context.load_cert_chain(home / settings.cert_file, key, password="")
            client.tls_set_context(context)
        if settings.password_file:
            password = (home / settings.password_file).read_text(encoding="utf-8-sig")
            client.username_pw_set(settings.username, password.rstrip("\n"))
        elif settings.username:
            client.username_pw_set(settings.username)
    except (OSError, UnicodeDecodeError) as error:
        files = (settings.ca_file, settings.cert_file, settings.key_file, settings.password_file)
        raise InputError(f"[mqtt] cannot use {', '.join(filter(None, files))}: {error}") from error


def _slug(name: str) -> str:
    """The name in the letters that a topic level and a Home Assistant id allow, kept distinct."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}"


def _discovery(prefix: str, topic: str, door: str) -> dict[str, str]:
    """Home Assistant's discovery messages by topic: sensors only, so it offers no control."""
    entities: dict[tuple[str, str], dict[str, Any]] = {
        ("binary_sensor", key): {
            "name": name,
            "device_class": device_class,
            "state_topic": f"{topic}/state",
            "value_template": f"{{{{ value_json.{key} }}}}",
            "payload_on": "True",
            "payload_off": "False",
        }
        for key, (name, device_class) in _SENSORS.items()
    }
    entities["binary_sensor", "health"] = {
        "name": "Health",
        "device_class": "problem",
        "entity_category": "diagnostic",
        "state_topic": f"{topic}/health",
        "json_attributes_topic": f"{topic}/health",
        "value_template": "{{ 'OFF' if value_json.healthy else 'ON' }}",
    }
    entities["event", "visit"] = {
        "name": "Visit",
        "state_topic": f"{topic}/event",
        "event_types": _EVENT_TYPES,
    }
    node = _slug(topic.replace("/", "_"))
    shared = {
        "availability_topic": f"{topic}/availability",
        "device": {"identifiers": [node], "name": door, "model": "irisdoor"},
    }
    return {
        f"{prefix}/{kind}/{node}/{key}/config": json.dumps(
            entity | shared | {"unique_id": f"{node}_{key}"}
        )
        for (kind, key), entity in entities.items()
    }
