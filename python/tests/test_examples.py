"""The examples, on cells that take seconds."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import latentsweep

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


@pytest.mark.torch
def test_pytorch_needs_the_samples_that_the_built_in_trainer_does():
    cell = {"d": 120, "delta": 0.1, "width": 128, "lr": 0.005, "seeds": 6}
    built_in = latentsweep.run(resolution=0.02, test_size=2048, **cell).cells["mean"].item()
    pytorch = latentsweep.run(EXAMPLES / "figure-2-pytorch.toml", **cell).cells["mean"].item()
    assert pytorch == pytest.approx(built_in, rel=0.1)


def test_phase_retrieval_needs_a_little_more_than_d_samples():
    campaign = latentsweep.run(EXAMPLES / "phase-retrieval.toml", d=[50, 200, 800], seeds=6)
    assert set(campaign.trials["status"]) == {"reached"}
    assert 1 < campaign.fit("d")["exponent"].item() < 1.4


def test_digits_are_classified_better_with_more_examples():
    campaign = latentsweep.run(EXAMPLES / "digits.toml", examples=[40, 640], kernel="rbf", seeds=3)
    few, many = campaign.cells["accuracy_mean"]
    assert few < 0.9 and many > 0.95
    assert "ccuracy" in campaign.plot(metric="accuracy").get_ylabel()


def test_the_notebook_runs_and_shows_progress_and_a_figure():
    notebook = nbformat.read(shutil.copy(EXAMPLES / "notebook.ipynb", "."), as_version=4)
    nbclient.execute(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("░" in output.get("text", "") for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_the_readmes_example_runs_as_pasted():
    example = (
        (EXAMPLES.parents[1] / "README.md").read_text().split("```python\n")[1].split("```")[0]
    )
    assert len(example.splitlines()) <= 15
    example += "assert 0.9 < campaign.fit('d')['exponent'].item() < 1.1"
    subprocess.run([sys.executable, "-c", example], check=True)
