//! Which cells a campaign has, and in what order.

use latentsweep_common::Model::{Bsc, Gaussian};
use latentsweep_common::{Campaign, MAX_TRIALS, Sweep, Trial};

use crate::{campaign, each};

const TWO_SWEEPS: &str = r#"
    seeds = 5
    width = 32
    [[sweep]]
    name = "dimension"
    d = [150, 90]
    model = ["bsc", "gaussian"]
    [[sweep]]
    width = 64
    seed = [7, 3, 7]
"#;

fn seeds(campaign: &Campaign) -> Vec<Vec<u64>> {
    let of_sweep = |sweep: &Sweep| (0..sweep.seed_count()).map(|index| sweep.seed(index)).collect();
    campaign.sweeps().iter().map(of_sweep).collect()
}

#[test]
fn sweeps_inherit_the_top_level_and_vary_the_last_column_fastest() {
    let campaign = campaign(TWO_SWEEPS, &[]);
    assert_eq!(
        each(&campaign, |cell| (cell.model, cell.d, cell.width)),
        [(Bsc, 150, 32), (Bsc, 90, 32), (Gaussian, 150, 32), (Gaussian, 90, 32), (Bsc, 300, 64)]
    );
    assert_eq!(seeds(&campaign), [vec![0, 1, 2, 3, 4], vec![7, 3]]);
    assert_eq!(campaign.sweeps().iter().map(Sweep::name).collect::<Vec<_>>(), ["dimension", "sweep-2"]);
    assert_eq!((campaign.name(), campaign.priority(), campaign.trial_count()), ("test", 1, 22));
    let columns: Vec<_> = campaign.columns().iter().map(|column| column.name()).collect();
    assert_eq!(columns, ["model", "d", "delta", "width"]);
}

#[test]
fn the_command_line_overrides_every_sweep() {
    let campaign = campaign(TWO_SWEEPS, &["width=8", "model=bsc", "seeds=2", "name=it's 007", "priority=9"]);
    assert_eq!(each(&campaign, |cell| (cell.d, cell.width)), [(150, 8), (90, 8), (300, 8)]);
    assert_eq!(seeds(&campaign), [[0, 1], [0, 1]]);
    assert_eq!((campaign.name(), campaign.priority()), ("it's 007", 9));
}

#[test]
fn arithmetic_ranges_are_decimal() {
    for (range, expected) in [
        ("from = 0.8, to = 1.0, step = 0.1", &[0.8, 0.9, 1.0][..]),
        ("from = 0.1, to = 0.35, step = 0.1", &[0.1, 0.2, 0.3]),
        ("from = 0.3, to = 0, step = -0.1", &[0.3, 0.2, 0.1, 0.0]),
        ("from = 1e-20, to = 3e-20, step = 1e-20", &[1e-20, 2e-20, 3e-20]),
        ("from = 0.2, to = 0.2, step = 5", &[0.2]),
    ] {
        assert_eq!(each(&campaign(&format!("delta = {{ {range} }}"), &[]), |cell| cell.delta), expected);
    }
}

#[test]
fn a_range_ends_on_the_key_of_the_typed_value() {
    let keys = |argument| each(&campaign("", &[argument]), |cell| Trial { cell, seed: 0 }.key());
    assert_eq!(keys("delta={from=0.1,to=0.3,step=0.1}")[2..], keys("delta=0.3"));
}

#[test]
fn geometric_ranges_round_whole_numbers_half_up_and_drop_repeats() {
    let widths = |argument| each(&campaign("", &[argument]), |cell| cell.width);
    assert_eq!(widths("width={from=1,to=10,factor=1.5}"), [1, 2, 3, 5, 8]);
    assert_eq!(widths("width={from=10,to=1,factor=0.5}"), [10, 5, 3, 1]);
    assert_eq!(widths("width=7,{from=4,to=8,factor=2},{from=8,to=9,step=1}"), [7, 4, 8, 9]);
    let rates = each(&campaign("lr = { from = 1e-4, to = 0.1, factor = 10 }", &[]), |cell| cell.lr);
    assert_eq!(rates, [0.0001, 0.001, 0.01, 0.1]);
}

#[test]
fn zip_pairs_axes_and_drops_only_repeated_pairs() {
    let text = "d = [9, 9, 5, 9]\nlatents = [1, 2]\nwidth = [1, 2, 2, 1]\nzip = ['width', 'd']";
    assert_eq!(
        each(&campaign(text, &[]), |cell| (cell.d, cell.latents, cell.width)),
        [(9, 1, 1), (9, 2, 1), (9, 1, 2), (9, 2, 2), (5, 1, 2), (5, 2, 2)]
    );
    assert_eq!(campaign(text, &["zip=[]"]).sweeps()[0].cell_count(), 8);
}

#[test]
fn a_sweep_adds_to_the_exclusions_and_the_command_line_replaces_them() {
    let text = "d = [4, 5, 6]\nexclude = [{ d = 4, model = 'BSC' }]\n[[sweep]]\nexclude = { d = 5.0 }";
    assert_eq!(each(&campaign(text, &[]), |cell| cell.d), [6]);
    assert_eq!(each(&campaign(text, &["exclude={d=6,model=bsc},{d=5}"]), |cell| cell.d), [4]);
}

#[test]
fn an_idle_exclusion_and_an_emptied_sweep_are_warnings() {
    let text = "exclude = [{ d = 4 }, { d = 91 }]\n[[sweep]]\nd = 4\n[[sweep]]\nd = 90";
    let warned = campaign(text, &[]);
    assert_eq!(each(&warned, |cell| cell.d), [90]);
    let warnings = warned.warnings().unwrap();
    assert!(warnings.contains("`sweep-1` has no cells") && warnings.contains("test.toml:1:23"), "{warnings}");
    assert!(campaign("# nothing", &[]).warnings().unwrap().contains("sets nothing"));
    assert_eq!(campaign(TWO_SWEEPS, &[]).warnings(), None);
}

#[test]
fn limits_on_pairs_apply_only_to_cells_that_remain() {
    let text = "d = [2, 8]\nlatents = [2, 8]";
    assert_eq!(campaign(text, &["zip=d,latents"]).sweeps()[0].cell_count(), 2);
    assert_eq!(campaign(text, &["exclude={d=2,latents=8}"]).sweeps()[0].cell_count(), 3);
}

#[test]
fn the_largest_campaign_is_addressed_without_expanding_it() {
    let campaign = campaign("seeds = 1\nlr = { from = 1e-7, to = 1, step = 1e-7 }", &[]);
    assert_eq!(campaign.trial_count(), MAX_TRIALS);
    assert_eq!(campaign.sweeps()[0].cell(2_999_999).lr, 0.3);
}
