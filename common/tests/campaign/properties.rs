//! What holds for any input, on seeded random samples of it.

use latentsweep_common::{Cell, Trial};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::{campaign, each, parse};

const KEYS: &[&str] = &["d", "delta", "lr", "model", "seed", "seeds", "name", "zip", "exclude", "sweep", "δ"];
const NUMBERS: &[&str] = &[
    "0",
    "1",
    "3",
    "-1",
    "0.5",
    "1.5",
    "-0.0",
    "1e6",
    "1e18",
    "1e28",
    "1e-28",
    "7e-29",
    "1e400",
    "nan",
    "0x10",
    "1e-128",
    "9223372036854775807",
    "79228162514264337593543950335",
    "0.9999999999999999999999999999",
];
const PUNCTUATION: &[&str] = &[
    "=",
    "=",
    ",",
    ".",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "\"\"\"",
    "\\",
    "#",
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "\u{1b}",
    "\u{feff}",
    "\u{202e}",
    "😀",
    "[[sweep]]\n",
    "1979-05-27",
];

const TARGET_TOKENS: &[&str] = &[
    "s1", "s2", "s3", "s17", "s", "0", "0.5", "1e308", "1e-320", "e", "+", "-", "−", "*", "*", "/", "(", ")",
    " ", "{", "é",
];
const FORMS: &[&str] = &[
    "sizes={per_cluster",
    "mean={per_cluster",
    "mean={spread",
    "variance={spread",
    "target={table",
    "target={signs",
    "target={random",
    "activation={poly",
    "activation={hermite",
];

/// An expression on three bits, with its values worked out directly.
fn expression() -> impl Strategy<Value = (String, Vec<f64>)> {
    let bit = (0..3).prop_map(|bit| {
        (format!("s{}", bit + 1), (0..8).map(|input| f64::from(1 - 2 * (input >> bit & 1))).collect())
    });
    let number = select(&[-2.0, 0.0, 0.5, 3.0][..]).prop_map(|number| (format!("{number}"), vec![number; 8]));
    prop_oneof![3 => bit, 1 => number].prop_recursive(3, 12, 2, |inner| {
        (inner.clone(), select(&['+', '-', '*'][..]), inner).prop_map(|((left, a), operator, (right, b))| {
            let apply = |(a, b): (&f64, &f64)| match operator {
                '+' => a + b,
                '-' => a - b,
                _ => a * b,
            };
            (format!("({left} {operator} {right})"), a.iter().zip(&b).map(apply).collect())
        })
    })
}

fn token_soup() -> impl Strategy<Value = String> {
    let token = prop_oneof![1 => select(KEYS), 1 => select(NUMBERS), 3 => select(PUNCTUATION)];
    vec(token, 0..16).prop_map(|tokens| tokens.concat())
}

fn range() -> impl Strategy<Value = String> {
    let number = || select(NUMBERS);
    (select(&["d", "delta", "lr", "seed"][..]), number(), number(), select(&["step", "factor"][..]), number())
        .prop_map(|(key, from, to, kind, stride)| format!("{key}={{from={from},to={to},{kind}={stride}}}"))
}

/// A campaign is either refused in printable words, or holds trials that a worker accepts.
fn check(text: &str, overrides: &[&str]) {
    match parse(text, overrides) {
        Ok(campaign) => {
            for sweep in campaign.sweeps() {
                for (_, cell) in sweep.cells().take(20) {
                    let trial = Trial { cell, seed: sweep.seed(sweep.seed_count() - 1) };
                    assert_eq!(trial.to_string().parse(), Ok(trial));
                }
            }
        }
        Err(error) => {
            let report = error.to_string();
            assert!(report.starts_with("error: "), "{report:?}");
            assert!(!report.contains(|c: char| c.is_control() && c != '\n'), "{report:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_or_refused(key in select(KEYS), soup in token_soup()) {
        for text in [format!("{key}={soup}"), soup] {
            check(&text, &[]);
            check("", &[&text]);
            if let Ok(trial) = format!("seed=0 {text}").parse::<Trial>() {
                prop_assert_eq!(trial.to_string().parse(), Ok(trial));
            }
        }
    }

    #[test]
    fn any_range_is_read_or_refused_alike_in_both_places(range in range()) {
        check(&range, &[]);
        let count = |text, overrides| parse(text, overrides).ok().map(|campaign| campaign.trial_count());
        let arguments = [range.as_str()];
        prop_assert!(range.contains("0x") || count(&range, &[]) == count("", &arguments));
    }

    #[test]
    fn any_target_is_read_or_refused(tokens in vec(select(TARGET_TOKENS), 0..8)) {
        check("", &[&format!("target={}", tokens.concat())]);
    }

    #[test]
    fn any_table_is_read_or_refused(form in select(FORMS), numbers in vec(select(NUMBERS), 0..5)) {
        let setting = format!("{form}=[{}]}}", numbers.join(","));
        check(&setting, &[]);
        check("model = 'gaussian'", &[&setting]);
    }

    #[test]
    fn an_expression_keeps_its_values_when_multiplied_out((text, values) in expression()) {
        let argument = format!("target={text}");
        check("", &[&argument]);
        prop_assert_eq!(each(&campaign("", &[&argument]), |cell| cell.labels()), [values]);
    }

    #[test]
    fn accepted_clusters_are_never_empty(sizes in [1..9_u32, 1..9, 1..9], d in 3..40_usize, informative in 1..4_usize) {
        let text = format!("sizes = {{ per_cluster = {sizes:?} }}\nd = {d}\ninformative = {informative}");
        let share = d * *sizes.iter().min().unwrap() as usize / sizes.iter().sum::<u32>() as usize;
        prop_assert_eq!(parse(&text, &[]).is_ok(), share >= informative);
        if share >= informative {
            let runs = each(&campaign(&text, &[]), |cell| cell.feature_runs()).remove(0);
            prop_assert!(runs.iter().flat_map(|run| run.features.clone()).eq(0..d));
            let signal = runs.iter().filter(|run| run.mean != 0.0).map(|run| (run.cluster, run.features.len()));
            prop_assert!(signal.eq((0..3).map(|cluster| (cluster, informative))));
        }
    }

    #[test]
    fn a_trial_survives_its_text(
        seed in 0..=i64::MAX as u64,
        delta in 0.0..=1.0,
        lr in prop::num::f64::POSITIVE | prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL,
        max_samples in 1..=1_000_000_000_000_000_u64,
    ) {
        let trial = Trial { cell: Cell { delta, lr, max_samples, ..Cell::default() }, seed };
        prop_assert_eq!(trial.to_string().parse(), Ok(trial));
    }

    #[test]
    fn a_range_equals_its_values_typed_out(from in 1..9999_u32, step in 1..999_u32, scale in 0..25) {
        let range = format!("lr={{from={from}e-{scale},to={}e-{scale},step={step}e-{scale}}}", from + 9 * step);
        let typed: Vec<_> = (0..10).map(|index| format!("{}e-{scale}", from + index * step)).collect();
        let rates = |argument: &str| each(&campaign("", &[argument]), |cell| cell.lr);
        prop_assert_eq!(rates(&range), rates(&format!("lr={}", typed.join(","))));
    }

    #[test]
    fn exclude_is_a_filter(
        rules in vec((subsequence(vec![0, 1, 2], 1..=3), [4..8_usize, 4..8, 4..8]), 0..4),
        zip in select(&["zip=[]", "zip=d,batch", "zip=width,batch"][..]),
    ) {
        let grid = "d = [6, 4, 6]\nwidth = { from = 6, to = 4, step = -1 }\nbatch = [4, 5, 5]\nlr = [1, 2]";
        let tables = rules.iter().map(|(keys, values)| {
            let terms = keys.iter().map(|&key| format!("{}={},", ["d", "width", "batch"][key], values[key]));
            format!("{{{}}},", terms.collect::<String>())
        });
        let exclude = format!("exclude=[{}]", tables.collect::<String>());

        let mut expected = each(&campaign(grid, &[zip]), |cell| cell);
        expected.retain(|cell| {
            let actual = [cell.d, cell.width, cell.batch];
            !rules.iter().any(|(keys, values)| keys.iter().all(|&key| values[key] == actual[key]))
        });
        match parse(grid, &[zip, &exclude]) {
            Ok(campaign) => {
                let sweep = &campaign.sweeps()[0];
                prop_assert_eq!(sweep.cell_count(), expected.len() as u64);
                prop_assert!(sweep.cells().all(|(position, cell)| sweep.cell(position) == cell));
                prop_assert_eq!(each(&campaign, |cell| cell), expected);
            }
            Err(error) => prop_assert!(expected.is_empty(), "{}", error),
        }
    }
}
