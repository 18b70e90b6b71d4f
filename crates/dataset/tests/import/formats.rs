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
        "\"x\"\n".to_owned() + &rows(|n, gene| format!("\"{}\" \"{gene}\"\n", n + 1)),
        "x\n".to_owned() + &rows(|n, gene| format!("{} {gene}\n", n + 1)),
        "accession,gene_name,genome\n".to_owned() + &rows(|n, gene| format!("ENSG{n},{gene},hg38\n")),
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
        ("float16.h5ad", ""),
        ("zstd.h5ad", ""),
        ("mixed.h5ad", "genome = 'human'"),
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
fn an_hdf5_file_gives_the_genes_of_one_genome() {
    for name in ["v2.h5", "v3.h5", "mixed.h5ad"] {
        let folder = Folder::new();
        folder.write(name, fixture(name)).refuses(&format!("matrix = '{name}'\n{LABELS}"), "several genomes");
        assert_eq!(folder.dataset(&format!("matrix = '{name}'\ngenome = 'human'\n{LABELS}")), expected());
    }
}

#[test]
fn a_10x_folder_with_two_genomes_asks_for_one() {
    let folder = Folder::new();
    folder
        .write("genes.tsv", "GRCh38_A\nmm10___B\nGRCh38_C\nmm10___D_1\n")
        .refuses(FOLDER, "one of `GRCh38`, `mm10`");
    assert_eq!(
        sorted_names(&folder.dataset(&format!("{FOLDER}\ngenome = 'mm10'"))),
        ["mm10___B", "mm10___D_1"]
    );
    assert_eq!(folder.dataset(&format!("{FOLDER}\ngenome = ['mm10', 'GRCh38']")).features(), 4);
    assert_eq!(folder.write("genes.tsv", "gene_1\ngene_2\nnoise_1\nnoise_2\n").dataset(FOLDER).features(), 4);
}

#[test]
fn barcode_lists_may_have_a_header_row_numbers_or_more_columns() {
    for list in [
        "well,batch,reads\n".to_owned() + &lines(|cell| format!("{},a,{}", barcode(cell), 100 + cell)),
        "\"x\"\n".to_owned() + &lines(|cell| format!("\"{}\" \"{}\"", cell + 1, barcode(cell))),
        lines(|cell| format!("{cell},{}", barcode(cell))),
    ] {
        assert_eq!(Folder::new().write("barcodes.tsv", &list).dataset(FOLDER), expected(), "{list}");
    }
}

#[test]
fn parquet_holds_a_matrix_or_its_labels() {
    let folder = table(fixture("zstd.parquet"));
    assert_eq!(folder.dataset("matrix = 'table'\nlabel = 'type'"), expected());
    assert_eq!(folder.dataset(&format!("matrix = 'table'\n{LABELS}")), expected());
    assert_eq!(folder.dataset("matrix = '.'\nannotations = 'table'\nlabel = 'type'"), expected());
}

#[test]
fn any_file_may_be_compressed_with_zstd() {
    let folder = Folder::new();
    for name in ["matrix.mtx", "genes.tsv", "barcodes.tsv"] {
        let zipped = zstd::bulk::compress(&std::fs::read(folder.path(name)).unwrap(), 1).unwrap();
        std::fs::remove_file(folder.write(&format!("{name}.zst"), zipped).path(name)).unwrap();
    }
    assert_eq!(folder.dataset(FOLDER), expected());
}

#[test]
fn a_valid_file_that_cannot_be_read_is_named_with_what_to_export() {
    for (bytes, format, remedy) in [
        (gzip(b"X\n\0\0\0\x03\0\x04\x05\x03"), "(.rds)", "write.csv"),
        (b"MuData (format-version=0.1.0)\0\0".to_vec(), "(.h5mu)", "write_h5ad"),
        (b"ARROW1\0\0".to_vec(), "Feather", "to_parquet"),
        (b"BZh91AY&SY\0".to_vec(), "bzip2", "unpack"),
        (b"MATLAB 5.0 MAT-file\0".to_vec(), "MATLAB", "writetable"),
        (fixture("lz4.h5ad"), "LZ4", "compression=\"gzip\""),
        (fixture("latest.h5ad"), "newer", "write_h5ad"),
    ] {
        let message = table(bytes).import("matrix = 'table'\nlabel = 'type'").unwrap_err().to_string();
        assert!(
            message.contains(format) && message.contains(remedy) && !message.contains("damaged"),
            "{message}"
        );
    }
}
