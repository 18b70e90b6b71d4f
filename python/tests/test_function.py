"""`run` and `debug` of a function, and what its trials leave."""

import dataclasses
import re
import subprocess
import sys
import time
from pathlib import Path

import nbclient
import nbformat
import pytest
from conftest import TOKEN, start, write

import latentsweep


def python(*arguments, stdin=""):
    done = subprocess.run(
        [sys.executable, *arguments], input=stdin, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def test_the_block_ends_with_the_trial_and_what_follows_is_kept():
    def train(trial, scale):
        with trial:
            while True:
                trial.samples += 10
                trial.report(loss=scale / trial.samples, half=trial.samples / 2)
        print("saving")
        Path("out").mkdir()
        (trial.dir / "out/weights").write_text(str(trial.samples))
        with open("huge", "wb") as file:
            file.truncate(1 << 30)
        return {"after": trial.samples}

    campaign = latentsweep.run(
        train, params={"scale": [10, 1e6]}, threshold=[0.5, 0.1], max_samples=200, seeds=1
    )
    assert list(campaign.trials["after"]) == [30, 200, 110, 200]
    assert list(campaign.curves.query("scale == 10 and threshold == 0.5")["half"]) == [5, 10, 15]
    one = campaign.trial(scale=10, threshold=0.1, seed=0)
    assert (one.log, one.files["out/weights"].read_text()) == ("saving\n", "110")
    assert (one.dropped, one.row["status"]) == (["huge"], "reached")
    with pytest.raises(latentsweep.InputError, match="they differ in threshold"):
        campaign.trial(scale=10)


def test_params_arrive_as_they_were_written():
    def train(trial, **params):
        print(repr(sorted(params.items())))
        return {"precision": 1}

    params = {"hidden": (64, (3, 3)), "depth": None, "n": 7, "opt": {"lr": 0.1, "betas": (0.9, 1)}}
    params |= {"name": 'it\'s "so"', "loss": "l1", "path": Path("a/b")}
    campaign = latentsweep.run(train, params=params, seeds=1)
    assert campaign.trial().log == f"{sorted(params.items())!r}\n"
    assert list(campaign.cells[["n_", "n", "depth"]].iloc[0]) == [7, 1, "none"]
    axes = latentsweep.run(train, params={"hidden": [(8,), (8, 8), None]}, seeds=1)
    assert axes.trial(hidden=(8, 8)).log == "[('hidden', (8, 8))]\n"
    assert axes.trial(hidden=None).log == "[('hidden', None)]\n"


def test_a_dataclass_comes_whole_or_as_its_fields():
    @dataclasses.dataclass
    class Config:
        lr: float = 0.1
        shape: tuple = (2, 3)

    def whole(trial, config):
        return {"k": config.lr * config.shape[1] * isinstance(config, Config)}

    for train in (whole, lambda trial, lr, shape: {"k": lr * shape[1]}):
        campaign = latentsweep.run(train, params=Config(lr=[1, 2]), seeds=1)
        assert list(campaign.trials["k"]) == [3, 6]
    assert {"median", "threshold", "reached"}.isdisjoint(campaign.cells.columns)


SCRIPT = """
import dataclasses, enum, functools, numpy, latentsweep, helper
WEIGHTS, NAMES = numpy.arange(3), {"a", "b", "c"}
class Kind(enum.Enum):
    A = 1
@dataclasses.dataclass(frozen=True)
class Model:
    width: int = 1
    @functools.cached_property
    def size(self): return self.width * len(NAMES)
@functools.lru_cache
def score(): return Model().size + WEIGHTS.sum() + Kind.A.value + helper.K
def train(trial, d, bias=0):
    return {"k": score() + bias}
UNUSED = 1
print(latentsweep.run(train, params={"d": 1}, seeds=1, threads=1).trials["k"].item())
"""


def test_a_functions_identity_is_all_that_it_uses_and_nothing_else():
    def outcome(old="", new="", helper="K = 0"):
        assert old in SCRIPT
        write({"sweep.py": SCRIPT.replace(old, new, 1), "helper.py": helper})
        printed, log = python("-B", "sweep.py")
        return float(printed), int(re.findall(r"(\d+) computed", log)[-1])

    assert outcome() == (7, 1)
    assert outcome("def train", "\n\n# a comment\nUNUSED = 2\ndef train") == (7, 0)
    assert outcome("arange(3)", "arange(4)") == (10, 1)
    assert outcome("width: int = 1", "width: int = 2") == (10, 1)
    assert outcome("bias=0", "bias=5") == (12, 1)
    assert outcome(helper="K = 20") == (27, 1)


def test_a_function_that_cannot_be_sent_is_refused():
    with open(__file__, "a") as file, pytest.raises(latentsweep.InputError, match="cannot be sent"):
        latentsweep.run(lambda trial: {"k": file.tell()})


def test_an_export_gives_the_same_rows_where_nothing_else_is(tmp_path, monkeypatch):
    write({"lib/mine/__init__.py": "", "lib/mine/model.py": "K = 4"})
    monkeypatch.syspath_prepend("lib")
    from mine import model

    campaign = latentsweep.run(lambda trial, d: {"k": d * model.K}, params={"d": [1, 2]}, seeds=1)
    campaign.export("handed")
    Path("lib").rename("gone")
    assert "python==3." in Path("handed/exported/versions.txt").read_text()
    monkeypatch.chdir("handed")
    assert latentsweep.run("campaign.toml").trials.equals(campaign.trials)


def test_one_trial_runs_in_the_foreground_where_a_debugger_works():
    def train(trial, d):
        for trial.samples in range(1, 100):
            trial.report(loss=d / trial.samples, seed_seen=trial.seed)

    found = latentsweep.debug(train, d=2, seed=3, threshold=0.5)
    assert found == {"status": "reached", "samples": 5, "loss": 0.4, "seed_seen": 3}
    body = "def train(trial, d, tag: str):\n    breakpoint()\n    return {'m': d}"
    write({"train.py": f"import latentsweep\n{body}\nlatentsweep.serve(train)"})
    printed, log = python(
        "train.py", "d=60", "tag=007", "seed=1", stdin="p d, tag, trial.seed\nc\n"
    )
    assert "(60, '007', 1)" in printed and "status=completed samples=0 m=60" in log


@pytest.mark.torch
def test_a_notebook_computes_nothing_after_a_restart_and_loads_a_trials_weights():
    cells = [
        "import latentsweep, torch\nTEACHER = torch.arange(4.0)",
        "class Net(torch.nn.Linear):\n    pass",
        """def train(trial, lr):
    net = Net(4, 1, bias=False)
    optimizer = torch.optim.SGD(net.parameters(), lr=lr)
    with trial:
        while True:
            x = torch.randn(8, 4)
            loss = (net(x)[:, 0] - x @ TEACHER).square().mean()
            optimizer.zero_grad(), loss.backward(), optimizer.step()
            trial.report(loss=loss, samples=trial.samples + 8)
    torch.save(net, "net.pt")""",
        "campaign = latentsweep.run(train, params={'lr': 0.1}, threshold=1e-4, seeds=2, threads=1)",
        "net = torch.load(campaign.trial(seed=1).files['net.pt'], weights_only=False)",
        "assert torch.allclose(net.weight[0], TEACHER, atol=0.05)\ncampaign",
    ]
    for order, tally in (([0, 1, 2, 3, 4, 5], "2 computed"), ([0, 2, 1, 3, 4, 5], "0 computed")):
        moved = [nbformat.v4.new_code_cell(f"# {tally}\n{cells[at]}") for at in order]
        notebook = nbclient.execute(nbformat.v4.new_notebook(cells=moved))
        assert tally in "".join(output.get("text", "") for output in notebook.cells[3].outputs)
        assert "<table" in notebook.cells[5].outputs[-1]["data"]["text/html"]


PACKAGE = """
import dataclasses, os, time, numpy, torch
from torch.utils.data import DataLoader

@dataclasses.dataclass
class Config:
    data: str
    hold: str
    batch: int = 2

def train(trial, config):
    open(f"{config.hold}/{trial.seed}-{config.batch}.started", "w").close()
    while os.path.exists(f"{config.hold}/hold"):
        time.sleep(0.05)
    loader = DataLoader(torch.from_numpy(numpy.load(config.data)), config.batch, num_workers=1)
    return {"total": sum(batch.sum() for batch in loader), "steps": len(loader)}
"""
SWEEP = f"""
import sys, latentsweep, numpy
sys.path.append("src")
from lab.train import Config, train
numpy.save(sys.argv[2], numpy.arange(8))
params = Config(data=sys.argv[2], hold=sys.argv[3], batch=[2, 4])
rows = latentsweep.run(train, params=params, seeds=2, coordinator=sys.argv[1], token="{TOKEN}").trials
print(*rows["total"], *rows["steps"])
"""


@pytest.mark.torch
def test_a_package_is_swept_on_workers_that_share_only_its_data(server, tmp_path):
    write({"mine/src/lab/__init__.py": "", "mine/src/lab/train.py": PACKAGE, "flags/hold": ""})
    arguments = [sys.executable, "-c", SWEEP, server, tmp_path / "x.npy", tmp_path / "flags"]
    worker = ["worker", f"--coordinator={server}", "--threads=1", "--allow-commands"]
    with subprocess.Popen(
        arguments, cwd="mine", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as sweep:
        next(line for line in sweep.stderr if "4 trials" in line)
        Path("mine/src").rename("out-of-reach")
        with start(*worker) as doomed, start(*worker):
            while len(list(Path("flags").glob("*.started"))) < 2:
                time.sleep(0.05)
                assert sweep.poll() is None, sweep.stderr.read()
            doomed.kill()
            Path("flags/hold").unlink()
            assert sweep.communicate()[0].split() == ["28.0"] * 4 + ["4.0", "4.0", "2.0", "2.0"]
