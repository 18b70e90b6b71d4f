"""The exceptions. Their messages are those that the binary prints."""


class Error(Exception):
    """The base of every exception that latentsweep raises."""


class InputError(Error, ValueError):
    """A campaign, a name, an argument or a store was refused. Nothing was trained."""


class UnfinishedError(Error):
    """The work could not be finished, as when trials fail or a coordinator is out of reach.

    Whatever did finish is stored, and `results` reads it.
    """


class OutOfTimeError(KeyboardInterrupt):
    """The binary stopped early and saved its trials, as its time limit or a signal told it to."""
