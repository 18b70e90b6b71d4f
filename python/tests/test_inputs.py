"""An outcome is reused only if the code and the data that it ran on are unchanged."""

import contextlib
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import TOKEN, write

import latentsweep

CAMPAIGN = 'trainer = "command"\nseeds = 2\n[command]\nrun = ["python", "train.py"]\n'


def project(expression, before="", command=""):
    """A campaign in `project/`, whose one metric is the expression."""
    script = f"{before}\nimport latentsweep\nlatentsweep.serve(lambda t: {{'k': {expression}}})\n"
    write({"project/train.py": script, "project/c.toml": CAMPAIGN + command})


def run(capsys, what="project/c.toml", **settings):
    """The metric, and how many trials were computed for it."""
    [k] = set(latentsweep.run(what, threads=1, **settings).trials["k"])
    return k, int(re.findall(r"(\d+) computed", capsys.readouterr().err)[-1])


LAZY = "__import__('importlib').import_module"
WAYS = {
    "beside": ("project/helper.py", "K = {}", "K", "from helper import K"),
    "lazily": ("project/pkg/deep.py", "K = {}", f"{LAZY}('pkg.deep').K", ""),
    "on PYTHONPATH": ("path/lib/__init__.py", "K = {}", f"{LAZY}('lib').K", ""),
    "above": (
        "shared.py",
        "K = {}",
        "shared.K",
        "import sys; sys.path.append('..'); import shared",
    ),
    "relative": ("project/data/k.txt", "{}", "int(open('data/k.txt').read())", ""),
    "from above": ("data/k.txt", "{}", "int(open('../data/k.txt').read())", ""),
    "absolute": ("far/k.txt", "{}", "int(open('ROOT/far/k.txt').read())", ""),
    "if it exists": (
        "project/k.json",
        "{}",
        "int(P.read_text()) if P.exists() else 0",
        "import pathlib; P = pathlib.Path(__file__).parent / 'k.json'",
    ),
    "by a pattern": (
        "project/parts/a.csv",
        "{}",
        "sum(int(open(name).read()) for name in glob.glob('parts/*.csv'))",
        "import glob",
    ),
    "by compiled code": (
        "project/k.csv",
        "k\n{}",
        "csv.read_csv(NAME + '.csv')['k'][0].as_py()",
        "from pyarrow import csv; NAME = 'k'",
    ),
    "by compiled code, from a folder": (
        "far/parts/k.csv",
        "k\n{}",
        "dataset.dataset(['ROOT/far/parts'][0], format='csv').to_table()['k'][0].as_py()",
        "from pyarrow import dataset",
    ),
    "by another program": (
        "far/k.txt",
        "{}",
        "int(subprocess.check_output('cat <ROOT/far/k.txt', shell=True))",
        "import subprocess",
    ),
    "a package's data": (
        "path/held/k.txt",
        "{}",
        "int(importlib.resources.files('held').joinpath('k.txt').read_text())",
        "import importlib.resources",
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_edit_to_whatever_a_trial_reads_computes_it_again(way, tmp_path, monkeypatch, capsys):
    file, text, expression, before = WAYS[way]
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "path"))
    write({"path/held/__init__.py": "", "project/unused.py": ""})
    project(expression.replace("ROOT", str(tmp_path)), before)
    seen = []
    for k in (100, 900, 100):
        write({file: text.format(k), "project/unused.py": f"# {len(seen)}"})
        seen.append(run(capsys))
    assert seen == [(100, 2), (900, 2), (100, 0)]
    assert list(latentsweep.log()["number"]) == [1, 2, 3], "starting over is no submission"


def test_a_database_and_a_script_are_found_by_a_uri_and_an_absolute_path(tmp_path, capsys):
    query = "sqlite3.connect('file:k.db?mode=ro', uri=True).execute('pragma user_version')"
    for data, code in [(1, 10), (2, 10), (2, 20)]:
        project(f"{code} + {query}.fetchone()[0]", "import sqlite3")
        write({"project/c.toml": CAMPAIGN.replace("train.py", f"{tmp_path}/project/train.py")})
        with contextlib.closing(sqlite3.connect("project/k.db")) as database:
            database.execute(f"pragma user_version = {data}")
        assert run(capsys) == (code + data, 2)


def test_what_compiled_code_writes_is_not_data(tmp_path, capsys):
    write({"out-0": "of an earlier run", "out-1": "of an earlier run"})
    project(f"pyarrow.output_stream(f'{tmp_path}/out-{{t.seed}}').write(b'new')", "import pyarrow")
    assert [run(capsys), run(capsys)] == [(3, 2), (3, 0)]


def test_a_package_that_pip_installed_from_a_folder_is_the_users_code(monkeypatch, capsys):
    site = Path("site-packages").resolve()
    monkeypatch.setenv("PYTHONPATH", str(site))
    info = {
        "direct_url.json": '{"dir_info": {}}',
        "RECORD": "mine/__init__.py,,",
        "INSTALLER": "pip",
    }
    write({f"{site}/mine-1.dist-info/{name}": text for name, text in info.items()})
    project("mine.K", "import mine")
    for k in (1, 20):
        write({f"{site}/mine/__init__.py": f"K = {k}"})
        assert run(capsys) == (k, 2)


def test_rows_say_when_they_mix_versions_and_recompute_ends_that(monkeypatch, capsys):
    project("library.K", "import library")
    for version, seeds in ((1, 1), (2, 2)):
        site = Path(f"{version}/site-packages").resolve()
        write(
            {
                f"{site}/library.py": f"K = {version}",
                f"{site}/library-{version}.0.dist-info/RECORD": "",
            }
        )
        monkeypatch.setenv("PYTHONPATH", str(site))
        assert list(latentsweep.run("project/c.toml", seeds=seeds).trials["k"]) == [1, 2][:seeds]
    assert "these rows mix library 1.0 and 2.0" in capsys.readouterr().err
    assert run(capsys, flags=["--recompute"]) == (2, 1)


def test_what_trials_write_is_not_their_data(tmp_path, capsys):
    count = tmp_path / "count"
    write({count: "", "project/best.pt": "the user's own", "project/out/old.txt": ""})
    before = f"""import os, pathlib
def work():
    pathlib.Path({str(count)!r}).write_text(open({str(count)!r}).read() + "x")
    os.makedirs("out", exist_ok=True)
    is_fresh = not os.path.exists("best.pt") and not os.listdir("out")
    open("best.pt", "w").write("a trial's")
    return is_fresh"""
    project("work()", before)
    assert [run(capsys), run(capsys)] == [(1, 2), (1, 0)]
    assert Path("project/best.pt").read_text() == "the user's own"


def test_outcomes_that_list_no_inputs_are_reused_only_once_the_program_has_been_tried(
    tmp_path, monkeypatch, capsys
):
    fixture = Path(__file__).parents[2] / "tests" / "fixtures" / "format-2-programs"
    shutil.copytree(fixture, ".", dirs_exist_ok=True)
    Path("store.db").rename("latentsweep.db")
    write({"k.txt": "900"})
    monkeypatch.setenv("K_FILE", str(tmp_path / "k.txt"))
    assert latentsweep.results("reading").trials["k"].item() == 100
    assert run(capsys, "reading.toml") == (900, 1)

    ended = latentsweep.run("ending.toml").trials
    assert "0 computed" in capsys.readouterr().err
    assert list(ended["status"]) == ["reached", "exhausted"]
    assert (list(ended["samples"]), ended["samples_before"][0]) == ([300, 400], 200)


def test_a_worker_names_what_is_unlisted_and_sends_for_nothing(coordinator, tmp_path, capsys):
    write({"far/k.txt": "5", "project/helper.py": "K = 2"})
    project(f"K * int(open('{tmp_path}/far/k.txt').read())", "from helper import K")
    remote = {"coordinator": coordinator, "token": TOKEN}
    with pytest.raises(latentsweep.UnfinishedError):
        latentsweep.run("project/c.toml", **remote)
    assert f'add inputs = ["{tmp_path}/far/k.txt"]' in capsys.readouterr().err
    subprocess.run([sys.executable, "-m", "latentsweep", "check", "project/c.toml"], check=True)
    assert list(latentsweep.run("project/c.toml", **remote).trials["k"]) == [10, 10]


def test_every_row_is_its_own_versions_through_edits_reverts_and_kills(capsys):
    rng, version, history = random.Random(0), {"code": 1, "data": 1}, {}
    before = "import helper, time"
    project("time.sleep(0.02) or 10 * helper.K + int(open('data.txt').read())", before)
    for step in range(10):
        version[rng.choice(["code", "data"])] = rng.randint(1, 3)
        write(
            {
                "project/helper.py": f"K = {version['code']}",
                "project/data.txt": str(version["data"]),
            }
        )
        if step % 3 == 1:
            killed = subprocess.Popen(
                [sys.executable, "-m", "latentsweep", "run", "project/c.toml"]
            )
            time.sleep(rng.uniform(0.05, 0.4))
            os.kill(killed.pid, signal.SIGKILL)
            killed.wait()
        campaign = latentsweep.run("project/c.toml")
        history[campaign.submission] = k = 10 * version["code"] + version["data"]
        assert list(campaign.trials["k"]) == [k, k]
        assert run(capsys) == (k, 0)
    for submission, k in history.items():
        assert list(latentsweep.results(submission).trials["k"]) == [k, k]
        if k % 10 == version["data"]:
            again = latentsweep.run(submission, seeds=3, flags=["--allow-commands"])
            assert list(again.trials["k"]) == [k, k, k]
