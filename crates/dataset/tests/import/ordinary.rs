//! Tables that are not counts, imported with only their label.

use latentsweep_common::LabelledRows;
use latentsweep_dataset::{Dataset, Imported, import};

use crate::support::*;

fn imported(file: impl AsRef<[u8]>, settings: &str) -> Result<Imported, String> {
    let (folder, settings) = (table(file), Vec::from_iter(settings.split(' ').map(str::to_owned)));
    import(&folder.path("table"), &settings, &mut |_| {}).map_err(|error| error.to_string())
}

#[track_caller]
fn dataset(file: impl AsRef<[u8]>, settings: &str) -> Dataset {
    imported(file, settings).expect("the import succeeds").dataset
}

/// As `name:value` for each non-zero feature.
fn row(dataset: &Dataset, row: usize) -> String {
    let (features, values) = dataset.row(row);
    let entry = |(&feature, value)| format!("{}:{value}", dataset.feature_names()[feature as usize]);
    features.iter().zip(values).map(entry).collect::<Vec<_>>().join(", ")
}

/// Twelve rows of a number with a gap, some text and a label. `tests/fixtures/generate.py` has the same.
fn stones(spell: impl Fn([&str; 3]) -> String) -> String {
    lines(|row| {
        let mass = if row == 3 { "?".to_owned() } else { format!("{}.5", counts(row, 0)) };
        spell([&mass, ["dark red", "grey", "grey"][row % 3], ["p", "q"][row % 2]])
    })
}

fn stones_as_csv() -> String {
    "mass,colour,kind\n".to_owned() + &stones(|fields| fields.join(","))
}

#[test]
fn numbers_gaps_and_text_all_become_features() {
    let Imported { dataset, summary, preparation, .. } = imported(stones_as_csv(), "label=kind").unwrap();
    assert_eq!(dataset.feature_names(), ["mass", "mass is missing", "colour=dark red", "colour=grey"]);
    assert_eq!(row(&dataset, 1), "mass:4.5, colour=grey:1");
    assert_eq!(row(&dataset, 3), "mass:NaN, mass is missing:1, colour=dark red:1");
    assert_eq!(
        summary.to_string().lines().collect::<Vec<_>>(),
        [
            "numbers, which each trial standardises by its own training rows: `mass`",
            "text, with a feature for each value: `colour`",
            "gaps, which are filled and flagged: `mass`",
            "read 12 rows and 4 features",
            "kept 12 rows and 4 features",
        ]
    );
    let (id, bytes) = dataset.encode(preparation);
    assert_eq!(Dataset::decode(&bytes, id).unwrap().to_bytes(), bytes);
    // Stored outcomes are keyed by such hashes.
    assert_eq!(id.hash(), "6af7d57285ca3f7d8c03593dfd8dc52cfdb146a739427da7f7bfa98d4ed4e1da");
    assert!(id.to_string().ends_with(".ordinary-variance-standardized-0-1-6-2"), "{id}");
}

#[test]
fn every_form_of_a_table_gives_the_same_dataset() {
    let arff = "% Stones\n@RELATION stones\n\n@attribute 'mass' numeric\n@attribute colour\t{'dark red', grey}\n\
                % The label\n@ATTRIBUTE kind{p,q}\n@data\n";
    let aligned =
        |[mass, colour, kind]: [&str; 3]| format!("{mass:>6}  {:<12} {kind}", format!("{colour:?}"));
    for file in [
        (arff.to_owned() + &stones(|[mass, colour, kind]| format!("{mass}, '{colour}',{kind}"))).into_bytes(),
        ("  mass  colour  kind\n".to_owned() + &stones(aligned)).into_bytes(),
        stones_as_csv().replace(',', ";").replace(".5", ",5 €").replace('?', "").into_bytes(),
        fixture("sheets.xlsx"),
        fixture("indexed.parquet"),
    ] {
        let found = dataset(&file, "label=kind");
        assert_eq!(found.to_bytes(), dataset(stones_as_csv(), "label=kind").to_bytes(), "{found:?}");
    }
}

#[test]
fn two_files_may_be_joined_end_to_end() {
    assert_eq!(dataset(stones_as_csv().repeat(2), "label=kind").examples(), 24);
}

#[test]
fn what_excel_saves_in_the_west_keeps_its_letters_beside_rows_of_utf_8() {
    let text = stones_as_csv().replace("grey", "10 µM");
    let western = encoding_rs::WINDOWS_1252.encode(&text).0;
    let mixed = dataset([text.as_bytes(), &western].concat(), "label=kind");
    assert_eq!(mixed.to_bytes(), dataset(text.repeat(2), "label=kind").to_bytes());
}

#[test]
fn a_word_among_numbers_is_a_gap_with_a_flag_of_its_own() {
    let dataset = dataset(stones_as_csv().replace('?', "<0.1"), "label=kind");
    assert_eq!(row(&dataset, 3), "mass:NaN, mass=<0.1:1, colour=dark red:1");
}

#[test]
fn an_incomplete_row_is_dropped_if_the_recipe_says_so_and_refused_if_nothing_will_fill_it() {
    assert_eq!(dataset(stones_as_csv(), "label=kind drop_incomplete=true").examples(), 11);
    let refusal = imported(stones_as_csv(), "label=kind standardize=false").unwrap_err();
    assert!(refusal.contains("line 5 has `?` in the column `mass`. Fill the gaps"), "{refusal}");
}

#[test]
fn a_table_without_a_header_is_read_by_position_and_never_loses_its_first_row() {
    let numbers = lines(|row| {
        format!("{},{}.5,{}", [70, 3, 52][row % 3] + 90 * row % 700, counts(row, 1), 3 + row % 2)
    });
    assert_eq!(
        (dataset(&numbers, "label=3").examples(), sorted_names(&dataset(&numbers, "label=3"))),
        (12, vec!["2"])
    );
    let words = stones(|fields| fields[1..].join(","));
    assert_eq!(dataset(format!("Stones\n{words}"), "label=2").examples(), 12);
    for label in ["label=kind", "label=p", "label=3"] {
        let refusal = imported(&words, label).unwrap_err();
        assert!(
            refusal.contains("no header, so give `label` as a column's position from 1 to 2"),
            "{refusal}"
        );
    }
    // pandas numbers the columns from 0.
    assert_eq!(dataset(format!("0,1\n{words}"), "label=1").examples(), 12);
    let small = lines(|row| format!("{},{}.5,{}", 2 + row % 3, counts(row, 1), row % 2));
    assert_eq!(dataset(small, "label=3 ignore=2").examples(), 12);
}

#[test]
fn labels_that_differ_in_case_are_one_class_and_a_tiny_class_is_left_out() {
    let file = stones_as_csv() + "1,grey,P\n1,grey,r\n1,grey,?\n";
    let Imported { dataset, summary, .. } = imported(&file, "label=kind").unwrap();
    let classes = Vec::from_iter(dataset.classes().iter().map(|class| (class.name.as_str(), class.examples)));
    assert_eq!(classes, [("p", 7), ("q", 6)]);
    for phrase in ["`P as p`", "dropped 1 row in classes of fewer than 5: `r`", "dropped 1 row with no label"]
    {
        assert!(summary.to_string().contains(phrase), "{summary}");
    }
    assert!(imported(&file, "label=mass").unwrap_err().contains("If `mass` is a measurement"));
}

#[test]
fn an_archive_or_a_sparse_arff_is_refused_with_its_remedy() {
    for file in [&b"PK\x03\x04\0\0"[..], b"@relation r\n@attribute kind real\n@data\n{0 1}"] {
        assert!(imported(file, "label=kind").unwrap_err().contains("save it as CSV"));
    }
}
