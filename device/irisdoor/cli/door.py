"""Running the door, and working it from a shell."""

import contextlib
import math
import re
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from irisdoor.cli.common import emit, home_option, json_option, say
from irisdoor.hardware.signals import Output

_DURATION = re.compile(
    r"(?:(\d+(?:\.\d+)?)h(?:ours?|rs?)?)?(?:(\d+(?:\.\d+)?)m(?:ins?|inutes?)?)?"
    r"(?:(\d+)s(?:ecs?|econds?)?)?"
)
_STATE_WORDS = {
    "exit_button": ("released", "PRESSED"),
    "start_button": ("released", "PRESSED"),
    "door_contact": ("shut", "OPEN"),
    "tamper": ("shut", "OPEN"),
}

_mock_option = click.option("--mock-gpio", is_flag=True, help="Use mock pins: no lock is driven.")


@click.command()
@click.argument("recordings", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True))
@click.option("--replay", is_flag=True, help="Judge each PATH as one visit, and write nothing.")
@_mock_option
@click.option("--no-liveness", is_flag=True, help="Skip the liveness checks. Needs --mock-gpio.")
@json_option
@home_option
def run(
    recordings: tuple[str, ...],
    replay: bool,
    mock_gpio: bool,
    no_liveness: bool,
    as_json: bool,
    home: Path,
) -> None:
    """Run the door until it is stopped, or on recordings until their end.

    A recording is an image, a folder of frames or a video. It cannot answer the lights, so it
    opens nothing without --no-liveness.

    \b
      irisdoor run
      irisdoor run --replay ada.png visit.mp4 --mock-gpio --no-liveness
    """
    for given, option in ((replay, "--replay"), (no_liveness, "--no-liveness")):
        if given and not mock_gpio:
            raise click.UsageError(f"{option} must never drive a real lock: add --mock-gpio.")
    if replay != bool(recordings):
        raise click.UsageError("Give --replay and at least one PATH together.")

    from msgspec.structs import replace

    from irisdoor.config import load
    from irisdoor.config.liveness import NO_LIVENESS

    def show(line: Mapping[str, Any]) -> None:
        emit(line, _describe(line), as_json=as_json)

    config = replace(load(home), liveness=NO_LIVENESS) if no_liveness else load(home)
    if replay:
        from irisdoor.door.replay import replay as replay_visits

        for line in replay_visits(home, config, [Path(path) for path in recordings]):
            show(line)
    else:
        from irisdoor.door.daemon import serve

        for warning in config.liveness.warnings():
            say(f"Warning: {warning}", err=True)
        serve(home, config, mock_gpio=mock_gpio, echo=show)


def _describe(line: Mapping[str, Any]) -> str:
    if line["event"] == "relay":
        return f"relay {'on' if line['on'] else 'off'}"
    words = [
        line.get("path") and f"{line['path']}:",
        line["event"],
        line["person"],
        line.get("actor") and f"by {line['actor']}",
        line["reason"] and f"({line['reason']})",
    ]
    return " ".join(filter(None, words))


@click.command()
@json_option
@home_option
def status(as_json: bool, home: Path) -> None:
    """Show how the door is. Exits 1 unless it is running and healthy.

    \b
      irisdoor status
    """
    from irisdoor.door.overview import overview

    report = overview(home)
    if as_json:
        emit(report, "", as_json=True)
    else:
        for label, text in _status_rows(report):
            say(f"{label:<9}{text}")
    click.get_current_context().exit(0 if report["healthy"] else 1)


def _status_rows(report: Mapping[str, Any]) -> list[tuple[str, str]]:
    rows = [("Door", report["door"])]
    if report["running"]:
        health = "healthy" if report["healthy"] else "UNHEALTHY"
        left = _spell(report["unlocked_for_s"])
        rows += [
            ("Daemon", f"{health}, up {_spell(report['uptime_s'])}"),
            ("Camera", report["camera"]),
            ("Lock", f"released for {left} more" if report["unlocked"] else "locked"),
        ]
        if inputs := {name: pin for name, pin in report["pins"].items() if name in _STATE_WORDS}:
            rows.append(("Inputs", ", ".join(f"{n} {_word(n, p)}" for n, p in inputs.items())))
    else:
        rows.append(("Daemon", "not running"))
    if report["lockdown"]:
        rows.append(("Lockdown", "ON: no eye opens this door"))
    rows += [("Peer", peer["summary"]) for peer in report["peers"]]
    rows += [("Problem", problem) for problem in report["problems"]]
    return rows + [("Warning", warning) for warning in report["warnings"]]


def _spell(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 60 else str(timedelta(seconds=round(seconds)))


def _word(name: str, pin: Mapping[str, int]) -> str:
    return _STATE_WORDS.get(name, ("off", "ON"))[pin["on"]]


@click.command()
@home_option
def unlock(home: Path) -> None:
    """Release the lock once, as for a member. Logged with your name.

    \b
      irisdoor unlock
      ssh front-door irisdoor unlock
    """
    from irisdoor.door import client, events
    from irisdoor.gallery.log import actor

    report = client.ask(home, events.Unlock(actor()))
    say(f"Unlocked for {_spell(report['unlocked_for_s'])}.")


def _seconds(_context: click.Context, _: click.Parameter, text: str) -> float:
    plain = text.lower().replace(" ", "")
    if plain == "off":
        return 0.0
    if match := _DURATION.fullmatch(plain):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        if 0 < (total_s := 3600 * hours + 60 * minutes + seconds) < math.inf:
            return total_s
    raise click.BadParameter(f"{text!r} is not a time with its unit (90s, 20m, 1h30m) or `off`.")


@click.command("hold-open")
@click.argument("seconds", metavar="DURATION|off", callback=_seconds)
@home_option
def hold_open(seconds: float, home: Path) -> None:
    """Keep the lock released for a time, up to `hold_open_max_s`. Logged with your name.

    A restart or a lockdown ends it.

    \b
      irisdoor hold-open 20m
      irisdoor hold-open off
    """
    from irisdoor.door import client, events
    from irisdoor.gallery.log import actor

    client.ask(home, events.HoldOpen(actor(), seconds))
    say(f"Held open for {_spell(seconds)}." if seconds else "No longer held open.")


@click.command()
@click.argument("state", type=click.Choice(["on", "off"], case_sensitive=False), default="on")
@home_option
def lockdown(state: str, home: Path) -> None:
    """Let nobody in at this door until it is lifted. Leaving is never blocked.

    It outlasts a restart, and is logged with your name.

    \b
      irisdoor lockdown
      irisdoor lockdown off
    """
    from irisdoor.door.overview import set_lockdown

    running = set_lockdown(home, state == "on")
    said = (
        "Lockdown is on. `irisdoor lockdown off` lifts it." if state == "on" else "Lockdown is off."
    )
    say(said if running else f"{said} (The door is not running.)")


@click.command(context_settings={"token_normalize_func": lambda word: word.replace("-", "_")})
@click.argument("output", type=click.Choice([str(name) for name in Output], case_sensitive=False))
@click.option("--seconds", type=click.FloatRange(0.1, 5), default=1.0, show_default=True)
@_mock_option
@home_option
def pulse(output: str, seconds: float, mock_gpio: bool, home: Path) -> None:
    """Switch one output on for a moment, to check its wiring. `relay` unlocks the door.

    The guard's caps hold, and it is logged. Most phone cameras show infrared as a faint glow.

    \b
      irisdoor pulse relay
      irisdoor pulse ir_left --seconds 3
    """
    from irisdoor.config import load
    from irisdoor.door import events, wiring
    from irisdoor.gallery.log import actor

    if math.isnan(seconds):
        raise click.BadParameter("nan is not in the range.", param_hint="--seconds")
    request = events.Pulse(actor(), Output(output), seconds)
    wiring.pulse(home, load(home), request, mock_gpio=mock_gpio)
    say(f"Pulsed {output}.")


@click.command()
@click.option("--watch", is_flag=True, help="Go on to print each change, until Ctrl-C.")
@_mock_option
@json_option
@home_option
def pins(watch: bool, mock_gpio: bool, as_json: bool, home: Path) -> None:
    """Show each wired signal's GPIO and state, to check the buttons and switches.

    \b
      irisdoor pins --watch
    """
    from irisdoor.config import load
    from irisdoor.door import wiring

    shown: dict[str, dict[str, int]] = {}
    readings = wiring.watch(home, load(home), mock_gpio=mock_gpio)
    with contextlib.closing(readings), contextlib.suppress(KeyboardInterrupt):
        for reading in readings:
            for name, pin in reading.items():
                if name not in shown or (name in _STATE_WORDS and shown[name] != pin):
                    text = f"{name:<13} GPIO {pin['gpio']:<3} {_word(name, pin)}"
                    emit({"signal": name, **pin}, text, as_json=as_json)
            if not watch:
                break
            shown = reading
