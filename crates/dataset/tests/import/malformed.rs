//! Damaged files are refused by cause, and never panic.

use latentsweep_dataset::Dataset;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[test]
fn matrix_market_faults_are_named() {
    const BANNER: &str = "%%MatrixMarket matrix coordinate integer general\n";
    for (matrix, cause) in [
        (format!("{BANNER}4 12 2\n1 1 3\n"), "truncated: it has 1 of the 2 entries"),
        (format!("{BANNER}4 12 2\n1 1 3\n1 2"), "the file is truncated"),
        (format!("{BANNER}4 12 1\n1 1 3\n1 2 3\n"), "more than the 1 entries"),
        (format!("{BANNER}4 12 1\n0 1 3\n"), "line 3: row 0, column 1 is outside"),
        (format!("{BANNER}4 12 1\n1 1 nan\n"), "not a finite"),
        (format!("{BANNER}4 12 999999999999\n"), "claims 999999999999 entries"),
        (format!("{BANNER}4000000000 4000000000 1\n"), "claims to be 4000000000 × 4000000000"),
        (BANNER.replace("integer", "complex"), "complex values"),
        ("4 12 1\n1 1 3\n".to_owned(), "no banner"),
    ] {
        Folder::new().write("matrix.mtx", matrix).refuses(FOLDER, cause);
    }
}

#[test]
fn truncated_binary_files_are_named_so() {
    for name in ["matrix.mtx", "genes.tsv", "labels.tsv"] {
        let folder = Folder::new();
        let zipped = gzip(std::fs::read(folder.path(name)).unwrap());
        folder
            .write(name, &zipped[..zipped.len() - 4])
            .refuses(FOLDER, &format!("{name}: the gzip file is truncated"));
    }
    let h5ad = fixture("csc.h5ad");
    Folder::new()
        .write("cells", &h5ad[..h5ad.len() / 2])
        .refuses("matrix = 'cells'\nlabel = 'type'", "truncated");
}

fn damage(mut bytes: Vec<u8>, edits: &[(Index, u8)]) -> Vec<u8> {
    for (position, byte) in edits {
        *position.get_mut(&mut bytes) = *byte;
    }
    bytes
}

fn check_refused_or_valid(folder: &Folder, recipe: &str) {
    if let Ok(imported) = folder.import(recipe) {
        let bytes = imported.dataset.to_bytes();
        assert_eq!(Dataset::from_bytes(&bytes).ok().map(|dataset| dataset.to_bytes()), Some(bytes));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn damaged_text_is_refused_or_valid(
        name in prop::sample::select(&["matrix.mtx", "genes.tsv", "barcodes.tsv", "labels.tsv", "table", "aligned", "arff"][..]),
        edits in prop::collection::vec((any::<Index>(), prop::sample::select(&b"\t\n\r ,;\"'@{?#%-.09e\0\xff"[..])), 1..4),
    ) {
        let folder = Folder::new();
        folder.write("table", "a,b,type\n".to_owned() + &"1,20,B\n30,4,T\n".repeat(7));
        folder.write("aligned", "a    b  type\n".to_owned() + &"1   20  'B b'\n30   4  T\n".repeat(7));
        folder.write("arff", "@relation r\n@attribute a real\n@attribute type {B,T}\n@data\n".to_owned() + &"1,'B'\n?,T\n".repeat(7));
        folder.write(name, damage(std::fs::read(folder.path(name))?, &edits));
        let own = format!("matrix = '{name}'\nlabel = 'type'");
        check_refused_or_valid(&folder, if name.contains('.') { FOLDER } else { &own });
    }

    #[test]
    fn a_damaged_binary_file_is_refused_or_valid(
        name in prop::sample::select(&["csc.h5ad", "logged.h5ad", "records.h5ad", "v3.h5", "zstd.h5ad", "zstd.parquet", "sheets.xlsx"][..]),
        edits in prop::collection::vec(any::<(Index, u8)>(), 1..40),
    ) {
        let more = if name == "v3.h5" { "genome = 'human'\nannotations = 'labels.tsv'" } else { "" };
        let recipe = format!("matrix = 'cells'\nlabel = 'type'\n{more}");
        check_refused_or_valid(Folder::new().write("cells", damage(fixture(name), &edits)), &recipe);
    }
}
