//! Trials as text, and their keys.

use latentsweep_common::{Cell, Key, Model, Target, Trial};

fn key(text: &str) -> Key {
    text.parse::<Trial>().expect("a valid trial").key()
}

/// Each is the output of `sha256sum` on the text that docs/campaigns.md defines.
#[test]
fn keys_never_change() {
    for (text, golden) in [
        ("seed=0", "cbce4a49a893fe0c2c7cb1df788218574c53ecbdce6fcd7b165e52e6962bb105"),
        (
            "seed=7 model=gaussian d=90 delta=0.3 lr=1e6",
            "0a62b04a85f9ad0400ce985c0fc8d1630c4102aabc3f35e8f0fb99d475ee972f",
        ),
        ("seed=0 target=majority", "268bc7115116bf4451e098efae88655be6edf47f6d83d5150b23c957c3d95b18"),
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
fn everything_else_changes_the_key() {
    let changes = "model=gaussian d=4 delta=0.5 latents=4 target=majority width=4 lr=0.5 batch=4 \
        threshold=0.5 test_size=4 resolution=0.5";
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
        ("seed=0 momentum=0.9", "no parameter `momentum`"),
        ("seed=0 d=90 d=91", "twice"),
        ("seed=9223372036854775808", "`seed` must be"),
        ("seed=0 d=2", "at least `latents`"),
        ("seed=0 d=1000000 width=1000", "`d` × `width`"),
        ("seed=0 d=90.000000000000000000000000000001", "whole number"),
        ("seed=0 lr=inf", "finite"),
        ("seed=0 delta=1e-999", "from 0 to 1"),
        (&"x".repeat(5000), "longer than"),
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
