"""What can be broken. A blink, a blur or a stranger is a returned value, not one of these."""


class IrisdoorError(Exception):
    """Something is wrong, and the message says what and how to fix it."""

    exit_status = 2


class InputError(IrisdoorError):
    """A file, argument or setting cannot be used."""


class RefusedError(IrisdoorError):
    """The request was understood, and the answer is no. Nothing was changed."""

    exit_status = 1


class StorageError(IrisdoorError):
    """The gallery or the site key is missing, damaged or cannot be written."""


class HardwareError(IrisdoorError):
    """The camera or the pins are missing or have stopped answering."""
