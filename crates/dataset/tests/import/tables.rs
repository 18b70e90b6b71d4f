//! Matrices as CSV and TSV.

use latentsweep_common::LabelledRows;

use crate::support::*;

const OWN_LABELS: &str = "matrix = 'table'\nlabel = 'type'";

fn cell_rows(header: &str, delimiter: &str, spell: impl Fn(usize) -> String) -> String {
    let values = |cell| [0, 1, 2, 3].map(|gene| spell(counts(cell, gene))).join(delimiter);
    header.to_owned() + &lines(|cell| [barcode(cell), values(cell), label(cell).to_owned()].join(delimiter))
}

fn plain() -> String {
    cell_rows("id,CD3,nan,LYZ,CD3,type\n", ",", |count| count.to_string())
}

fn gene_rows(name: impl Fn(usize) -> String) -> String {
    let across = |field: &dyn Fn(usize) -> String| lines(field).trim_end().replace('\n', "\t") + "\n";
    let row = |gene: usize| format!("{}\t{}", GENES[gene], across(&|cell| counts(cell, gene).to_string()));
    across(&name) + &[0, 1, 2, 3].map(row).concat()
}

#[test]
fn tables_load_as_spreadsheets_save_them() {
    let utf16 = format!("\u{feff}{}", plain()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let german = "Zählung, März;;;;;\n\n;CD3;nan;LYZ;CD3;type\n";
    for table in [
        plain().into_bytes(),
        gzip(plain()),
        utf16,
        plain().replace('\n', ",,\r").into_bytes(),
        format!("\u{feff}Counts, by cell\n{}\n\n", plain().replace(',', ", ")).into_bytes(),
        cell_rows(german, ";", |count| format!("{count},00")).into_bytes(),
        cell_rows("CD3 nan LYZ CD3 type\n", " ", |count| count.to_string()).into_bytes(),
    ] {
        let dataset = Folder::new().write("table", &table).dataset(OWN_LABELS);
        assert_eq!(dataset, expected(), "{}", String::from_utf8_lossy(&table));
    }
}

#[test]
fn the_labels_show_which_side_holds_the_cells() {
    let annotated = format!("matrix = 'table'\n{LABELS}");
    for table in [plain(), gene_rows(barcode), gene_rows(|cell| barcode(cell).replace('-', "."))] {
        assert_eq!(Folder::new().write("table", table).dataset(&annotated), expected());
    }
    let labelled =
        gene_rows(barcode) + "type\t" + lines(|cell| label(cell).to_owned()).replace('\n', "\t").trim_end();
    assert_eq!(Folder::new().write("table", labelled).dataset(OWN_LABELS), expected());
}

#[test]
fn gene_names_need_not_come_first_but_must_be_there() {
    let annotated = format!("matrix = 'table'\n{LABELS}");
    let rows = |name: fn(&str) -> String| {
        let table = format!("gene\t{}", gene_rows(barcode));
        let moved = table.lines().filter_map(|line| line.split_once('\t'));
        moved.map(|(gene, rest)| format!("{rest}{}\n", name(gene))).collect::<String>()
    };
    let named = rows(|gene| format!("\t{gene}"));
    assert_eq!(Folder::new().write("table", named).dataset(&annotated), expected());
    let nameless = rows(|_| String::new());
    Folder::new()
        .write("table", nameless)
        .refuses(&format!("{annotated}\ncells_in = 'columns'"), "where the rows' names belong");
}

#[test]
fn numbered_rows_and_ignored_columns_are_not_genes() {
    let rows = lines(|cell| format!("{cell},{},{},{}", label(cell), counts(cell, 0), 30 + cell));
    let dataset = Folder::new()
        .write("table", format!("ID,type,x,age\n{rows}"))
        .dataset(&format!("{OWN_LABELS}\nignore = ['age']"));
    assert_eq!(dataset.feature_names(), ["x"]);
}

#[test]
fn a_mark_that_could_be_either_must_be_named() {
    let folder = Folder::new();
    folder.write("table", "x;type\n".to_owned() + &lines(|cell| format!("1,250;{}", label(cell))));
    folder.refuses(OWN_LABELS, "line 2 has `1,250`, which could be a fraction or thousands");
    for (mark, value) in [(',', 1.25), ('.', 1250.0)] {
        let dataset = folder.dataset(&format!("{OWN_LABELS}\nnormalize = false\ndecimal = '{mark}'"));
        assert_eq!(dataset.row(0).1, [value]);
    }
}

#[test]
fn a_flaw_is_refused_with_its_line() {
    for (row, cause) in [
        ("z,1,,3,4,B", "line 14 has no value in the column `nan`"),
        ("z,1,2,NaN,4,B", "line 14 has `NaN` in the column `LYZ`"),
        ("z,1,2,3,4O,B", "line 14 has `4O`"),
        ("z,1.5,\"2,5\",3,4,B", "line 14 has `2,5` in the column `nan`, which does not fit the decimal mark"),
        ("z,1,2,inf,4,B", "line 14 has `inf`"),
        ("z,1,2,1e99,4,B", "not a finite"),
        ("z,1,2", "line 14 has 3 of the table's 6 fields"),
        ("z,1,2,3,4,5,B", "line 14 has 7 fields"),
        ("y,1,2,3,4,\"B\nz,1,2,3,4,B", "line 14 opens a quote"),
    ] {
        Folder::new().write("table", plain() + row).refuses(OWN_LABELS, cause);
    }
}

#[test]
fn columns_that_describe_the_genes_are_left_out() {
    let describe = |(line, text): (usize, &str)| match text.split_once('\t').filter(|_| line > 0) {
        Some((gene, counts)) => format!("{gene}\t{}\t+\t{line}00\t{counts}\n", ["5", "1;9"][line % 2]),
        None => format!("# made by a counter\nGeneid\tStart\tStrand\tLength\t{text}\n"),
    };
    let folder = table(gene_rows(barcode).lines().enumerate().map(describe).collect::<String>());
    let left_out = "left out of the matrix: `Start`, `Strand`, `Length`";
    assert_eq!(folder.says(&format!("matrix = 'table'\n{LABELS}"), &[left_out]), expected());
}
