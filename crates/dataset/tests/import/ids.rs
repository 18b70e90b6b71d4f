//! Which columns join a table to its labels, when ids are numbers and the files have row numbers too.

use latentsweep_common::LabelledRows;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::*;

const RECIPE: &str = "matrix = 'table'\nannotations = 'labels.csv'\nlabel = 'type'\ninclude = 'mass'";
const ROWS: usize = 24;
const CLASSES: [&str; 3] = ["a", "b", "c"];

/// How a program adds row numbers when it saves a table.
#[derive(Clone, Copy, Debug)]
enum Numbering {
    None,
    /// `write.csv` of a data frame whose rows are numbered afresh.
    R,
    /// `write.csv` after the rows were reordered, so that the numbers move with them.
    RAfterShuffle,
    /// `write.table`, whose header is one name short.
    RShortHeader,
    /// `write.csv`, `read.csv` and `write.csv` again.
    RTwice,
    Pandas,
    PandasResetIndex,
    PandasTwice,
}

impl Numbering {
    fn heading(self) -> &'static str {
        match self {
            Self::None | Self::RShortHeader => "",
            Self::R | Self::RAfterShuffle => "\"\",",
            Self::RTwice => "\"\",\"X\",",
            Self::Pandas => ",",
            Self::PandasResetIndex => "index,",
            Self::PandasTwice => ",Unnamed: 0,",
        }
    }

    fn fields(self, position: usize, original: usize) -> String {
        match self {
            Self::None => String::new(),
            Self::R | Self::RShortHeader => format!("\"{}\",", position + 1),
            Self::RAfterShuffle => format!("\"{}\",", original + 1),
            Self::RTwice => format!("\"{}\",{},", position + 1, original + 1),
            Self::Pandas => format!("{position},"),
            Self::PandasResetIndex => format!("{original},"),
            Self::PandasTwice => format!("{position},{original},"),
        }
    }
}

/// A table as saved: the order of its rows, and their numbers.
#[derive(Clone, Debug)]
struct Saving(Vec<usize>, Numbering);

impl Saving {
    fn any() -> impl Strategy<Value = Self> {
        use Numbering::*;
        let ordered: Vec<_> = (0..ROWS).collect();
        let order = prop_oneof![Just(ordered.clone()), Just(ordered).prop_shuffle()];
        let numberings =
            [None, R, RAfterShuffle, RShortHeader, RTwice, Pandas, PandasResetIndex, PandasTwice];
        (order, select(numberings.to_vec())).prop_map(|(order, numbering)| Self(order, numbering))
    }

    fn write(&self, header: &str, row: impl Fn(usize) -> String) -> String {
        let Self(order, numbering) = self;
        let line =
            |(position, &original)| format!("{}{}\n", numbering.fields(position, original), row(original));
        format!("{}{header}\n{}", numbering.heading(), order.iter().enumerate().map(line).collect::<String>())
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 400, ..ProptestConfig::default() })]

    #[test]
    fn shuffling_or_numbering_the_rows_of_either_file_changes_no_label(
        matrix in Saving::any(),
        labels in Saving::any(),
        (prefix, first, step) in select(&[("", 0, 1), ("", 1, 1), ("", 5, 2), ("", 1001, 1), ("c", 1, 1)][..]),
        (ours, theirs) in select(&[("id", "id"), ("sample", "PatientID"), ("subject", "Subject"), ("case", "donor")][..]),
        classes in Just((0..ROWS).map(|row| row % 3).collect::<Vec<_>>()).prop_shuffle(),
    ) {
        let id = |row: usize| format!("{prefix}{}", first + step * row);
        // The one feature says which row this is. `age` shares some of its numbers with the ids.
        let folder = table(matrix.write(&format!("{ours},mass"), |row| format!("{},{row}.5", id(row))));
        let describe = |row| format!("{},{},{}", id(row), 10 + row % 9, CLASSES[classes[row]]);
        folder.write("labels.csv", labels.write(&format!("{theirs},age,type"), describe));

        let dataset = match folder.import(RECIPE) {
            Ok(imported) => imported.dataset,
            // Nothing says that `case` and `donor` are ids, so the recipe may have to.
            Err(error) => {
                prop_assert!(ours == "case" && error.to_string().contains("`matrix_id`"), "{error}");
                folder.dataset(&format!("{RECIPE}\nmatrix_id = 'case'\nannotations_id = 'donor'"))
            }
        };
        prop_assert_eq!((dataset.examples(), sorted_names(&dataset)), (ROWS, vec!["mass"]));
        for (example, &label) in dataset.labels().iter().enumerate() {
            prop_assert_eq!(usize::from(label), classes[dataset.row(example).1[0] as usize]);
        }
    }
}

fn joined(matrix: (&str, fn(usize) -> String), labels: (&str, fn(usize) -> String)) -> Folder {
    let folder = table(format!("{},mass\n{}", matrix.0, lines(|row| format!("{},{row}.5", matrix.1(row)))));
    folder.write(
        "labels.csv",
        format!("{},type\n{}", labels.0, lines(|row| format!("{},{}", labels.1(row), label(row)))),
    );
    folder
}

#[test]
fn two_named_ids_that_disagree_are_refused_until_the_recipe_names_one() {
    let folder =
        joined(("id", |row| row.to_string()), ("patient_id,visit_id", |row| format!("{row},{}", 11 - row)));
    folder.refuses(
        RECIPE,
        "two ways that give different labels, by matching `id` of the matrix to `patient_id`",
    );
    let matched = "matched `id` of the matrix to `visit_id` of the annotations";
    assert_eq!(folder.says(&format!("{RECIPE}\nannotations_id = 'visit_id'"), &[matched]).row(0).1, [1.5]);
}

#[test]
fn row_numbers_never_stand_in_for_ids_that_do_not_match() {
    joined((",id", |row| format!("{row},a{row}")), (",id", |row| format!("{row},b{row}"))).refuses(
        RECIPE,
        "only row numbers match: the matrix's ids look like `a0`, `a1`, and this table's like `b0`",
    );
}

#[test]
fn row_numbers_join_two_files_only_if_the_recipe_says_so() {
    let numbers = ("", (|row| row.to_string()) as fn(usize) -> String);
    let folder = joined(numbers, numbers);
    folder.refuses(RECIPE, "If they number the same rows alike, set `annotations_id = \"\"`");
    assert_eq!(folder.dataset(&format!("{RECIPE}\nannotations_id = ''")).examples(), 11);
}

#[test]
fn numbered_columns_are_examples_even_if_the_genes_are_numbered_too() {
    let across =
        |field: &dyn Fn(usize) -> usize| lines(|cell| field(cell).to_string()).trim_end().replace('\n', ",");
    let rows =
        (0..4).map(|gene| format!("{},{},{}\n", gene + 1, GENES[gene], across(&|cell| counts(cell, gene))));
    let folder = table(format!(",marker,{}\n{}", across(&|cell| 101 + cell), rows.collect::<String>()));
    let labels = lines(|row| format!("{},{},{}", row + 1, 112 - row, label(11 - row)));
    folder.write("labels.csv", format!(",id,type\n{labels}"));
    assert_eq!(folder.dataset(&RECIPE.replace("include = 'mass'", "normalize = true")), expected());
}
