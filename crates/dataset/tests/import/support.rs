//! Twelve cells, written in several formats.

use std::io::Write;
use std::path::{Path, PathBuf};

use latentsweep_dataset::{Dataset, ImportError, Imported, import};

pub(crate) const CELLS: usize = 12;
pub(crate) const GENES: [&str; 4] = ["CD3", "nan", "LYZ", "CD3"];

/// Recipes for the files of [`Folder::new`].
pub(crate) const LABELS: &str = "annotations = 'labels.tsv'\nlabel = 'type'";
pub(crate) const FOLDER: &str = "matrix = '.'\nannotations = 'labels.tsv'\nlabel = 'type'";

pub(crate) fn counts(cell: usize, gene: usize) -> usize {
    (cell + 1) * (gene + 2) % 7
}

pub(crate) fn label(cell: usize) -> &'static str {
    if cell == CELLS - 1 { "NA" } else { ["B", "T"][cell % 2] }
}

pub(crate) fn barcode(cell: usize) -> String {
    let bases = ['A', 'C', 'G', 'T'];
    format!("AAAACCCC{}{}-1", bases[cell / 4], bases[cell % 4])
}

/// A line for each cell.
pub(crate) fn lines(line: impl Fn(usize) -> String) -> String {
    (0..CELLS).map(|cell| line(cell) + "\n").collect()
}

/// A Matrix Market file of `entry`'s words for each cell, gene and count.
pub(crate) fn market(size: &str, entry: impl Fn(usize, usize, usize) -> String) -> String {
    let entries =
        lines(|cell| [3, 1, 0, 2].map(|gene| entry(cell + 1, gene + 1, counts(cell, gene))).join("\n"));
    format!("%%MatrixMarket matrix coordinate real general\n% made by a test\n{size} 48\n{entries}")
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).and_then(|()| encoder.finish()).expect("memory takes any write")
}

pub(crate) fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).expect("a fixture")
}

/// What every format of the twelve cells must give.
pub(crate) fn expected() -> Dataset {
    Folder::new().dataset(FOLDER)
}

pub(crate) fn sorted_names(dataset: &Dataset) -> Vec<&str> {
    let mut names: Vec<_> = dataset.feature_names().iter().map(String::as_str).collect();
    names.sort_unstable();
    names
}

/// A folder with the file `table`.
pub(crate) fn table(text: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("table", text);
    folder
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    /// A 10x folder, with a table of labels as R writes it.
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().expect("a scratch folder"));
        folder.write("matrix.mtx", market("4 12", |cell, gene, count| format!("{gene} {cell} {count}")));
        folder.write("genes.tsv", GENES.join("\n"));
        folder.write("barcodes.tsv", lines(barcode));
        folder.write(
            "labels.tsv",
            "type\tdonor\n".to_owned()
                + &lines(|cell| format!("{}\t{}\t{}", barcode(cell), label(cell), cell / 10)),
        );
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.path(name), content).expect("a writable folder");
        self
    }

    pub(crate) fn import(&self, recipe: &str) -> Result<Imported, ImportError> {
        import(&self.write("cells.toml", recipe).path("cells.toml"), &[], &mut |progress| {
            assert!(progress.done <= progress.total)
        })
    }

    #[track_caller]
    pub(crate) fn dataset(&self, recipe: &str) -> Dataset {
        self.import(recipe).expect("the import succeeds").dataset
    }

    /// Imports, and checks that the summary has each of `phrases`.
    #[track_caller]
    pub(crate) fn says(&self, recipe: &str, phrases: &[&str]) -> Dataset {
        let Imported { dataset, summary, .. } = self.import(recipe).expect("the import succeeds");
        for phrase in phrases {
            assert!(summary.to_string().contains(phrase), "expected {phrase:?} in: {summary}");
        }
        dataset
    }

    #[track_caller]
    pub(crate) fn refuses(&self, recipe: &str, cause: &str) {
        let message = self.import(recipe).expect_err("the import is refused").to_string();
        assert!(message.contains(cause), "expected {cause:?} in: {message}");
    }
}
