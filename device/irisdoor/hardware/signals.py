"""The names of the wires."""

from enum import StrEnum


class Output(StrEnum):
    """Left and right are as the camera's picture shows them."""

    RELAY = "relay"
    IR_LEFT = "ir_left"
    IR_RIGHT = "ir_right"
    VISIBLE = "visible"
    GREEN = "green"
    AMBER = "amber"
    RED = "red"
    BUZZER = "buzzer"


class Input(StrEnum):
    """Every input is optional."""

    EXIT_BUTTON = "exit_button"
    START_BUTTON = "start_button"
    DOOR_CONTACT = "door_contact"
    TAMPER = "tamper"
