"""`fit`, `compare` and `plot`."""

import numpy as np
import pytest
from matplotlib import pyplot

import latentsweep


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    return latentsweep.run(
        model=["bsc", "gaussian"],
        d=[30, 60, 120],
        delta=0.05,
        width=64,
        lr=0.05,
        test_size=256,
        seeds=3,
        store=tmp_path_factory.mktemp("store") / "answers.db",
    )


def log_samples(campaign, model):
    trials = campaign.trials[campaign.trials["model"] == model]
    return np.log(trials.pivot(index="d", columns="seed", values="samples"))


def test_fit_gives_the_mean_slope_over_a_range(campaign):
    logs = log_samples(campaign, "bsc")
    fit = campaign.fit("d", start=60).set_index("model")
    slope = (logs.loc[120] - logs.loc[60]).mean() / np.log(2)
    assert fit.loc["bsc", "exponent"] == pytest.approx(slope)


def test_compare_takes_the_baseline_first(campaign):
    ratio = np.exp(
        (log_samples(campaign, "gaussian") - log_samples(campaign, "bsc")).mean(axis=None)
    )
    assert campaign.compare("model")["ratio"].iloc[-1] == pytest.approx(ratio)
    turned = campaign.compare("model", "gaussian", "bsc")
    assert turned["ratio"].iloc[-1] == pytest.approx(1 / ratio)


def test_plot_draws_the_means(campaign):
    axes = campaign.plot()
    line = next(line for line in axes.lines if "gaussian" in line.get_label())
    cells = campaign.cells[campaign.cells["model"] == "gaussian"]
    assert list(line.get_xdata()) == [30, 60, 120]
    assert list(line.get_ydata()) == pytest.approx(list(cells["mean"]))
    assert "samples" in axes.get_ylabel()


def test_plot_draws_on_given_axes(campaign):
    _, (left, right) = pyplot.subplots(ncols=2)
    assert campaign.plot(kind="curves", where={"model": "bsc", "d": [30, 60]}, ax=right) is right
    assert not left.lines
    assert sum(label.startswith("d") for label in right.get_legend_handles_labels()[1]) == 2


def test_a_question_without_an_answer_says_why(campaign):
    with pytest.raises(latentsweep.InputError, match="batch"):
        campaign.fit("batch")
    with pytest.raises(latentsweep.InputError, match="no figure of kind 'heat_map'"):
        campaign.plot(kind="heat_map")


def test_searches_give_frames_and_figures_and_leave_a_history(tmp_path):
    store = tmp_path / "searches.db"
    campaign = latentsweep.run(
        name="both",
        d=24,
        delta=np.arange(1, 17) / 50,
        width="d+8",
        lr=[0.01, 0.04, 0.64],
        batch=16,
        test_size=128,
        max_samples=30_000,
        seeds=6,
        tune="lr",
        boundary="delta",
        store=store,
    )
    assert set(campaign.cells["width"]) == {32} and len(campaign.cells) < 16
    [found] = campaign.boundary().itertuples()
    assert found.boundary_lo < found.boundary < found.boundary_hi
    assert campaign.plot(kind="candidates").lines and campaign.plot(kind="boundary").images
    pyplot.close("all")

    latentsweep.run("both", seeds=2, store=store)
    log = latentsweep.log(store=store)
    assert (list(log["number"]), list(log["settings"])) == ([1, 2], [[], ["seeds=2"]])
    assert log["given"][0].startswith('name = "both"; d = 24; delta = [0.02, 0.04,')
    assert log["given"][1].endswith("… seeds=2")
    assert "seeds = 6" in latentsweep.show("both@1", store=store)


def test_a_law_is_fitted_solved_and_drawn(tmp_path):
    def train(trial, n):
        return {"loss": (1 + 8 / n**0.5) * np.exp(0.002 * np.random.randn())}

    sizes = [4**power for power in range(1, 8)]
    campaign = latentsweep.run(train, params={"n": sizes}, seeds=4, store=tmp_path / "law.db")
    found = campaign.law("E + A/n^a", solve="n", at={"loss": 1.04}).set_index("name")["estimate"]
    assert dict(found) == pytest.approx({"E": 1, "A": 8, "a": 0.5, "n": 40_000}, rel=0.15)
    assert "loss" in campaign.plot(law="E + A/n^a").get_ylabel().lower()


def test_each_reported_metric_has_a_curve(tmp_path):
    def train(trial, k):
        for step in range(1, 5):
            trial.samples += 10
            trial.report(loss=1 / step, accuracy=k * step / 8)

    campaign = latentsweep.run(train, params={"k": [1, 2]}, seeds=1, store=tmp_path / "curves.db")
    axes = campaign.plot(kind="curves", metric="accuracy")
    assert axes.get_ylabel() == "accuracy"
    assert list(axes.lines[1].get_ydata()) == [0.25, 0.5, 0.75, 1]
