"""Measures how many samples a learner needs.

`run` trains a campaign and `results` opens a stored one. Both give a `Campaign`, which has frames,
fits and figures:

    campaign = latentsweep.run(d=[60, 120, 240], delta=0.1, width=128, lr=0.005, seeds=6)
    campaign.fit("d")

To measure a learner of your own, write a function that takes a `Trial`, and pass it to `run`.
`debug` runs one trial of it in this process, and `serve` makes a script of it.

The package is a thin layer over the `latentsweep` binary, which it carries.
"""

from ._campaign import Campaign, results
from ._debug import debug
from ._errors import Error, InputError, UnfinishedError
from ._history import log, show
from ._kept import KeptTrial
from ._run import run
from ._serve import serve
from ._trial import Trial

__all__ = [
    "Campaign",
    "Error",
    "InputError",
    "KeptTrial",
    "Trial",
    "UnfinishedError",
    "debug",
    "log",
    "results",
    "run",
    "serve",
    "show",
]
