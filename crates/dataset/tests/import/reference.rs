//! Real files, from the folder that `LATENTSWEEP_TEST_DATA` names.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use latentsweep_common::LabelledRows;
use latentsweep_dataset::{Dataset, import};
use sha2::{Digest, Sha256};

use crate::support::Folder;

const CELL_TABLE: &str = "GSE96583_batch2.total.tsne.df.tsv.gz";

fn data(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("LATENTSWEEP_TEST_DATA").expect("LATENTSWEEP_TEST_DATA names the reference data");
    // Cargo runs a test in its package's folder, and the user typed the path in the workspace's.
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder).join(name)
}

fn unzip(name: &str) -> String {
    let mut text = String::new();
    let file = std::fs::File::open(data(name)).expect("a file of the reference data");
    flate2::read::GzDecoder::new(file).read_to_string(&mut text).expect("gzipped text");
    text
}

fn class_of(dataset: &Dataset, cell: usize) -> &str {
    &dataset.classes()[usize::from(dataset.labels()[cell])].name
}

#[test]
#[ignore = "needs the reference data"]
fn kang_ctrl_is_the_same_from_the_folder_and_the_h5ad_on_reference_data() {
    let dataset = import(&data("kang-ctrl.toml"), &[], &mut |_| {}).unwrap().dataset;
    let classes: Vec<_> =
        dataset.classes().iter().map(|class| (class.name.as_str(), class.examples)).collect();
    assert_eq!((dataset.examples(), dataset.features()), (11_963, 1287));
    assert_eq!(classes, [("B", 1306), ("Monocytes", 3506), ("T/NK", 7151)]);
    assert_eq!(
        hex::encode(Sha256::digest(dataset.to_bytes())),
        "ae6ec9d3510b007dba27bc6a8ef64713cacf19b56e6885859b6c2cd13c9bfbe6"
    );

    let mut recipe: toml::Table = std::fs::read_to_string(data("kang-ctrl.toml")).unwrap().parse().unwrap();
    recipe["matrix"] = data("kang-ctrl.h5ad").to_str().unwrap().into();
    recipe["annotations"] = data(CELL_TABLE).to_str().unwrap().into();
    assert!(Folder::new().dataset(&recipe.to_string()) == dataset);
    recipe.remove("annotations");
    assert!(Folder::new().dataset(&recipe.to_string()) == dataset);
}

/// The cell type and multiplet call of each cell of one sample, in the matrix's order.
fn true_labels(sample: &str) -> Vec<(String, String)> {
    let table = unzip(CELL_TABLE);
    let rows =
        table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>()).filter(|row| row[4] == sample);
    let by_bases: HashMap<_, _> =
        rows.map(|row| (&row[0][..14], (row[6].to_owned(), row[7].to_owned()))).collect();
    unzip(&format!("kang-two-samples/{sample}_barcodes.tsv.gz"))
        .lines()
        .map(|barcode| by_bases[&barcode[..14]].clone())
        .collect()
}

#[test]
#[ignore = "needs the reference data"]
fn cells_of_either_sample_get_their_own_type_on_reference_data() {
    for sample in ["ctrl", "stim"] {
        let file = |name: String| data(&format!("kang-two-samples/{name}.gz"));
        let (matrix, genes, barcodes) =
            (file(format!("{sample}.mtx")), file("genes.tsv".into()), file(format!("{sample}_barcodes.tsv")));
        let files = format!(
            "matrix = {matrix:?}\ngenes = {genes:?}\nbarcodes = {barcodes:?}\nannotations = {:?}",
            data(CELL_TABLE)
        );
        let types: Vec<_> =
            true_labels(sample).into_iter().map(|row| row.0).filter(|kind| kind != "NA").collect();
        for keep in [String::new(), format!("keep.stim = '{sample}'")] {
            let dataset = Folder::new().dataset(&format!("{files}\nlabel = 'cell'\n{keep}"));
            assert_eq!(
                (0..dataset.examples()).map(|cell| class_of(&dataset, cell)).collect::<Vec<_>>(),
                types
            );
        }
    }
}

/// The reference data has 1,000 of GEO's control cells, which stand in for them all.
#[test]
#[ignore = "needs the reference data"]
fn the_example_recipe_reads_files_laid_out_as_geo_does_on_reference_data() {
    let folder = Folder::new();
    for (name, stand_in) in [
        ("GSM2560248_2.1.mtx.gz", "kang-two-samples/ctrl.mtx.gz"),
        ("GSM2560248_barcodes.tsv.gz", "kang-two-samples/ctrl_barcodes.tsv.gz"),
        ("GSE96583_batch2.genes.tsv.gz", "kang-two-samples/genes.tsv.gz"),
        (CELL_TABLE, CELL_TABLE),
    ] {
        folder.write(name, std::fs::read(data(stand_in)).unwrap());
    }
    let recipe = include_str!("../../../../examples/datasets/gse96583.toml").replace("min_counts = 500", "");
    let rare = ["NA", "Dendritic cells", "Megakaryocytes"];
    let wanted = true_labels("ctrl")
        .into_iter()
        .filter(|(kind, call)| call == "singlet" && !rare.contains(&kind.as_str()));
    assert_eq!(folder.dataset(&recipe).examples(), wanted.count());
}
