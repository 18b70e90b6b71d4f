//! Different ways to write the same campaign.

use crate::{campaign, each};

const PLAIN: &str = "model = \"gaussian\"\nd = [8, 16]\ndelta = 0.1\nmax_samples = 3000000\n";

#[test]
fn equal_values_are_one_value() {
    for argument in [
        "lr=1e-3,0.001,1.0E-3",
        "d=8,8.0,+8,0.8e1,'8'",
        "max_samples=3e6,3_000_000",
        "model=BSC,bsc",
        "delta=0,-0.0",
    ] {
        assert_eq!(campaign("", &[argument]).sweeps()[0].cell_count(), 1, "{argument}");
    }
}

#[test]
fn other_spellings_give_the_same_cells() {
    let expected = each(&campaign(PLAIN, &[]), |cell| cell);
    for text in [
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        PLAIN.replace('\n', "\r"),
        PLAIN.replace(' ', "\u{a0}"),
        PLAIN.to_uppercase(),
        format!("[sweep]\n{PLAIN}"),
        "model = ' Gaussian '\nd = ['8', 0x10]\n'δ' = '.1'\nmax-samples = 3e6".to_owned(),
    ] {
        assert_eq!(each(&campaign(&text, &[]), |cell| cell), expected, "{text}");
    }
    let arguments = ["MODEL=\"gaussian\"", "d = [ 8, 16, ]", "δ=0.1", "max_samples=3e6"];
    assert_eq!(each(&campaign("", &arguments), |cell| cell), expected);
}

#[test]
fn commas_in_quotes_and_brackets_do_not_split() {
    assert_eq!(campaign("", &["name='a, b'"]).name(), "a, b");
    assert_eq!(campaign("", &["name=run[1,2]"]).name(), "run[1,2]");
}
