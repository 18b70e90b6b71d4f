//! What a user is told about bad input.

use latentsweep_common::{Campaign, MAX_FILE_BYTES, Source};

use crate::{parse, report};

#[test]
fn a_report_points_at_the_line_and_the_argument() {
    let expected = "\
error: unknown key `widht`
 --> test.toml:2:1
  |
2 | widht = 3
  | ^^^^^
  |
  = help: did you mean `width`?

error: `delta` must be a number from 0 to 1, not `1.5`
--> command line:1:11
 |
 | delta=0.1,1.5
 |           ^^^";
    assert_eq!(report("d = 8\nwidht = 3", &["delta=0.1,1.5"]), expected);
    assert!(parse("widht = 3", &[]).unwrap_err().styled().contains("\u{1b}["));
}

#[test]
fn all_mistakes_come_at_once() {
    let lines = [
        "learning_rate = 3",
        "delta = [0.1, 1.5]",
        "d = [2, 90, 150]",
        "zip = ['d', 'delta']",
        "lr = nan",
        "batch = []",
        "threshold = { from = 0.1, to = 0.2, step = 0 }",
    ];
    let report = report(&format!("{}\n[[sweep]]\n[[sweep]]", lines.join("\n")), &[]);
    assert_eq!(report.matches("error:").count(), lines.len(), "{report}");
    for line in 1..=lines.len() {
        assert!(report.contains(&format!("--> test.toml:{line}:")), "{report}");
    }
}

#[test]
fn a_syntax_error_hides_no_other_line_and_causes_no_echo() {
    let report = report("model = bsc\nwidht = 2\ndelta = 0,2", &[]);
    assert_eq!(report.matches("error:").count(), 3, "{report}");
}

#[test]
fn each_mistake_in_a_file_says_what_would_be_right() {
    for (text, advice) in [
        ("model = 'gausian'", "did you mean `gaussian`?"),
        ("learning_rate = 1", "did you mean `lr`?"),
        ("[[sweeps]]", "did you mean `sweep`?"),
        ("δ = 0.2", "write `delta`"),
        ("model = “bsc”", "straight quotes"),
        ("d = 8.5", "whole number"),
        ("d = '1,200'", "1_000"),
        ("d = true", "not `true`"),
        ("d = [[8, 9]]", "not a list"),
        ("d = 8\nD = 9", "given twice"),
        ("seeds = [3, 7]", "write seed = [3, 7]"),
        ("seeds = 2\nseed = 1", "not both"),
        ("priority = 0", "from 1 to 1,000"),
        ("[[sweep]]\npriority = 2", "whole campaign"),
        ("sweep = []", "add a [[sweep]]"),
        ("[[sweep]]\nname = 'a'\n[[sweep]]\nname = 'a'", "two sweeps are named `a`"),
        ("name = \"a\\u001b[2J\"", "no control characters"),
        ("d = { from = 8, to = 9 }", "either `step` or `factor`"),
        ("d = { from = 8, to = 9, step = 1, factor = 2 }", "either `step` or `factor`"),
        ("d = { from = 8, to = 9, stpe = 1 }", "did you mean `step`?"),
        ("d = { from = 8, to = 9, step = 0.5 }", "whole number"),
        ("d = { from = 9, to = 8, step = 1 }", "swap `from` and `to`"),
        ("d = { from = 8, to = 9, factor = 1 }", "above 1"),
        ("delta = { from = 0, to = 1, factor = 2 }", "start or end at 0"),
        ("lr = { from = 1, to = 1.00000000000000001, step = 1e-18 }", "too many digits"),
        ("zip = ['d']", "at least two"),
        ("d = [8, 9]\nzip = ['d', 'lr']", "list values for `lr`"),
        ("exclude = [{ seed = 1 }]", "not part of a cell"),
        ("exclude = [{}]", "at least one key"),
        ("exclude = [{ d = 300 }]", "drops every cell"),
        ("d = [2, 8]\nlatents = [8, 2]\nzip = ['d', 'latents']", "d = 2 and latents = 8"),
        ("d = 1e6\nwidth = 1000", "at most 268,435,456"),
    ] {
        let report = report(text, &[]);
        assert!(report.contains(advice) && report.contains("test.toml:"), "{report}");
        assert!(!report.contains('\u{1b}'), "{report:?}");
    }
}

#[test]
fn each_mistake_in_an_argument_says_what_would_be_right() {
    let zipped = "d = [8, 9]\nlr = [1, 2]\nzip = ['d', 'lr']";
    for (arguments, advice) in [
        (&["d"][..], "expected key=value"),
        (&["width="], "needs at least one value"),
        (&["width=1,024"], "a comma starts another value"),
        (&["width=[1,2"], "expected a comma or `]`"),
        (&["width=1", "width=2"], "given twice"),
        (&["width=from=1", "width=to=2", "width=step=1"], "unless it is quoted"),
        (&["name=a,b"], "one value"),
        (&["d=8"], "zip=[]"),
    ] {
        let report = report(zipped, arguments);
        assert!(report.contains(advice) && report.contains("command line"), "{report}");
    }
}

#[test]
fn a_campaign_needs_a_name() {
    assert!(Campaign::parse(&Source::default()).unwrap_err().to_string().contains("name=NAME"));
}

#[test]
fn huge_input_gets_a_short_refusal() {
    let wide = |key| format!("{key} = {{ from = 1, to = 65536, step = 1 }}\n");
    let many_rules =
        format!("seeds = 1\n{}batch = [1, 2]\n{}", wide("lr"), "[[exclude]]\nbatch = 1\n".repeat(999));
    for (text, advice) in [
        ("seeds = 5_000_001\nd = [8, 9]".to_owned(), "at least 10,000,002 trials"),
        (["d", "width", "batch", "lr", "threshold"].map(wide).concat(), "at most 10,000,000 trials"),
        ("delta = { from = 0, to = 1, step = 1e-18 }".to_owned(), "more values than"),
        ("d = { from = 3, to = 1e6, factor = 1.000000001 }".to_owned(), "100,000 steps"),
        ("[[sweep]]\n".repeat(10_001), "10,000 sweeps"),
        (many_rules, "take too long"),
        (format!("d = [{}]", "0, ".repeat(10_000)), "There are more"),
        (format!("d = {}", "[".repeat(10_000)), "recursion"),
        (" ".repeat(MAX_FILE_BYTES + 1), "1 MiB"),
    ] {
        let report = report(&text, &[]);
        assert!(report.contains(advice) && report.len() < 30_000, "{report}");
    }
    assert!(report("", &[&format!("d={}", "[".repeat(10_000))]).contains("nest"));
    assert!(report("", &[&" ".repeat(MAX_FILE_BYTES)]).contains("1 MiB"));
}
