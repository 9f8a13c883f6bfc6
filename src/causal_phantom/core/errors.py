"""The failures that users are expected to meet. Messages name columns and rows, never values."""

from click import ClickException


class PhantomError(ClickException):
    """Both `phantom` and `kedro` show this as a short message, without a traceback."""

    exit_code = 2


class InputError(PhantomError, ValueError):
    """Bad input or settings."""


class OutdatedProjectError(PhantomError):
    def __init__(self) -> None:
        super().__init__(
            "An earlier version of causal-phantom made this project. In its folder, run once: phantom upgrade .\n"
            "Your settings, code and runs are kept."
        )


class TrainingDivergedError(PhantomError):
    def __init__(self, model: str, setting: str) -> None:
        super().__init__(f"Training of the {model} diverged: its loss is out of bounds. Lower {setting}.")


class ReleaseBlockedError(PhantomError):
    exit_code = 3


def safe_reason(error: Exception) -> str:
    """Only our own messages are kept: a library's may quote a patient's value."""
    own = isinstance(error, PhantomError) or type(error) is ArithmeticError
    return str(error).rstrip(".") if own else type(error).__name__
