//! Trials as text, and their keys.

use latentsweep_common::{Cell, Key, Model, Target, Trial};

fn key(text: &str) -> Key {
    text.parse::<Trial>().expect("a valid trial").key()
}

/// Each is the output of `sha256sum` on the text that docs/reference/campaigns.md defines.
#[test]
fn keys_never_change() {
    for (text, golden) in [
        ("seed=0", "cbce4a49a893fe0c2c7cb1df788218574c53ecbdce6fcd7b165e52e6962bb105"),
        (
            "seed=7 model=gaussian d=90 delta=0.3 lr=1e6",
            "0a62b04a85f9ad0400ce985c0fc8d1630c4102aabc3f35e8f0fb99d475ee972f",
        ),
        ("seed=0 target=majority", "268bc7115116bf4451e098efae88655be6edf47f6d83d5150b23c957c3d95b18"),
        (
            "seed=0 trainer=spectral v_sum=48",
            "41d8654781ec462ae2de93a72b52f68d9fc5e0e3298edf5be6ffdc8ddee8c7f1",
        ),
        (
            "seed=0 model=uniform variance={spread=[1,2]} activation={hermite=5}",
            "656662a06cf95d0cb8b3e116c2ffd1eaa73c466c47c16cc89991686596206d50",
        ),
        ("seed=0 target={random=7}", "cab930a67111c3a25605d165e68537d342df2a6a53b928a1df79906a5af910b7"),
    ] {
        assert_eq!(key(text).to_string(), golden, "{text}");
    }
}

#[test]
fn defaults_never_change() {
    let spelt_out = "seed=0 model=bsc d=300 delta=0.2 latents=3 target=parity trainer=sgd width=1000 \
        activation=relu lr=0.001 batch=64 threshold=0.05 test_size=8192 resolution=0.01 max_samples=1e7";
    assert_eq!(spelt_out.parse(), Ok(Trial::default()));
}

#[test]
fn the_same_computation_has_one_key() {
    assert_eq!(key("seed=0 max_samples=5"), key("seed=0"));
    assert_eq!(key("seed=0 latents=1 target=majority"), key("seed=0 latents=1"));
    let negative_zero = Trial { cell: Cell { delta: -0.0, ..Cell::default() }, seed: 0 };
    assert_eq!(negative_zero.key(), key("seed=0 delta=0"));
}

#[test]
fn equal_values_have_one_key() {
    for (one, other) in [
        ("target=s1*s2*s3", ""),
        ("target=3*s3*s2*s1 normalise=true", ""),
        ("target={signs=69}", ""),
        ("target=(s1+s2+s3-s1*s2*s3)/2", "target=majority"),
        ("target={table=[1,1,1,-1,1,-1,-1,-1]}", "target=majority"),
        ("target=s1+s1*s2+s1*s2*s3", "target=staircase"),
        ("v_sum=108", ""),
        ("v_sum=48", "delta=0.3"),
        ("informative=100 sizes={per_cluster=[7,7,7]}", ""),
        ("sizes={per_cluster=[0.1,0.2,0.3]}", "sizes={per_cluster=[2,4,6]}"),
        ("mean={per_cluster=[0.5,0.5,0.5]}", "mean={spread=[0.5,0.5]}"),
        ("activation={poly=[0,1,1,0]}", "activation={poly=[-0,1.0,1]}"),
        ("trainer=layerwise init=constant activation=relu gamma1=auto", "trainer=layerwise init=constant"),
    ] {
        assert_eq!(key(&format!("seed=0 {one}")), key(format!("seed=0 {other}").trim()), "{one}");
    }
    assert_ne!(key("seed=0 target=staircase normalise=true"), key("seed=0 target=staircase"));
}

#[test]
fn the_longest_values_fit_together() {
    let list = |count| vec!["1.2345678901234567e-300"; count].join(",");
    let signs = "c5".repeat(8192);
    let text = format!(
        "seed=0 latents=16 model=uniform target={{signs={signs}}} mean={{per_cluster=[{0}]}} \
        variance={{per_cluster=[{0}]}} activation={{poly=[{1}]}} lr=1e308 threshold=5e-324",
        list(16),
        list(17),
    );
    let trial: Trial = text.parse().unwrap();
    assert_eq!(trial.to_string().parse(), Ok(trial));
}

#[test]
fn everything_else_changes_the_key() {
    let changes = "model=gaussian d=4 delta=0.5 latents=4 target=majority width=4 lr=0.5 batch=4 \
        threshold=0.5 test_size=4 resolution=0.5 v_sum=3 mean=0.5 mean={spread=[0,1]} informative=4 \
        sizes={per_cluster=[1,2,3]} target=staircase target=s1 target={random=1} init=constant activation=tanh \
        activation={hermite=4} activation={poly=[0,4]} trainer=layerwise trainer=spectral";
    let mut keys: Vec<_> = changes.split(' ').map(|change| key(&format!("seed=0 {change}"))).collect();
    keys.extend([key("seed=0"), key("seed=4")]);
    assert_eq!(keys.iter().collect::<std::collections::HashSet<_>>().len(), keys.len());
}

#[test]
fn a_key_is_exactly_32_bytes() {
    assert_eq!(Key::try_from(&[7; 32][..]).ok(), Some(Key([7; 32])));
    assert!(Key::try_from(&[7; 31][..]).is_err());
}

#[test]
fn text_holds_the_seed_and_what_is_not_default() {
    let cell = Cell { model: Model::Gaussian, lr: 1e-5, max_samples: 640, ..Cell::default() };
    assert_eq!(Trial { cell, seed: 3 }.to_string(), "seed=3 model=gaussian lr=0.00001 max_samples=640");
}

#[test]
fn text_that_cannot_be_run_is_refused() {
    for (text, reason) in [
        ("", "expected name=value"),
        ("d=90", "`seed` is missing"),
        ("seed=0 dropout=0.9", "no parameter `dropout`"),
        ("seed=0 d=90 d=91", "twice"),
        ("seed=9223372036854775808", "`seed` must be"),
        ("seed=0 d=2", "at least `latents`"),
        ("seed=0 d=1000000 width=1000", "`d` × `width`"),
        ("seed=0 d=90.000000000000000000000000000001", "whole number"),
        ("seed=0 trainer=spectral lr=0.1", "`lr` does not apply to `spectral`"),
        ("seed=0 delta=0.1 v_sum=3", "only one of"),
        ("seed=0 target=s4", "uses s4"),
        ("seed=0 activation={poly=[1,x]}", "holds `x`"),
        ("seed=0 lr=inf", "finite"),
        ("seed=0 delta=1e-999", "from 0 to 1"),
        (&"x".repeat(70_000), "longer than"),
    ] {
        let error = text.parse::<Trial>().unwrap_err().to_string();
        assert!(error.contains(reason), "{text}: {error}");
    }
}

#[test]
fn truth_tables_index_the_negative_bits() {
    assert_eq!(Target::Parity.truth_table(2), [1.0, -1.0, -1.0, 1.0]);
    assert_eq!(Target::Majority.truth_table(2), [1.0, 1.0, 1.0, -1.0]);
    assert_eq!(Target::Majority.truth_table(3), [1.0, 1.0, 1.0, -1.0, 1.0, -1.0, -1.0, -1.0]);
}
