"""What the status lights and the buzzer say. Nothing blinks more than twice a second."""

from irisdoor.door.policy import State
from irisdoor.hardware.signals import Output

STATUS_OUTPUTS = (Output.GREEN, Output.AMBER, Output.RED, Output.BUZZER)
_REFUSED_S = 1.0
_GRANT_BEEP_S = 0.15


def cues(state: State, now_s: float) -> dict[Output, bool]:
    """Whether each status output is on at this moment."""
    slow, fast = now_s % 1.0 < 0.5, now_s % 0.5 < 0.25
    refused_s = now_s - state.refused_s
    green = state.opening is not None
    amber = False
    red = refused_s < _REFUSED_S or (state.lockdown and not green)
    # One short beep for a grant, and two long ones for a refusal.
    buzzer = refused_s < _REFUSED_S and refused_s % 0.5 < 0.3
    if state.opening:
        buzzer |= now_s - state.opening.since_s < _GRANT_BEEP_S
    if state.guiding:
        advice = state.guiding.advice
        amber = {"closer": slow, "farther": fast}.get(advice or "", True)
        red |= advice == "farther" and fast
        buzzer |= advice == "farther" and now_s % 0.5 < 0.1
        buzzer |= advice == "closer" and now_s % 1.0 < 0.1
    if state.fault:
        red |= slow
    if state.alarm or state.tampered:
        red |= fast
        buzzer |= slow
    return dict(zip(STATUS_OUTPUTS, (green, amber, red, buzzer), strict=True))
