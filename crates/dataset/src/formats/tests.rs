//! The readers against scanpy and SciPy, on those projects' own test files.

use std::path::{Path, PathBuf};

use super::market::Market;
use super::{Format, Result, read};
use crate::matrix::Entries;
use crate::recipe::Recipe;
use crate::summary::ImportSummary;

const REFUSED: [(&str, &str); 5] = [
    ("10x_h5/v2_multiple_genomes.h5 read_10x_h5", "several genomes"),
    ("h5ad/anndata_0.11.4.h5ad read_h5ad", "no matrix"),
    ("mtx/hermitian.mtx scipy.io.mmread", "complex values"),
    ("synthetic/truncated.mtx scipy.io.mmread", "it is truncated"),
    ("synthetic/no_banner.mtx scipy.io.mmread", "no banner"),
];

fn read_as(reader: &str, matrix: PathBuf) -> Result<(Entries, Vec<String>)> {
    if reader == "scipy.io.mmread" {
        return Ok((Market::open(&matrix)?.read(&mut |_, _| {})?, Vec::new()));
    }
    let recipe = Recipe {
        matrix,
        genomes: reader.split("genome=").skip(1).map(str::to_owned).collect(),
        layer: reader.ends_with(".raw").then(|| "raw".to_owned()),
        // So that no label is sought in the file itself.
        annotations: Some(PathBuf::new()),
        ..Recipe::default()
    };
    let raw = read(Format::of(&recipe)?, &recipe, None, &mut ImportSummary::default(), &mut |_, _| {})?;
    Ok((raw.entries, raw.features.names))
}

#[test]
#[ignore = "needs the reference data"]
fn readers_agree_with_scanpy_and_scipy_on_reference_data() {
    let data =
        std::env::var_os("LATENTSWEEP_TEST_DATA").expect("LATENTSWEEP_TEST_DATA names the reference data");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(data).join("formats");
    let expected = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(expected.lines().count() > 30);
    for line in expected.lines().skip(1) {
        let [path, reader, rows, columns, nonzeros, sum, ..] = line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let outcome = read_as(reader, folder.join(path));
        if let Some((_, cause)) = REFUSED.iter().find(|(case, _)| *case == format!("{path} {reader}")) {
            assert!(outcome.unwrap_err().to_string().contains(cause), "{line}");
            continue;
        }
        let (entries, genes) = outcome.unwrap_or_else(|error| panic!("{line}: {error}"));
        if rows == "NA" {
            // A gene list that scanpy cannot read.
            assert_eq!((entries.shape(), entries.sum(), genes.len()), ((1, 1), 3.0, 1), "{line}");
            continue;
        }
        assert_eq!(entries.shape(), (rows.parse().unwrap(), columns.parse().unwrap()), "{line}");
        assert_eq!(entries.len().to_string(), nonzeros, "{line}");
        // The table has ten digits, and a double cannot add 64-bit integers exactly.
        let (found, sum) = (entries.sum(), sum.parse::<f64>().unwrap());
        let magnitude: f64 =
            entries.into_rows().unwrap().values().iter().map(|value| f64::from(value.abs())).sum();
        assert!((found - sum).abs() <= 1e-9 * sum.abs() + f64::EPSILON * magnitude, "{line}: {found}");
    }
}
