"""The publisher, against a real Mosquitto on loopback."""

import datetime
import getpass
import json
import os
import queue
import shutil
import socket
import subprocess
import time

import msgspec
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from paho.mqtt.client import CallbackAPIVersion, Client

from irisdoor.config.fleet import Mqtt
from irisdoor.door.mqtt import Publisher
from irisdoor.errors import InputError

MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
needs_broker = pytest.mark.skipif(not MOSQUITTO, reason="needs Mosquitto: apt install mosquitto")


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def write_certificate(folder, stem):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string(f"CN={stem}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / f"{stem}.crt").write_bytes(certificate.public_bytes(pem))
    (folder / f"{stem}.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )


class Broker:
    """A plain port open to all, and a TLS port that wants a password and a client certificate."""

    def __init__(self, folder):
        self.folder, self.port, self.tls_port = folder, free_port(), free_port()
        self.log = folder / "log"
        self.clients = []
        write_certificate(folder, "broker")
        write_certificate(folder, "door")
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", folder / "users", "door", "sésame"], check=True
        )
        (folder / "conf").write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\nlog_type all\n"
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\n"
            f"listener {self.tls_port} 127.0.0.1\npassword_file {folder}/users\n"
            f"certfile {folder}/broker.crt\nkeyfile {folder}/broker.key\n"
            f"cafile {folder}/door.crt\nrequire_certificate true\n"
        )

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen([MOSQUITTO, "-c", self.folder / "conf"], stderr=log)
        until(lambda: "running" in self.log.read_text())

    def stop(self):
        for client in self.clients:
            client.disconnect()
        self.process.kill()
        self.process.wait()

    def client(self):
        client = Client(CallbackAPIVersion.VERSION2)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        self.clients.append(client)
        return client

    def watch(self, topic):
        """A function that gives the next message on the topic."""
        messages, client = queue.Queue(), self.client()
        client.on_subscribe = lambda *_: messages.put(None)
        client.on_message = lambda _client, _data, message: messages.put(message)
        client.subscribe(topic)
        assert messages.get(timeout=30) is None
        return lambda: messages.get(timeout=30)

    def publisher(self, door="front", **settings):
        settings = {"host": "127.0.0.1", "port": self.port, "tls": False} | settings
        return Publisher(Mqtt(**settings), self.folder, door)

    def tls_publisher(self, password="sésame", **settings):
        (self.folder / "password").write_text(f"{password}\r\n", encoding="utf-8")
        files = {"ca_file": "broker.crt", "cert_file": "door.crt", "key_file": "door.key"}
        login = {"username": "door", "password_file": "password"}
        where = {"host": "localhost", "port": self.tls_port, "tls": True}
        return self.publisher(**(where | files | login | settings))


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path)
    broker.start()
    yield broker
    broker.stop()


@needs_broker
def test_state_and_health_are_retained_and_sent_only_on_change(broker):
    states = broker.watch("irisdoor/front/state")
    with broker.publisher() as publisher:
        until(lambda: publisher.problem is None)
        publisher.health(["camera stalled"])
        for unlocked in (False, False, True):
            publisher.state(unlocked=unlocked, is_open=None, alarm=False)
        assert [json.loads(states().payload)["unlocked"] for _ in range(2)] == [False, True]
        health = broker.watch("irisdoor/front/health")()
    assert health.retain
    assert json.loads(health.payload) == {"healthy": False, "problems": ["camera stalled"]}


@needs_broker
@pytest.mark.parametrize(("settings", "person"), [({}, None), ({"names": True}, "Ada")])
def test_an_event_names_nobody_unless_asked(broker, settings, person):
    events = broker.watch("irisdoor/front/event")
    with broker.publisher(**settings) as publisher:
        until(lambda: publisher.problem is None)
        publisher.event("granted", "Ada", "match")
        event = json.loads(events().payload)
    assert event.pop("time")
    assert event == {
        "event_type": "granted",
        "event": "granted",
        "person": person,
        "reason": "match",
    }


@needs_broker
def test_home_assistant_finds_sensors_and_no_controls(broker):
    configs = broker.watch("homeassistant/+/+/+/config")
    with broker.publisher("Lab #2/süd"):
        entities = [json.loads(configs().payload) for _ in range(6)]
    assert len({entity["unique_id"] for entity in entities}) == 6
    for entity in entities:
        assert entity["device"]["name"] == "Lab #2/süd"
        assert entity["state_topic"].count("/") == 2
        assert "command_topic" not in entity


@needs_broker
def test_a_retained_message_is_never_even_delivered(broker):
    for topic in ("state", "event", "set", "command"):
        message = broker.client().publish(f"irisdoor/front/{topic}", "unlock", 1, retain=True)
        message.wait_for_publish(30)
    with broker.publisher() as publisher:
        until(lambda: "availability" in broker.log.read_text() and publisher.problem is None)
    assert "SUBSCRIBE" not in broker.log.read_text()
    assert "Sending PUBLISH" not in broker.log.read_text()


@needs_broker
def test_availability_follows_the_door(broker):
    availability = broker.watch("irisdoor/front/availability")
    with broker.publisher() as publisher:
        assert availability().payload == b"online"
        until(lambda: publisher.problem is None)
    assert availability().payload == b"offline"
    assert "Will message specified" in broker.log.read_text()


@needs_broker
def test_a_returning_broker_gets_the_state_but_no_stale_event(broker):
    with broker.publisher() as publisher:
        until(lambda: publisher.problem is None)
        broker.stop()
        until(lambda: publisher.problem)
        publisher.event("granted")
        publisher.state(unlocked=False, is_open=True, alarm=True)
        broker.start()
        assert json.loads(broker.watch("irisdoor/front/state")().payload)["alarm"]
    assert "'irisdoor/front/event'" not in broker.log.read_text()


@needs_broker
def test_tls_with_a_password_and_a_client_certificate(broker):
    with broker.tls_publisher():
        assert broker.watch("irisdoor/front/availability")().payload == b"online"


@needs_broker
@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"ca_file": "door.crt"}, "not trusted"),
        ({"host": "127.0.0.1"}, "not trusted"),
        ({"password": "wrong"}, "Not authorized"),
    ],
)
def test_a_wrong_certificate_name_or_password_is_reported(broker, settings, problem):
    with broker.tls_publisher(**settings) as publisher:
        until(lambda: problem in publisher.problem)
    assert "Received PUBLISH" not in broker.log.read_text()


def test_no_call_waits_for_a_broker_that_never_answers(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = Mqtt(host="127.0.0.1", port=silent.getsockname()[1])
        with Publisher(settings, tmp_path, "front") as publisher:
            connection, _ = silent.accept()
            for turn in range(1000):
                publisher.event("granted")
                publisher.state(unlocked=turn % 2 == 0, is_open=None, alarm=False)
        # Every call has returned, and the TLS handshake is still waiting.
        assert publisher.problem == "not connected yet"
        connection.close()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.crt"):
        Publisher(Mqtt(host="localhost", ca_file="gone.crt"), tmp_path, "front")


@pytest.mark.parametrize(
    "table",
    [
        {"topic": "doors/#"},
        {"host": "mqtt://broker"},
        {"tls": False, "ca_file": "ca.crt"},
        {"password_file": "password"},
    ],
)
def test_settings_that_cannot_work_are_refused(table):
    with pytest.raises(msgspec.ValidationError, match=list(table)[-1]):
        msgspec.convert(table, Mqtt)
