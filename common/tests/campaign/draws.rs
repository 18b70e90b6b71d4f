//! Quasi-random candidates, and what `tune` ranks by.

use crate::{campaign, each, report};

const DRAWN: &str = "lr = { log_uniform = [1e-4, 1] }\nwidth = { uniform = [8, 500] }\nminimize = 'loss'";

#[test]
fn more_candidates_keep_the_earlier_ones_and_fill_each_range_evenly() {
    let draw = |count: &str| each(&campaign(DRAWN, &[count]), |cell| (cell.lr, cell.width));
    let (few, many) = (draw("candidates=20"), draw("candidates=64"));
    assert_eq!(few, many[..20]);
    let mut tiles = [0; 16];
    for (lr, width) in many {
        tiles[4 * (4.0 + lr.log10()) as usize + 4 * (width - 8) / 493] += 1;
    }
    assert!(tiles.iter().all(|count| (3..=5).contains(count)), "{tiles:?}");
    // Stored campaigns rest on these.
    assert_eq!(few[..2], [(0.01405, 137), (0.006957, 486)]);
}

#[test]
fn a_key_that_is_drawn_is_tuned_unless_tune_is_none() {
    let candidates = |overrides| Some(campaign(DRAWN, overrides).sweeps()[0].tuning()?.candidates);
    assert_eq!(candidates(&[]), Some(64));
    assert_eq!(candidates(&["batch=8,16", "tune=batch", "candidates=5"]), Some(10));
    assert_eq!(candidates(&["tune=none"]), None);
}

#[test]
fn a_mistake_in_a_range_or_a_metric_is_named() {
    for (settings, cause) in [
        ("lr={log_uniform=[1,1e-4]}", "must be less than the second"),
        ("delta={log_uniform=[0,0.3]}", "must be above 0"),
        ("delta={uniform=[0,3]}", "`delta` must be"),
        ("lr={uniform=0.1}", "two ends"),
        ("lr={uniform=[0.1,1],step=2}", "takes no other key"),
        ("lr=0.5,{uniform=[0.1,1]}", "only value"),
        ("model={uniform=[1,2]}", "cannot be drawn"),
        ("lr={uniform=[0.1,1]} d=20,30 zip=d,lr", "cannot be zipped"),
        ("lr={uniform=[0.1,1]} candidates=2001", "2,000"),
        ("candidates=8", "needs a key that is drawn"),
        ("minimize=loss", "need `tune`"),
        ("lr=1,2 tune=lr maximize=accuracy", "no metric `accuracy`"),
        ("lr=1,2 tune=lr maximize=loss minimize=loss", "not both"),
        ("law=A/", "is not a formula"),
    ] {
        let report = report("", &settings.split(' ').collect::<Vec<_>>());
        assert!(report.contains(cause), "{settings}: {report}");
    }
}
