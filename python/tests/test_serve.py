"""`serve` and `Trial`, under a real worker."""

import random
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import latentsweep


def run(body, params=None, before="", command=None, **settings):
    """Runs a campaign whose trainer is `def train(trial, **params)` with this body."""
    function = textwrap.indent(textwrap.dedent(body), "    ")
    Path("train.py").write_text(
        f"import latentsweep\n{before}\ndef train(trial, **params):\n{function}\nlatentsweep.serve(train)\n"
    )
    command = {"run": ["python", "train.py"], **(command or {})}
    return latentsweep.run(trainer="command", command=command, params=params, **settings)


def test_the_worker_decides_how_each_trial_ends():
    body = """
        while True:
            trial.samples += 10
            print("a line left open", end="")
            trial.report(loss=float(params["scale"]) / trial.samples)
    """
    scales = {"scale": ["10", "1e9", "nan", "inf"]}
    trials = run(body, scales, threshold=0.1, max_samples=500, seeds=1).trials
    assert list(trials["status"]) == ["reached", "exhausted", "diverged", "diverged"]
    assert list(trials["samples"]) == [110, 500, 10, 10]


def test_reports_are_due_as_the_samples_grow_by_the_resolution():
    body = """
        for trial.samples in range(1, 41):
            if trial.due:
                trial.report(loss=1 / trial.samples)
    """
    assert list(run(body, resolution=1, seeds=1).curves["samples"]) == [1, 2, 4, 8, 16, 32]
    body = "for n in range(1, 41): trial.report(loss=1 / n, samples=n)"
    assert list(run(body, resolution=1, seeds=1).curves["samples"])[-2:] == [32, 40]


def test_returned_metrics_become_columns():
    body = "import numpy; return {'score': numpy.float32(params['x'] * trial.seed)}"
    campaign = run(body, {"x": [1, 2]}, seeds=3)
    assert set(campaign.trials["status"]) == {"completed"}
    assert list(campaign.trials["score"]) == [0, 1, 2, 0, 2, 4]
    assert list(campaign.cells["score_mean"]) == [1, 2]


def test_params_arrive_as_they_were_written():
    params = {"Flag": True, "text": "a b, \"$(c)\" 'é'\n", "digits": "007", "count": 3, "real": 3.0}
    body = f"return {{'same': repr(sorted(params.items())) == {repr(sorted(params.items()))!r}}}"
    assert run(body, params, seeds=1).trials["same"].item() == 1


def test_params_override_those_of_a_file():
    Path("train.py").write_text(
        "import latentsweep\nlatentsweep.serve(lambda trial, tag, store: {'size': len(tag) * store})"
    )
    Path("own.toml").write_text(
        'trainer = "command"\nseeds = 1\n[command]\nrun = ["python", "train.py"]\n'
        '[params]\ntag = "a"\nstore = 1\n'
    )
    campaign = latentsweep.run("own.toml", tag=["55", "a, b"], params={"store": 10})
    assert list(campaign.trials["size"]) == [20, 40]


def test_a_trainer_may_use_its_standard_streams():
    body = """
        import contextlib, io, subprocess
        subprocess.run(["cat"], check=True)
        with contextlib.redirect_stdout(io.StringIO()):
            trial.report(loss=0, samples=7)
    """
    assert list(run(body, threshold=0.1, seeds=2, threads=1).trials["samples"]) == [7, 7]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {'x': 1 / 0}", "ZeroDivisionError"),
        ("return 0.5", "must return a dict of metrics"),
        ("trial.report(loss='low', samples=1)", "loss must be a number"),
        ("next(trial.batches(delta=7))", "from 0 to 1"),
        ("import helpers", "No module named 'helpers'"),
        ("accuracy = 0.9", "gave no number at all"),
        ("for n in range(1, 999): trial.report(loss=1 / n)", "trial.samples never rose"),
        ("while True: trial.report(loss=1, samples=64)", "trial.samples never rose"),
        ("import sys; sys.exit(0)", "exited in the middle of a trial"),
    ],
)
def test_a_failure_raises_with_the_trainers_error(body, message, capsys):
    with pytest.raises(latentsweep.UnfinishedError):
        run(body, seeds=1, flags=["--max-attempts=2"])
    assert message in capsys.readouterr().err


def test_a_trial_has_the_last_that_it_reported_updated_by_what_it_returns(capsys):
    body = """
        for epoch in range(1, 301):
            trial.report(loss=1 / epoch, accuracy=epoch, other=1, samples=100 * epoch)
        return {"other": float("nan") if trial.seed else 2}
    """
    for settings, status, epoch in [
        ({}, "completed", 300),
        ({"threshold": 1e-9}, "exhausted", 300),
        ({"max_samples": 5000}, "exhausted", 50),
        ({"threshold": 1 / 299.5}, "reached", 300),
    ]:
        first = run(body, seeds=2, **settings).trials.iloc[0]
        assert list(first[["status", "samples", "accuracy"]]) == [status, 100 * epoch, epoch]
        # A report that reaches ends the function, which then returns nothing.
        other = 2 if epoch == 300 and status != "reached" else 1
        assert (first["loss"], first["other"]) == pytest.approx((1 / epoch, other))
    assert "`other` was NaN or infinite in 1 trial, such as seed=1" in capsys.readouterr().err
    assert run("return {'loss': 0.2}", seeds=1).trials["loss"].item() == 0.2


def test_no_trial_sees_anothers_state_unless_the_process_is_reused():
    before = "import os\nSEEN = []\nLINES = open(__file__, 'rb', buffering=0)"
    body = """
        SEEN.append(trial.seed)
        files = len(os.listdir())
        open(f"{trial.seed}.txt", "w").close()
        return {"seen": len(SEEN), "files": files, "byte": LINES.read(1)[0]}
    """
    trials = run(body, before=before, seeds=3, threads=1).trials
    assert trials[["seen", "files", "byte"]].to_numpy().tolist() == [[1, 1, ord("i")]] * 3
    # With a thread, a fork is unsafe.
    threaded = f"{before}\nimport threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()"
    assert list(run(body, before=threaded, seeds=3, threads=1).trials["seen"]) == [1, 1, 1]
    reused = run(body, before=before, command={"reuse": True}, seeds=3, threads=1, force=True)
    assert sorted(reused.trials["seen"]) == [1, 2, 3]


def test_generators_that_a_trial_did_not_make_follow_its_seed():
    body = """
        import numpy
        return {"a": random.random(), "b": numpy.random.rand(), "c": SHARED.random()}
    """
    before = "import random\nSHARED = random.Random(0)"
    trials = run(body, before=before, seeds=3, threads=1).trials
    assert list(trials["a"]) == pytest.approx([random.Random(seed).random() for seed in range(3)])
    assert list(trials["b"]) == pytest.approx(
        [np.random.RandomState(seed).rand() for seed in range(3)]
    )
    assert trials["c"].nunique() == 3


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_script_needs_no_main_guard(method):
    body = f"""
        with multiprocessing.get_context({method!r}).Pool(1) as pool:
            return {{"total": sum(pool.map(double, range(4)))}}
    """
    before = "import multiprocessing\ndef double(x): return 2 * x"
    assert run(body, before=before, command={"timeout": 60}, seeds=1).trials["total"].item() == 12


def test_several_ranks_are_refused_with_the_remedy(monkeypatch, capsys):
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(latentsweep.UnfinishedError):
        run("return {'m': 1}", seeds=1)
    assert "under torchrun" in capsys.readouterr().err


def test_a_trainer_that_repeats_only_roughly_can_be_tuned_and_given_more_budget():
    body = """
        import os
        needed = 1000 * params["lr"] * (0.95 + os.urandom(1)[0] / 2550)
        while True:
            trial.samples += 10
            trial.report(loss=0.1 * needed / trial.samples)
    """
    run(body, {"lr": 1}, threshold=0.1, max_samples=1000, seeds=12)
    assert set(run(body, {"lr": 1}, threshold=0.1, seeds=12).trials["status"]) == {"reached"}
    assert run(body, {"lr": [4, 1, 2]}, threshold=0.1, tune="lr", seeds=3).cells["lr"].item() == 1


def test_batches_are_the_engines_own():
    keys = ["d=9", "model=gaussian", "batch=5", "seed=3", "max_samples=5"]
    subprocess.run([sys.executable, "-m", "latentsweep", "replay", *keys, "--out=r"], check=True)
    body = f"""
        import numpy
        batches = trial.batches(d=9, model="gaussian", batch=5)
        (x, y), (later, _) = next(batches), next(batches)
        numpy.savez({str(Path("seen.npz").resolve())!r}, x=x, y=y, later=later)
        return {{"done": 1}}
    """
    assert run(body, seed=3).trials["samples"].item() == 10
    seen = np.load("seen.npz")
    assert np.array_equal(seen["x"], np.load("r/batch/features.npy"))
    assert np.array_equal(seen["y"], np.load("r/batch/labels.npy"))
    assert not np.array_equal(seen["x"], seen["later"])


def test_the_test_set_gives_the_engines_own_loss():
    keys = {"d": 30, "delta": 0.05, "test_size": 150}
    trained = {**keys, "width": 64, "lr": 0.05}
    arguments = [f"{key}={value}" for key, value in trained.items()]
    subprocess.run(
        [sys.executable, "-m", "latentsweep", "replay", *arguments, "--out=r"], check=True
    )
    last = max(Path("r").resolve().glob("step-*"), key=lambda step: int(step.name[5:]))
    body = f"""
        import numpy
        w, b, a, c = (
            numpy.load("{last}/" + name + ".npy")
            for name in ("input_weights", "hidden_biases", "output_weights", "output_bias")
        )
        x, y = trial.test_set(**params)
        return {{"error": ((numpy.maximum(x @ w.T + b, 0) @ a + c - y) ** 2).mean()}}
    """
    expected = latentsweep.run(seeds=1, **trained).trials["loss"].item()
    assert run(body, keys, seeds=1).trials["error"].item() == pytest.approx(expected, rel=1e-4)


def test_a_trial_continues_from_what_it_keeps():
    body = f"""
        total = 0.0
        total = trial.keep(lambda: total)
        with open({str(Path("starts").resolve())!r}, "a") as starts:
            print(trial.samples, file=starts)
        for x, y in trial.batches(d=3, model="gaussian", batch=10):
            total += abs(float(x[0, 0]))
            open(f"{{trial.samples}}.txt", "w").close()
            trial.report(loss=1 / total)
    """
    settings = {"threshold": 0.05, "seeds": 1}
    assert run(body, max_samples=50, **settings).trials["status"].item() == "exhausted"
    resumed, fresh = run(body, **settings), run(body, store="fresh.db", **settings)
    assert list(resumed.trial().files) == list(fresh.trial().files)
    assert Path("starts").read_text().split() == ["0", "50", "0"]
    assert resumed.trials.equals(fresh.trials) and resumed.trials["status"].item() == "reached"


def test_a_trial_keeps_its_files_from_one_threshold_to_the_next_and_no_longer():
    body = """
        for trial.samples in range(1, 9):
            open(f"{trial.seed}-{trial.samples}", "w").close()
            trial.report(loss=1 / trial.samples, files=len(os.listdir()) - 1)
    """
    campaign = run(body, before="import os", threshold=[0.6, 0.3], seeds=2, threads=1)
    assert sorted(campaign.trials["files"]) == [2, 2, 4, 4]
    assert list(campaign.trial(threshold=0.3, seed=1).files) == ["1-1", "1-2", "1-3", "1-4"]
