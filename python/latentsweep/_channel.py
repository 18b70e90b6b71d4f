"""The trainer's end of the protocol: one JSON object a line, over standard input and output."""

import json
import os
import select
import sys

from ._environment import versions
from ._trial import Message


class Channel:
    """Talks to the worker over private copies of the standard streams.

    A trainer can therefore print, redirect `sys.stdout` or start programs that read their input,
    and no message is lost.
    """

    def __init__(self) -> None:
        self._from_worker = os.fdopen(os.dup(0), "rb")
        self._to_worker = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        # In one stream, all that a trial prints arrives before the message that ends it.
        sys.stderr.flush()
        os.dup2(1, 2)
        self._modules_described = 0

    def receive(self) -> Message:
        """The worker's next message. The end of the input is its order to exit."""
        line = self._from_worker.readline()
        if not line:
            sys.exit(0)
        message: Message = json.loads(line)
        return message

    def wait(self) -> None:
        """Returns once the worker has a message, and leaves it for `receive`, here or in a fork."""
        poll = select.poll()
        poll.register(self._from_worker, select.POLLIN)
        if not any(events & select.POLLIN for _, events in poll.poll()):
            sys.exit(0)

    def send(self, message: Message) -> None:
        self.describe_environment()
        self._write(message)

    def describe_environment(self) -> None:
        """Tells the worker the versions of what is imported, if that may have changed."""
        if len(sys.modules) != self._modules_described:
            self._modules_described = len(sys.modules)
            self._write({"environment": versions()})

    def send_ready(self) -> None:
        """The worker reads the trial's environment after this, so it must not be described anew."""
        self._write({"ready": True})

    def _write(self, message: Message) -> None:
        # What the trainer has printed so far belongs to the log of the present trial.
        sys.stdout.flush()
        # The first newline ends any line that the trainer left open, as a progress bar does.
        self._to_worker.write(f"\n@latentsweep {json.dumps(message, allow_nan=False)}\n".encode())
        self._to_worker.flush()
