"""What a worker runs to train a function that was given to `latentsweep.run`."""

import pickle
import sys
import types
from typing import Any

from ._serve import globals_of, serve_trials
from ._shipping import restored
from ._trial import Trial


def _main() -> None:
    with open(".latentsweep/function.pickle", "rb") as file:
        train, takes_whole, form = pickle.load(file)
    namespace = globals_of(train)
    if namespace.get("__name__") == "__main__":
        # Plain pickle, as in `torch.save` and `trial.keep`, looks for a notebook's classes here.
        sys.modules["latentsweep.function"] = sys.modules["__main__"]
        sys.modules["__main__"] = notebook = types.ModuleType("__main__")
        vars(notebook).update(namespace)
        if sys.version_info >= (3, 14) and sys.platform == "linux":
            import multiprocessing

            # Under any other method, a loader's workers would have to import the notebook.
            multiprocessing.set_start_method("fork")

    def with_params(trial: Trial, /, **params: object) -> Any:
        written = restored(params, form)
        if takes_whole:
            return train(trial, written)
        trial.params = (
            written if isinstance(written, dict) else {key: getattr(written, key) for key in params}
        )
        return train(trial, **trial.params)

    serve_trials(with_params, train)


if __name__ == "__main__":
    _main()
