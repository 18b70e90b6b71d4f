//! Parameters that apply to some trainers only, and defaults that depend on the trainer.

use latentsweep_common::{Activation, Cell, Trainer, Trial};

use crate::{campaign, each, report};

fn texts(text: &str, overrides: &[&str]) -> Vec<String> {
    let campaign = campaign(text, overrides);
    let texts = each(&campaign, |cell| Trial { cell, seed: 0 }.to_string().replace("seed=0 ", ""));
    assert_eq!(campaign.sweeps()[0].cell_count(), texts.len() as u64);
    texts
}

#[test]
fn defaults_follow_the_trainer_and_the_start() {
    let activations =
        each(&campaign("trainer = 'layerwise'", &["init=gaussian,constant"]), |cell| cell.activation);
    assert_eq!(activations, [Activation::Exp8, Activation::Relu]);
    assert_eq!(Cell::for_trainer(Trainer::Sgd), Cell::default());
    assert_eq!(Cell::for_trainer(Trainer::Spectral).batch, 1);
    assert_eq!(
        texts("trainer = 'spectral'", &["batch=1,64"]),
        ["trainer=spectral", "trainer=spectral batch=64"]
    );
}

#[test]
fn cells_that_differ_only_in_what_does_not_apply_are_one() {
    let grid = "trainer = ['sgd', 'spectral']\nlr = [1, 2, 3]";
    assert_eq!(texts(grid, &[]), ["lr=1", "lr=2", "lr=3", "trainer=spectral"]);
    assert_eq!(texts(grid, &["exclude={lr=[1,2,3]}"]), ["trainer=spectral"]);
    assert_eq!(
        texts(grid, &["batch=8,8,9", "zip=lr,batch"])[3..],
        ["trainer=spectral batch=8", "trainer=spectral batch=9"]
    );
    assert_eq!(
        texts(grid, &["trainer=spectral,sgd,spectral", "zip=lr,trainer"]),
        ["trainer=spectral", "lr=2"]
    );
}

#[test]
fn what_does_not_apply_is_empty_and_unconstrained() {
    let campaign = campaign(
        "trainer = ['sgd', 'spectral']\ntarget = 's3'\nlatents = [2, 3]",
        &["exclude={latents=2,trainer=sgd}"],
    );
    let target = campaign.columns().iter().find(|column| column.name() == "target").unwrap();
    assert_eq!(each(&campaign, |cell| target.shown(&cell).is_some()), [false, true, false]);
}

#[test]
fn exclude_sees_each_cells_own_defaults() {
    let grid = "trainer = ['sgd', 'layerwise']\ninit = ['gaussian', 'constant']";
    assert_eq!(texts(grid, &["exclude={activation=relu}"]), ["trainer=layerwise"]);
    assert_eq!(texts("v_sum = 3", &["exclude={delta=0.2}"]), ["v_sum=3"]);
}

#[test]
fn a_parameter_that_no_trainer_uses_is_pointed_at() {
    let report = report("seeds = 1\ngamma1 = 2", &[]);
    assert!(
        report.contains("no trainer in this campaign uses `gamma1`") && report.contains("test.toml:2:"),
        "{report}"
    );

    let shared = "lr = 1\n[[sweep]]\n[[sweep]]\ntrainer = 'spectral'\n";
    assert_eq!(campaign(shared, &[]).warnings(), None);
    let misplaced = campaign(&format!("{shared}width = 9"), &[]);
    assert!(misplaced.warnings().unwrap().contains("no trainer here uses `width`"));
}
