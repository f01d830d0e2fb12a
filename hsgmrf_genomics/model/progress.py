"""Show on standard error how far the sampling has come."""

import sys
import time

SECONDS_BETWEEN_LINES = 10.0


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
