//! The keys beyond the paper's setting, and the defaults that a campaign settles.

use latentsweep_common::{Campaign, Source, Trial};

fn source(text: &str, arguments: &str) -> Source {
    let overrides = arguments.split_whitespace().map(str::to_owned).collect();
    Source {
        default_name: Some("test".into()),
        text: format!("seeds = 1\n{text}"),
        overrides,
        ..Source::default()
    }
}

/// Each must read back from its text, as on a worker.
fn trials(source: &Source) -> Vec<Trial> {
    let campaign = Campaign::parse(source).unwrap_or_else(|error| panic!("{error}"));
    let trials: Vec<_> = campaign.sweeps().iter().flat_map(|sweep| sweep.trials()).collect();
    for trial in &trials {
        assert_eq!(trial.to_string().parse::<Trial>().map(|read| read.key()), Ok(trial.key()), "{trial}");
    }
    trials
}

fn trial(arguments: &str) -> Trial {
    trials(&source("", arguments)).remove(0)
}

#[test]
fn auto_is_reduced_where_that_is_possible_and_d_is_large() {
    for (arguments, is_reduced) in [
        ("model=gaussian width=36 d=800", true),
        ("model=gaussian width=36 d=799", false),
        ("model=gaussian width=36 d=800 simulation=direct", false),
        ("model=gaussian width=d/100 d=8000 lr=1/d", true),
        ("model=gaussian d=1e12 depth=2 momentum=0.5 loss=hinge sizes={per_cluster=[1,1e9,7]}", true),
        ("model=gaussian d=1e5 trainer=layerwise mean={per_cluster=[0.1,-0.1,0.1]}", true),
        ("model=gaussian d=1e4 informative=5 variance=2", true),
        ("model=gaussian d=3e4 batch=4096 width=64", true),
        ("model=spiked d=1e4 latent_law=gaussian", true),
        ("model=gaussian d=1e4 informative=5", false),
        ("model=gaussian d=1e4 mean={per_cluster=[0.1,0.2,0.1]}", false),
        ("model=gaussian d=1e4 optimizer=adam", false),
        ("model=gaussian d=1e4 fixed_samples=9", false),
        ("model=gaussian d=1e4 latent_law=gaussian", false),
        ("model=gaussian d=1e4 reassign=0.1", false),
        ("model=uniform d=1e4", false),
    ] {
        assert_eq!(trial(arguments).cell.is_reduced(), is_reduced, "{arguments}");
    }
}

#[test]
fn the_same_computation_has_one_key_and_another_has_its_own() {
    for (one, other, is_same) in [
        ("simulation=direct input_lr=0.001 latent_law={levels=2} reassign=0", "", true),
        ("optimizer=adamw", "optimizer=adamw weight_decay=0.01", true),
        ("optimizer=adamw", "optimizer=adamw weight_decay=0", false),
        ("model=gaussian d=1e4", "model=gaussian d=1e4 simulation=reduced", true),
        ("model=gaussian d=1e4", "model=gaussian d=1e4 simulation=direct", false),
        ("model=spiked latent_law=gaussian", "model=spiked", true),
        ("target=s1^3*s2*s3^5", "", true),
        ("target=s1^3*s2*s3 latent_law=gaussian", "latent_law=gaussian", false),
        ("target=3*s1*s2*s3 normalise=true latent_law={levels=7}", "latent_law={levels=7}", true),
        ("target=(s1+1)^2 model=spiked", "target=1+2*s1+s1*s1 model=spiked", true),
        ("target=s1+s1*s2+s1*s2*s3 model=spiked", "target=staircase model=spiked", true),
        ("target=s1^2 normalise=true model=spiked", "target=s1^2 model=spiked", false),
    ] {
        assert_eq!(trial(one).key() == trial(other).key(), is_same, "{one} and {other}");
    }
    assert_eq!(trial("target=(s1+s2)*(s1+s2)").to_string(), "seed=0 target=2+2*s1*s2");
}

#[test]
fn what_was_stored_under_earlier_defaults_keeps_its_trials() {
    let text = "optimizer = 'adamw'\n[[sweep]]\n[[sweep]]\nweight_decay = 0.5\n[[sweep]]\noptimizer = 'sgd'\nmodel = 'gaussian'\nd = 10000";
    let stored = ["optimizer=adamw", "optimizer=adamw weight_decay=0.5", "model=gaussian d=10000"];
    let stored = stored.map(|text| format!("seed=0 {text}").parse::<Trial>().unwrap().key());
    let keys = |source: &Source| trials(source).iter().map(Trial::key).collect::<Vec<_>>();
    assert_eq!(keys(&source(text, "").with_earlier_defaults()), stored);
    assert!(
        keys(&source(text, "")).iter().zip(stored).map(|(&now, then)| now == then).eq([false, true, false])
    );
    for unchanged in ["model=gaussian", "optimizer=adamw weight_decay=0.1", "optimizer=adam d=1e4"] {
        assert_eq!(source("", unchanged).with_earlier_defaults(), source("", unchanged));
    }
}

#[test]
fn a_combination_that_means_nothing_is_refused_with_its_cause() {
    for (arguments, cause) in [
        ("d=1e7", "needs the `model` `gaussian` or `spiked`"),
        ("d=1e6 model=gaussian optimizer=sgd,adam", "needs the default `optimizer`"),
        ("d=100,1e9 model=gaussian simulation=direct", "needs the `simulation` `auto`"),
        ("d=1e9 model=gaussian informative=5", "needs one `variance` for all features"),
        ("d=1e9 model=gaussian width=50000", "needs a smaller `width` or `batch`"),
        ("d=1e9 model=gaussian reassign=0,0.5", "needs the default `reassign`"),
        ("d=1e9 model=gaussian mean={spread=[0,1]} variance=1", "not a `spread`"),
        ("d=1e12 trainer=spectral", "at most 4,096"),
        ("simulation=reduced model=gaussian", "needs a `d` of at least 2029"),
        ("latent_law=sign,gaussian target={signs=69}", "unless the latents are signs"),
        ("model=spiked target={random=1}", "unless the latents are signs"),
        ("model=spiked latent_law={levels=3}", "has no `latent_law`"),
        ("model=spiked reassign=0.1", "has no `reassign`"),
        ("model=spiked latents=1 target=s2^2", "uses s2"),
        ("latent_law=gaussian loss=hinge", "labels of ±1"),
        ("latent_law={levels=3} metric=error", "no label of 0"),
        ("latent_law={levels=3} target=s1^3-1.5*s1 normalise=true", "not constant"),
        ("target=s1^2 normalise=true", "not constant"),
        ("target=s1^0.5", "whole powers from 0 to 16"),
        ("target=s1^9*s1^9 latent_law=gaussian", "a polynomial within the limits"),
    ] {
        let error = Campaign::parse(&source("", arguments)).map(drop).expect_err(arguments).to_string();
        assert!(error.contains(cause), "{arguments}: {error}");
    }
}
