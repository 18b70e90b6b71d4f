"""Finds and runs the binary, and turns its log into progress, notices and exceptions."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ._display import Display
from ._errors import Error, InputError, OutOfTimeError, UnfinishedError

StrPath = str | os.PathLike[str]


def find_binary() -> str:
    """The path in LATENTSWEEP_BINARY, or else the binary of this wheel, or else one on the PATH."""
    if chosen := os.environ.get("LATENTSWEEP_BINARY"):
        return chosen
    from importlib import metadata  # slow to import, and a trainer never gets this far

    with contextlib.suppress(metadata.PackageNotFoundError):
        for file in metadata.files("latentsweep") or []:
            if file.name == "latentsweep" and os.path.isfile(path := str(file.locate())):
                return os.path.normpath(path)
    if found := shutil.which("latentsweep"):
        return found
    raise Error("cannot find the latentsweep binary; set LATENTSWEEP_BINARY to its path")


def exception_for(status: int, message: str) -> BaseException:
    """The exception that stands for one of the binary's exit statuses."""
    if status == 130:
        return OutOfTimeError()
    message = message.strip().removeprefix("error: ") or f"latentsweep ended with status {status}"
    return InputError(message) if status == 2 else UnfinishedError(message)


@dataclass(frozen=True)
class Target:
    """A store or a coordinator.

    The binary learns of it through its environment, which keeps passwords out of the process list.
    """

    folder: str
    variables: Mapping[str, str] = field(repr=False)

    @classmethod
    def of(cls, store: StrPath | None, coordinator: str | None, token: str | None) -> "Target":
        if store is not None and coordinator is not None:
            raise InputError("give store= or coordinator=, not both")
        variables = {} if token is None else {"LATENTSWEEP_TOKEN": token}
        if store is not None:
            # The binary prefers a coordinator to a store, unless the variable is empty.
            variables |= {"LATENTSWEEP_STORE": os.fspath(store), "LATENTSWEEP_COORDINATOR": ""}
        if coordinator is not None:
            variables["LATENTSWEEP_COORDINATOR"] = coordinator
        return cls(os.getcwd(), variables)

    def environment(self) -> dict[str, str]:
        # A notebook's environment is often not activated. `python` in a campaign's command should
        # still mean this Python, which is the one that has the user's packages.
        path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        return {**os.environ, **self.variables, "PATH": path}

    def call(
        self,
        arguments: Sequence[str],
        display: Display,
        stdin: str = "",
        variables: Mapping[str, str] | None = None,
    ) -> bytes:
        """Runs one command to its end, and returns what it printed."""
        environment = self.environment() | dict(variables or {})
        environment["RUST_LOG"] = (
            f"warn,notice=info,progress=debug,submission=debug,{environment.get('RUST_LOG', '')}"
        )
        with tempfile.TemporaryFile() as output, contextlib.closing(display):
            with subprocess.Popen(
                [find_binary(), "--log-format=json", *arguments],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=subprocess.PIPE,
                cwd=self.folder,
                env=environment,
                encoding="utf-8",
                errors="replace",
            ) as process:
                assert process.stdin and process.stderr
                try:
                    # If the binary refuses its arguments, it exits without reading this.
                    with contextlib.suppress(BrokenPipeError), process.stdin:
                        process.stdin.write(stdin)
                    errors = _relay(process.stderr, display)
                except BaseException:
                    _stop(process, display)
                    raise
            if process.returncode != 0:
                raise exception_for(process.returncode, errors)
            output.seek(0)
            return output.read()


def _relay(log: Iterable[str], display: Display) -> str:
    """Shows the log as it comes, and returns the text of its errors."""
    errors = []
    for line in log:
        if not line.startswith("{"):  # a usage error, which comes before the log is set up
            errors.append(line)
            continue
        event = json.loads(line)
        if event["level"] == "ERROR":
            errors.append(f"{event['message']}\n")
        else:
            display.show(event)
    return "".join(errors)


def _stop(process: "subprocess.Popen[str]", display: Display) -> None:
    """Lets the binary save its trials. A second interrupt ends it at once."""
    assert process.stderr
    try:
        # Ctrl-C may have reached the binary too, and it takes a second SIGINT as an order to exit
        # without saving. So give it time to act on its own signal, and then send SIGTERM.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
        process.terminate()
        _relay(process.stderr, display)
    except BaseException:
        process.send_signal(signal.SIGINT)
        raise
