//! `[command]` and `[params]`.

use latentsweep_common::{Campaign, CampaignError, DatasetId, Key, Source, Trial};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const COMMAND: &str = "trainer = 'command'\nseeds = 1\ncommand.run = ['python', 'train.py']\n";

fn parse_with(files: &[u8], text: &str, overrides: &[&str]) -> Result<Campaign, CampaignError> {
    let overrides = overrides.iter().map(|&setting| setting.to_owned()).collect();
    let mut source =
        Source { default_name: Some("test".into()), text: text.into(), overrides, ..Source::default() };
    Campaign::parse(&source).or_else(|error| {
        let wanted = error.wanted_files().iter();
        source.datasets = wanted.map(|wanted| (wanted.name.clone(), DatasetId::of_archive(files))).collect();
        Campaign::parse(&source)
    })
}

fn trials(text: &str, overrides: &[&str]) -> Vec<Trial> {
    let campaign = parse_with(b"files", text, overrides).expect("it is valid");
    campaign.sweeps().iter().flat_map(|sweep| sweep.trials()).collect()
}

/// Each trial's params, as its program gets them.
fn params(text: &str, overrides: &[&str]) -> Vec<String> {
    let spelt = |trial: Trial| {
        let params: Vec<_> =
            trial.cell.params.iter().map(|(name, value)| format!("{name}={}", value.json())).collect();
        params.join(" ")
    };
    trials(&format!("{COMMAND}{text}"), overrides).into_iter().map(spelt).collect()
}

fn key(files: &[u8], text: &str) -> Key {
    let campaign = parse_with(files, &format!("{COMMAND}{text}"), &[]).expect("it is valid");
    campaign.sweeps()[0].trials().next().expect("it has a trial").key()
}

#[test]
fn params_keep_their_type_and_letter_case() {
    assert_eq!(
        params("params.x = [1, 1.0, '1', true, 'true', -2, 1e3, '']", &[]),
        ["x=1", "x=1.0", "x=\"1\"", "x=true", "x=\"true\"", "x=-2", "x=1000.0", "x=\"\""]
    );
    assert_eq!(
        params("[params]\nD = 1\nd = 2\nlr-max = '0.1/d'", &["D=3", "d='4'"]),
        [r#"D=3 d="4" lr-max="0.1/d""#]
    );
}

#[test]
fn lists_tables_and_nothing_are_values_too() {
    for (text, expected) in [
        ("x = [[64], [64, 32], []]", "x=[64] x=[64,32] x=[]"),
        ("x = { value = [1, 'a b', 2.0] }", r#"x=[1,"a\u0020b",2.0]"#),
        ("x = [{ json = 'null' }, { value = 3 }, { json = '3' }]", "x=null x=3"),
        (
            "x.lr = [0.1, 0.2]\nx.betas = { value = [0.9, 1] }",
            r#"x={"lr":0.1,"betas":[0.9,1]} x={"lr":0.2,"betas":[0.9,1]}"#,
        ),
    ] {
        assert_eq!(params(&format!("[params]\n{text}"), &[]).join(" "), expected);
        for trial in trials(&format!("{COMMAND}[params]\n{text}"), &[]) {
            assert_eq!(trial.to_string().parse(), Ok(trial));
        }
    }
}

#[test]
fn a_param_may_have_any_name_but_seed_and_then_gets_a_column_of_its_own() {
    let text = format!(
        "{COMMAND}threshold = 0.5\n[params]\nn = 1\nloss = 'l1'\nthreshold = 7\nname = 'a'\nseeds = 9"
    );
    let campaign = parse_with(b"", &text, &["n=2", "name=other"]).unwrap();
    let cell = campaign.sweeps()[0].cell(0);
    let shown = campaign
        .columns()
        .iter()
        .map(|column| format!("{}={}", column.name(), column.shown(&cell).unwrap().label()));
    assert_eq!(
        shown.collect::<Vec<_>>().join(" "),
        "trainer=command threshold=0.5 n_=2 loss_=l1 threshold_=7 name=a seeds=9"
    );
    assert_eq!((campaign.name(), campaign.trial_count()), ("other", 1));
    let slip = parse_with(b"", &format!("{COMMAND}[params]\nthreshold = 0.5"), &[]).unwrap();
    assert!(slip.warnings().unwrap().contains("move it above [params]"));
}

#[test]
fn on_the_command_line_a_param_keeps_the_type_that_its_file_declares() {
    for (declared, setting, expected) in [
        ("true", "x=no,Yes", Ok("x=false x=true")),
        ("'a'", "x=007", Ok(r#"x="007""#)),
        ("['a', 'b']", "x=3.10,3.1,true,1_0,007", Ok(r#"x="3.10" x="3.1" x="true" x="1_0" x="007""#)),
        ("0.5", "x=1,-2,1e-3", Ok("x=1.0 x=-2.0 x=0.001")),
        ("{ from = 1, to = 4, factor = 2 }", "x=[1e3, 0.5, None]", Ok("x=1000 x=0.5 x=null")),
        ("3", "x='many'", Ok(r#"x="many""#)),
        ("[1, 'a']", "x=2,b", Ok(r#"x=2 x="b""#)),
        ("true", "x=maybe", Err("as true or false")),
        ("0.5", "x=O.1", Err("as a number")),
    ] {
        let text = format!("params.x = {declared}");
        let typed = Source { text: text.clone(), ..Source::default() }.typed(&[setting.into()]);
        match (typed, expected) {
            (Ok(typed), Ok(expected)) => assert_eq!(params(&text, &[&typed[0]]).join(" "), expected),
            (Err(error), Err(cause)) => assert!(error.contains(cause), "{error}"),
            other => panic!("{setting}: {other:?}"),
        }
    }
}

#[test]
fn params_take_ranges_zip_and_exclude() {
    assert_eq!(params("params.x = { from = -1, to = 1, step = 1 }", &[]), ["x=-1", "x=0", "x=1"]);
    assert_eq!(params("params.x = { from = -0.5, to = 0, step = 0.5 }", &[]), ["x=-0.5", "x=0.0"]);
    assert_eq!(params("params.x = { from = 10, to = 30, factor = 1.5 }", &[]), ["x=10", "x=15", "x=23"]);
    let grid = "zip = ['a', 'B']\nexclude = [{ B = 'y' }]\n[params]\na = [1, 2, 3]\nB = ['x', 'y', 'z']";
    assert_eq!(params(grid, &[]), [r#"B="x" a=1"#, r#"B="z" a=3"#]);
}

#[test]
fn an_override_reaches_each_place_that_has_its_name() {
    let text = "seeds = 1\n[[sweep]]\nd = 60\n[[sweep]]\ntrainer = 'command'\ncommand.run = 'a'\nparams.d = 70\n\
                [[sweep]]\ntrainer = 'command'\ncommand.run = 'b'";
    let campaign = parse_with(b"", text, &["d=90"]).unwrap();
    let columns: Vec<_> = campaign.columns().iter().map(|column| column.name()).collect();
    assert_eq!(columns, ["model", "d", "delta", "trainer", "command"]);
    let d = |sweep: &latentsweep_common::Sweep| {
        campaign.columns()[1].shown(&sweep.cell(0)).map(|d| d.to_string())
    };
    assert_eq!(
        campaign.sweeps().iter().map(d).collect::<Vec<_>>(),
        [Some("90".into()), Some("90".into()), None]
    );
}

#[test]
fn a_key_holds_what_decides_the_outcome_and_nothing_else() {
    let plain = key(b"a", "params.x = 1");
    assert_eq!(plain.to_string(), "3750fc953e98702569922905a1417f53af4fa6872f66961c2850e672effbb293");
    assert_eq!(
        key(b"a", "params.x = 1\nmax_samples = 5\ncommand.threads = 4\ncommand.timeout = '1h'"),
        plain
    );
    for other in [
        "params.x = 1.0",
        "params.X = 1",
        "params.x = '1'",
        "params.x = 1\nthreshold = 0.05",
        "params.x = 1\nresolution = 0.1",
    ] {
        assert_ne!(key(b"a", other), plain, "{other}");
    }
    assert_ne!(key(b"b", "params.x = 1"), plain);
    assert_eq!(key(b"a", "command.version = 'net-2'"), key(b"b", "command.version = 'net-2'"));
}

#[test]
fn mistakes_are_named() {
    for (text, cause) in [
        ("[params]\nseed = 3", "move it above [params]"),
        ("params.'a b' = 1", "must start with a letter"),
        ("params.x = inf", "finite number"),
        ("params.x = { json = '[1' }", "is not JSON"),
        ("params.x = { a = { from = 1, to = 2000, step = 1 } }", "at most 1,000 tables"),
        ("params.x = { form = 1, to = 3, step = 1 }", "did you mean `from`"),
        ("params.x = { from = -1, to = -8, factor = 2 }", "or below it"),
        ("d = 5", "declare it under [params]"),
        ("command.threshold = 0.1", "move it above [command]"),
        ("command.version = 'v2'", "must name the program"),
        ("command.memory = 4", "such as \"4 GB\""),
        ("command.timeout = 'soon'", "such as 90s"),
        ("precision = 0.1", "without a `threshold`"),
        (&format!("params.x = '{}'", "a".repeat(4001)), "at most 4,000 bytes"),
        (
            &(0..20).map(|index| format!("params.x{index} = '{}'\n", "a".repeat(4000))).collect::<String>(),
            "50,000 bytes",
        ),
        (&(0..101).map(|index| format!("params.x{index} = 1\n")).collect::<String>(), "at most 100 params"),
    ] {
        let error = parse_with(b"", &format!("{COMMAND}{text}"), &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    for (text, cause) in [
        ("trainer = 'command'", "needs a [command] table"),
        ("trainer = 'command'\ncommand.run = 'python train.py'", "no shell reads it"),
        ("params.x = 1", "set `trainer` to `command`"),
    ] {
        let error = parse_with(b"", text, &[]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_trial_survives_as_text(text in any::<String>(), whole in any::<i64>(), real in proptest::num::f64::NORMAL) {
        let quoted: String = text.chars().map(|c| format!("\\U{:08x}", u32::from(c))).collect();
        let file = format!("{COMMAND}command.files = [\"{quoted}\"]\n[params]\na = \"{quoted}\"\nb = {whole}\nc = {real:?}");
        let trial = trials(&file, &[]).remove(0);
        prop_assert_eq!(trial.cell.params["a"].label(), text);
        prop_assert_eq!(trial.to_string().parse(), Ok(trial));
    }
}
