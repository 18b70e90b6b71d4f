//! Every format of the same cells gives the same dataset.

use crate::support::*;

const BARE: &str = "matrix = 'matrix.mtx'\ngenes = 'genes.tsv'\nbarcodes = 'barcodes.tsv'";

#[test]
fn gene_lists_have_up_to_three_columns_and_perhaps_a_header() {
    let rows = |row: fn(usize, &str) -> String| {
        GENES.iter().enumerate().map(|(n, gene)| row(n, gene)).collect::<String>()
    };
    for list in [
        rows(|n, gene| format!("ENSG{n}\t{gene}\n")),
        rows(|n, gene| format!("{n}\t{gene}\tGene Expression\r\n")),
        "gene_id,symbol\n".to_owned() + &rows(|n, gene| format!("ENSG{n},{gene}\n")),
        "\"\",\"x\"\n".to_owned() + &rows(|n, gene| format!("\"{}\",\"{gene}\"\n", n + 1)),
    ] {
        assert_eq!(Folder::new().write("genes.tsv", gzip(&list)).dataset(FOLDER), expected(), "{list}");
    }
}

#[test]
fn a_list_with_one_name_too_many_is_not_taken_to_have_a_header() {
    Folder::new().write("genes.tsv", "A\nB\nC\nD\nE\n").refuses(FOLDER, "does not fit the 5 genes");
}

#[test]
fn matrix_market_loads_either_way_round_sparse_or_dense() {
    let dense = lines(|cell| [0, 1, 2, 3].map(|gene| counts(cell, gene).to_string()).join("\n"));
    for matrix in [
        market("12 4", |cell, gene, count| format!(" {cell}\t{gene}  {count}.0e0\r")),
        format!("%%MatrixMarket matrix array integer general\n4 12\n{dense}"),
    ] {
        assert_eq!(
            Folder::new().write("matrix.mtx", gzip(matrix)).dataset(&format!("{BARE}\n{LABELS}")),
            expected()
        );
    }
}

#[test]
fn a_square_matrix_must_say_where_its_cells_are() {
    let folder = Folder::new();
    folder.write("matrix.mtx", market("12 12", |cell, gene, count| format!("{cell} {gene} {count}")));
    folder.write(
        "genes.tsv",
        lines(|gene| GENES.get(gene).map_or(format!("unseen{gene}"), |&name| name.to_owned())),
    );
    folder.refuses(&format!("{BARE}\n{LABELS}"), "set `cells_in`");
    assert_eq!(folder.dataset(&format!("{BARE}\n{LABELS}\ncells_in = 'rows'")), expected());
}

#[test]
fn an_h5ad_gives_its_own_labels_and_drops_the_missing_one() {
    for (name, more) in [
        ("csc.h5ad", "keep = { passed = true, batch = 3 }"),
        ("logged.h5ad", "layer = 'counts'"),
        ("logged.h5ad", ""),
        ("records.h5ad", ""),
    ] {
        let recipe = format!("matrix = 'cells'\nlabel = 'type'\n{more}");
        assert_eq!(Folder::new().write("cells", fixture(name)).dataset(&recipe), expected(), "{name} {more}");
        assert_eq!(
            Folder::new().write("cells", gzip(fixture(name))).dataset(&recipe),
            expected(),
            "{name}.gz {more}"
        );
    }
}

#[test]
fn an_h5ad_says_what_it_has_instead() {
    let folder = Folder::new();
    folder.write("cells", fixture("logged.h5ad"));
    folder.refuses("matrix = 'cells'\nlabel = 'type'\nlayer = 'umi'", "`layer` can be `X`, `counts`");
    folder.refuses("matrix = 'cells'\nlabel = 'kind'", "`batch`, `passed`, `type`");
    folder.refuses("matrix = 'cells'\nlabel = 'type'\nnormalize = true", "log-normalised already");
    folder.refuses("matrix = 'cells'\nlabel = 'type'\nmin_counts = 5", "log-normalised already");
}

#[test]
fn a_10x_h5_gives_the_genes_of_one_genome() {
    for name in ["v2.h5", "v3.h5"] {
        let folder = Folder::new();
        folder.write(name, fixture(name)).refuses(&format!("matrix = '{name}'\n{LABELS}"), "several genomes");
        assert_eq!(folder.dataset(&format!("matrix = '{name}'\ngenome = 'human'\n{LABELS}")), expected());
    }
}
