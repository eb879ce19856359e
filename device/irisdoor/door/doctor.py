"""Checks a door, through its daemon if one runs and directly if not. The relay is never pulsed."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from irisdoor import config
from irisdoor.config import Config
from irisdoor.door import client, doctor_camera, doctor_system
from irisdoor.door.doctor_finding import Finding, Grade
from irisdoor.door.lamps import Lamps
from irisdoor.door.lock import sole_daemon
from irisdoor.errors import HardwareError, IrisdoorError, RefusedError
from irisdoor.gallery import clock, sealing
from irisdoor.gallery.store import Gallery
from irisdoor.gallery.view import View
from irisdoor.hardware.camera import Frame
from irisdoor.hardware.camera_live import open_camera
from irisdoor.hardware.clock import SystemClock
from irisdoor.hardware.guard_link import running_guard
from irisdoor.hardware.leases import INFRARED
from irisdoor.hardware.signals import Input, Output

_RESTART = "`sudo systemctl restart irisdoor`"
_JOURNAL = "`journalctl -u irisdoor`"
_CAMERA_FIX = "Check [camera] in door.toml and, with the power off, the camera's cable."


def examine(home: Path) -> Iterator[Finding]:
    """Every check, as it finishes. One that fails does not stop those that can go on."""
    try:
        settings = config.load(home)
    except IrisdoorError as error:
        yield Finding("config", Grade.FAILED, str(error), f"Mend that setting, then {_RESTART}.")
        yield Finding("door", Grade.SKIPPED, "the gallery, camera and pins need valid settings")
    else:
        yield from _settings(home, settings)
        yield from _gallery(home, settings)
        yield from _hardware(home, settings)
        yield from doctor_system.fail_safes(settings.pins)
    yield doctor_system.disk(home)
    yield doctor_system.power()


def _settings(home: Path, settings: Config) -> Iterator[Finding]:
    path = home / config.FILE_NAME
    try:
        settings.liveness.require_lights(settings.pins.wired())
    except IrisdoorError as error:
        yield Finding("config", Grade.FAILED, str(error), f"Edit {path}, then {_RESTART}.")
    else:
        yield Finding("config", Grade.OK, f"{path} is valid" if path.exists() else "the defaults")
    for warning in settings.liveness.warnings():
        fix = "Wire its lights, and take it out of `without` under [liveness]."
        yield Finding("liveness", Grade.WARNING, warning, fix)


def _gallery(home: Path, settings: Config) -> Iterator[Finding]:
    try:
        with Gallery(home, read_only=True) as gallery:
            view = View(gallery)
            summary = f"door {gallery.door}; people: {len(view.people):,}"
            problems, doubt = view.problems(), clock.check(gallery).doubt
    except IrisdoorError as error:
        fix = "Run this as the door's user, on its home. A new door needs `irisdoor init`."
        yield Finding("gallery", Grade.FAILED, str(error), fix)
        yield Finding("clock", Grade.SKIPPED, "it is judged against the gallery")
        return
    for problem in problems:
        yield Finding("gallery", Grade.FAILED, problem, "Run `irisdoor check` and `irisdoor sync`.")
    if not problems:
        yield Finding("gallery", Grade.OK, summary)
    for path in (home, sealing.key_path(home, settings.site)):
        if path.stat().st_mode & 0o077:
            fix = f"Run `sudo chmod go= {path}`."
            yield Finding("gallery", Grade.WARNING, f"other users can read {path}", fix)
    if doubt:
        fix = "Connect the network, or check `date` and run `irisdoor clock --confirm`."
        yield Finding("clock", Grade.FAILED, f"{doubt}, so scheduled rights are refused", fix)
    else:
        yield Finding("clock", Grade.OK, "the time can be trusted")


def _hardware(home: Path, settings: Config) -> Iterator[Finding]:
    try:
        status = client.status(home)
        if status is not None:
            yield from _beside_daemon(home, settings, status)
            return
        fix = f"Run {_RESTART}. If it stops again, {_JOURNAL} says why."
        yield Finding("daemon", Grade.WARNING, "not running, so no eye opens the door", fix)
        with ExitStack() as held:
            if home.is_dir():
                held.enter_context(sole_daemon(home))
            yield from _alone(settings)
    except IrisdoorError as error:
        yield Finding("daemon", Grade.FAILED, str(error), f"Run {_RESTART}, and see {_JOURNAL}.")


def _beside_daemon(home: Path, settings: Config, status: dict[str, Any]) -> Iterator[Finding]:
    yield Finding("daemon", Grade.OK, f"running as process {status['pid']}")
    # The daemon puts a camera's fault first, and the camera's own check repeats it.
    for problem in status["problems"][status["camera"] == "failed" :]:
        yield Finding("daemon", Grade.FAILED, problem, "`irisdoor log` shows how it began.")
    for warning in status["warnings"]:
        if warning not in settings.liveness.warnings():
            yield Finding("daemon", Grade.WARNING, warning, f"Mend its settings, then {_RESTART}.")
    wired = {name: pin["gpio"] for name, pin in status["pins"].items()}
    if wired == settings.pins.wired():
        yield _pins(settings, {name for name, pin in status["pins"].items() if pin["on"]})
    else:
        fix = "Run `sudo firmware_config/install.sh`, which also sets the boot levels."
        yield Finding("pins", Grade.FAILED, "[pins] has changed since the daemon started", fix)
    try:
        with client.borrow_camera(home) as camera:

            def glance(banks: frozenset[Output]) -> Frame:
                camera.light(banks)
                return camera.glance()

            yield doctor_camera.camera(camera)
            yield from doctor_camera.infrared(glance, INFRARED.intersection(wired))
    except (HardwareError, RefusedError) as error:
        busy = isinstance(error, RefusedError) and status["camera"] != "failed"
        yield from _no_camera(error, busy=busy)


def _alone(settings: Config) -> Iterator[Finding]:
    with ExitStack() as held:
        lamps = None
        try:
            guard = held.enter_context(running_guard(settings, mock=False))
            yield _pins(settings, set(guard.lease({}).active))
            lamps = Lamps(guard, SystemClock())
        except HardwareError as error:
            fix = "On a Raspberry Pi 4 or 5, run `sudo firmware_config/install.sh`. Check [pins]."
            yield Finding("pins", Grade.FAILED, str(error), fix)
        try:
            camera = held.enter_context(closing(open_camera(settings.camera)))
            yield doctor_camera.camera(camera)
            if lamps is None:
                yield Finding("infrared", Grade.SKIPPED, "it needs the pins")
            else:
                banks = INFRARED.intersection(settings.pins.wired())
                yield from doctor_camera.infrared(doctor_camera.own_glance(camera, lamps), banks)
        except HardwareError as error:
            yield from _no_camera(error, busy=False)


def _pins(settings: Config, active: set[str]) -> Finding:
    if inputs := [name for name in Input if name in active]:
        fix = "If nobody is at the door, check that wiring with `irisdoor pins --watch`."
        return Finding("pins", Grade.WARNING, f"pressed or open: {', '.join(inputs)}", fix)
    level = "high" if settings.pins.relay_active_high else "low"
    return Finding("pins", Grade.OK, f"the relay is on GPIO {settings.pins.relay}, active {level}")


def _no_camera(error: IrisdoorError, *, busy: bool) -> Iterator[Finding]:
    if busy:
        yield Finding("camera", Grade.SKIPPED, str(error))
    else:
        yield Finding("camera", Grade.FAILED, str(error), _CAMERA_FIX)
    yield Finding("infrared", Grade.SKIPPED, "it needs the camera")
