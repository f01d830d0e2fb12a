"""Show on standard error how far the sampling has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

SECONDS_BETWEEN_LINES = 10.0


class _FirstCompilation(event.Listener):
    def __init__(self, progress: "Progress", kernel: Any) -> None:
        self.progress, self.kernel = progress, kernel

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"] is self.kernel:
            self.progress.close()
            self.progress.note("Compiling the sampler. This happens once after installing.")

    def on_end(self, event: Any) -> None:
        pass


class Progress:
    """One line that is rewritten on a terminal, and a line now and then in a log."""

    def __init__(self, shown: bool) -> None:
        self.shown = shown
        self.stage = "warming up"
        self._started = self._last_line = time.monotonic()
        self._width = 0

    def note(self, text: str) -> None:
        if self.shown:
            print(text, file=sys.stderr, flush=True)

    @contextmanager
    def announcing_compilation(self, kernel: Any) -> Iterator[None]:
        with event.install_listener("numba:compile", _FirstCompilation(self, kernel)):
            yield

    def __call__(self, sweeps: int) -> None:
        now = time.monotonic()
        line = f"Sampling: {sweeps:,} sweeps a chain, {now - self._started:.0f} s, {self.stage}"
        if self.shown and sys.stderr.isatty():
            print(f"\r{line:{self._width}}", end="", file=sys.stderr, flush=True)
            self._width = max(self._width, len(line))
        elif now - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = now
            self.note(line)

    def close(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=sys.stderr, flush=True)
