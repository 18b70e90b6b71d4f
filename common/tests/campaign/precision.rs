//! `precision` and `max_seeds`.

use crate::{campaign, report};

fn looks(text: &str, overrides: &[&str]) -> Vec<Vec<u64>> {
    let campaign = campaign(text, overrides);
    let precisions = campaign.sweeps().iter().map(|sweep| sweep.precision());
    precisions.map(|precision| precision.iter().flat_map(|precision| precision.looks()).collect()).collect()
}

#[test]
fn looks_double_and_end_at_max_seeds() {
    assert_eq!(looks("precision = 0.05", &[]), [[10, 20, 40, 80, 160]]);
    assert_eq!(looks("precision = 0.02\nseeds = 3", &["max_seeds=25"]), [[3, 6, 12, 24, 25]]);
    assert_eq!(looks("precision = 1\nseeds = 6\nmax_seeds = 6", &[]), [[6]]);
    for seeds in 1..=9 {
        assert_eq!(
            looks(&format!("precision = 0.1\nseeds = {seeds}\nmax_seeds = 9"), &[])[0].last(),
            Some(&9)
        );
    }
    let campaign = campaign("precision = 0.05\nd = [30, 60]", &[]);
    assert_eq!((campaign.trial_count(), campaign.most_trials()), (20, 320));
}

#[test]
fn each_layer_can_set_or_cancel_them() {
    let text = "precision = 0.05\nmax_seeds = 20\n[[sweep]]\n[[sweep]]\nmax_seeds = 30\n[[sweep]]\nprecision = 'none'";
    assert_eq!(looks(text, &[]), [vec![10, 20], vec![10, 20, 30], vec![]]);
    assert_eq!(looks(text, &["precision=0.1", "seeds=15"]), [[15, 20], [15, 30], [15, 20]]);
    assert!(!campaign(text, &["precision=none", "seed=3"]).has_precision());
    assert_eq!(looks("seed = 3\nprecision = 0.1", &["seeds=1"]), [[1, 2, 4, 8, 16]]);
}

#[test]
fn only_cells_that_remain_must_be_fine_enough() {
    let text = "precision = 0.05\nresolution = [0.025, 0.03]";
    assert!(report(text, &[]).contains("precision = 0.05 and resolution = 0.03"));
    assert!(campaign(text, &["exclude={resolution=0.03}"]).has_precision());
}

#[test]
fn what_cannot_work_is_refused() {
    for (arguments, cause) in [
        ("precision=0.019", "at least twice `resolution`"),
        ("precision=0 resolution=0", "must be above 0"),
        ("precision=5", "a share of the median"),
        ("precision=nan", "a share of the median"),
        ("precision=0.05,0.1", "`precision`"),
        ("precision=0.05 seed=3,7", "cannot go with `seed`"),
        ("precision=0.05 trainer=adam", "a cell on a `dataset` has none"),
        ("precision=0.05 max_seeds=9", "max_seeds = 9 and seeds = 10"),
        ("precision=0.05 seeds=2 max_seeds=6", "make it at least 7"),
        ("precision=0.05 max_seeds=1000001", "from 1 to 1,000,000"),
        ("precision=0.05 max_seeds=1e6 d={from=10,to=20,step=1}", "11,000,000 trials if every cell goes to"),
        ("max_seeds=40", "needs a `precision`"),
        ("precision=0.05 zip=d,precision", "not part of a cell"),
    ] {
        let report = report("", &arguments.split(' ').collect::<Vec<_>>());
        assert!(report.contains(cause), "{arguments}: {report}");
    }
}
