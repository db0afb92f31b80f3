"""How one call runs: its threads, its memory, and its progress bar."""

import sys
import time
from collections.abc import Callable
from functools import lru_cache
from numbers import Integral

from . import _native

MAX_THREADS = 1024
# Work that ends sooner shows no bar.
QUIET_SECONDS = 0.3
BAR_WIDTH = 30


@lru_cache(maxsize=1)
def _free_memory(second: int) -> int:
    """Asking the system takes as long as a point of theory, so its answer serves for a second."""
    return _native.available_memory(None)


def memory_limit(max_memory: int | str | None) -> int:
    if max_memory is None:
        return _free_memory(int(time.monotonic()))
    return _native.available_memory(str(max_memory))


def whole(name: str, value: object, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {type(value).__name__}")
    if not least <= int(value) <= most:
        raise ValueError(f"{name} cannot be {value}: expected a whole number from {least} to {most}")
    return int(value)


def _is_watched() -> bool:
    """Whether stderr is a terminal, or the output of a notebook's cell."""
    is_terminal = getattr(sys.stderr, "isatty", None)
    return type(sys.stderr).__module__.startswith("ipykernel") or bool(is_terminal and is_terminal())


class Job:
    """The native module reads `threads` and `max_memory`, and calls `progress`. On exit, the bar is wiped."""

    def __init__(
        self, threads: int | None = None, max_memory: int | str | None = None, progress: bool | None = None
    ) -> None:
        self.threads = None if threads is None else whole("threads", threads, 1, MAX_THREADS)
        self.max_memory = memory_limit(max_memory)
        self.progress: Callable[[int, int], None] | None = None if progress is False else self._show
        self._is_forced = progress is True
        self._started = time.monotonic()
        self._line = ""

    def _show(self, done: int, expected: int) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed < QUIET_SECONDS or expected == 0 or not (self._is_forced or _is_watched()):
            return
        filled = BAR_WIDTH * min(done, expected) // expected
        line = f"[{'#' * filled}{'.' * (BAR_WIDTH - filled)}] {done}/{expected}, {elapsed:.0f} s"
        if line != self._line:
            print("\r" + line.ljust(len(self._line)), end="", file=sys.stderr, flush=True)
            self._line = line

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        self.progress = None
        if self._line:
            print("\r" + " " * len(self._line) + "\r", end="", file=sys.stderr, flush=True)
