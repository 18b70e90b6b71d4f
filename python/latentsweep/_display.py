"""Shows a command's progress and notices, on a terminal, in a notebook or in a log file."""

import sys
import time
from typing import Any

_BAR_WIDTH = 24
_SECONDS_BETWEEN_LINES = 10
_STANDARD = {"timestamp", "level", "message", "span", "spans"}


class Display:
    """Takes the events of the binary's JSON log. With `quiet`, it shows only warnings."""

    def __init__(self, *, quiet: bool, warns: bool = True) -> None:
        self.submission: str | None = None
        """The campaign as `NAME@N`, once the binary has accepted it."""
        self._quiet, self._warns = quiet, warns
        # Jupyter's stream is not a terminal, but it too redraws a line after a carriage return.
        self._can_redraw = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._bar = ""
        self._last_line = (time.monotonic(), 0)

    def show(self, event: dict[str, Any]) -> None:
        message = event.get("message", "")
        if event["level"] == "DEBUG" and event.keys() >= {"campaign", "ended", "total"}:
            self._show_progress(event["campaign"], event["ended"], event["total"], message)
        elif event["level"] == "DEBUG" and event.keys() >= {"campaign", "number"}:
            self.submission = f"{event['campaign']}@{event['number']}"
        elif event["level"] == "WARN":
            details = (f" {key}={value}" for key, value in event.items() if key not in _STANDARD)
            self._show_line(f"warning: {message}{''.join(details)}")
        elif self._warns if message.startswith("warning") else not self._quiet:
            self._show_line(message)

    def close(self) -> None:
        self._draw("")

    def _show_progress(self, campaign: str, ended: int, total: int, detail: str) -> None:
        if self._quiet:
            return
        then, ended_then = self._last_line
        if self._can_redraw:
            filled = "█" * (_BAR_WIDTH * ended // max(total, 1))
            self._draw(f"{filled:░<{_BAR_WIDTH}} {ended:,}/{total:,} {detail}")
        elif ended != ended_then and time.monotonic() - then >= _SECONDS_BETWEEN_LINES:
            self._show_line(f"{campaign}: {ended:,} of {total:,} done, {detail}")
            self._last_line = (time.monotonic(), ended)

    def _show_line(self, line: str) -> None:
        # The line covers the bar, which the next event of progress draws again below it.
        start = "\r" if self._bar else ""
        print(start + line.ljust(len(self._bar)), file=sys.stderr, flush=True)
        self._bar = ""

    def _draw(self, bar: str) -> None:
        if bar != self._bar:
            end = "" if bar else "\r"
            print("\r" + bar.ljust(len(self._bar)), end=end, file=sys.stderr, flush=True)
            self._bar = bar
