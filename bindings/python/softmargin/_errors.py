"""What the package raises and warns of, beside ValueError and TypeError."""

from collections.abc import Callable
from typing import NoReturn


class SmcWarning(UserWarning):
    """Something about a result calls for care."""


class NotConvergedWarning(SmcWarning):
    """A table has rows without numbers, since a solver could not prove them."""


class NotConvergedError(RuntimeError):
    """A solver could not prove its answer."""


class NotSeparableError(ValueError):
    """No classifier fits the data without error, so there is no hard margin."""


def missing(what: str, package: str, extra: str) -> ImportError:
    return ImportError(f"softmargin.{what} needs {package}: pip install {package}, or softmargin's extra `{extra}`")


def needing(what: str, package: str, extra: str, cause: ImportError) -> Callable[..., NoReturn]:
    """Stands in for something that cannot be imported, and says why when it is called."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise missing(what, package, extra) from cause

    refuse.__name__, refuse.__doc__ = what, str(missing(what, package, extra))
    return refuse
