//! Matching cells to their rows in a table.

use crate::support::*;

/// Two samples. The first cell's barcode is in both, and `suffix` renames the second's copy.
fn two_samples(suffix: &str, ours_is_first: bool) -> Folder {
    let row = |cell| {
        let (ours, theirs) = (format!("{}\tours", label(cell)), "T\ttheirs".to_owned());
        let (first, second) = if ours_is_first { (ours, theirs) } else { (theirs, ours) };
        match cell {
            0 => format!("{0}\t{first}\n{0}{suffix}\t{second}", barcode(cell)),
            _ => format!("{}\t{}\tours", barcode(cell), label(cell)),
        }
    };
    let folder = Folder::new();
    folder.write("labels.tsv", "type\tsample\n".to_owned() + &lines(row));
    folder
}

#[test]
fn a_barcode_of_two_samples_gets_its_own_samples_row() {
    for suffix in ["", "1", ".1", "-1"] {
        for ours_is_first in [true, false] {
            let dataset =
                two_samples(suffix, ours_is_first).dataset(&format!("{FOLDER}\nkeep.sample = 'ours'"));
            assert_eq!(dataset, expected(), "{suffix} {ours_is_first}");
        }
    }
}

#[test]
fn a_barcode_of_two_samples_is_refused_when_nothing_tells_them_apart() {
    two_samples("1", false)
        .refuses(FOLDER, "several rows for 1 barcode of the matrix, such as `AAAACCCCAA-1`, `AAAACCCCAA-11`");
    assert_eq!(two_samples("1", true).dataset(&format!("{FOLDER}\nexact_barcodes = true")), expected());
}

#[test]
fn a_short_header_that_cannot_be_placed_is_refused() {
    for (header, last) in [("donor,type,note,", "seen"), ("donor,type,note", "")] {
        let rows = lines(|cell| format!("{},{},{},{last}", barcode(cell), cell % 2, label(cell)));
        Folder::new()
            .write("labels.tsv", format!("{header}\n{rows}"))
            .refuses(FOLDER, "give every column a name");
    }
}

#[test]
fn a_label_is_the_same_however_its_accents_and_spaces_are_encoded() {
    let spell = |cell| label(cell).replace('B', if cell < 6 { "B é" } else { "B\u{a0}e\u{301}" });
    let table = "id,type\n".to_owned() + &lines(|cell| format!("{},{}", barcode(cell), spell(cell)));
    let dataset = Folder::new().write("labels.tsv", table).dataset(FOLDER);
    assert_eq!((dataset.classes()[0].name.as_str(), dataset.classes()[0].examples), ("B é", 6));
}

#[test]
fn numbered_names_are_not_copies_of_each_other() {
    let folder = Folder::new();
    folder.write("barcodes.tsv", lines(|cell| format!("cell{cell}")));
    let rows = lines(|cell| format!("{},cell{cell}\nX,cell{cell}99", label(cell)));
    assert_eq!(folder.write("labels.tsv", format!("Types\n\ntype,name\n{rows}")).dataset(FOLDER), expected());
}

#[test]
fn barcodes_that_repeat_or_match_nothing_are_refused() {
    Folder::new().write("barcodes.tsv", lines(|cell| barcode(cell / 2))).refuses(FOLDER, "two cells called");
    Folder::new()
        .write("barcodes.tsv", lines(|cell| format!("cell{cell}")))
        .refuses(FOLDER, "look like `cell0`, `cell1`, and this table's like `AAAACCCCAA-1`");
}

#[test]
fn mistakes_in_the_recipe_are_named() {
    for (more, cause) in [
        ("keep.donr = 0", "no column `donr`; it has `type`, `donor`"),
        ("keep.donor = [0, 7]", "asks for `7` in `donor`, which holds `0`, `1`"),
        ("keep.donor = 1", "most cells are in classes of fewer than 5"),
        ("classes = { B = 'B', T = 'T cells' }", "names the label `T cells`"),
        ("classes = { B = 'B', T = ['B', 'T'] }", "`B` is in two classes"),
        ("classes.all = ['B', 'T']", "at least two classes"),
        ("min_counts = 500", "no cell passes"),
        ("min_cells = 500", "no gene passes"),
        ("min_cell = 5", "no key `min_cell`; did you mean `min_cells`?"),
        ("layer = 'counts'", "`layer` applies only"),
    ] {
        Folder::new().refuses(&format!("{FOLDER}\n{more}"), cause);
    }
}

fn labels_under(id: impl Fn(usize) -> String) -> String {
    "id,type\n".to_owned() + &lines(|cell| format!("{},{}", id(cell), label(cell)))
}

#[test]
fn ids_match_as_r_and_seurat_rewrite_them() {
    type Spell = fn(usize) -> String;
    let cases: [(Spell, Spell); 7] = [
        (|cell| barcode(cell).replace("-1", ""), barcode),
        (barcode, |cell| barcode(cell).replace("-1", "")),
        (barcode, |cell| format!("pbmc_{}_2", barcode(cell))),
        (|cell| format!("X24h_{}", barcode(cell).replace('-', ".")), |cell| format!("24h_{}", barcode(cell))),
        (|cell| format!("X{}", cell + 7), |cell| (cell + 7).to_string()),
        (|cell| format!("{:03}", cell + 7), |cell| (cell + 7).to_string()),
        (|cell| (99_995 + cell).to_string(), |cell| (99_995 + cell).to_string().replace("100000", "1e+05")),
    ];
    for (ours, theirs) in cases {
        let folder = Folder::new();
        folder.write("barcodes.tsv", lines(ours)).write("labels.tsv", labels_under(theirs));
        assert_eq!(folder.says(FOLDER, &["by another spelling"]), expected(), "{} {}", ours(0), theirs(0));
    }
}

#[test]
fn a_rewritten_id_that_could_be_either_of_two_matches_neither() {
    let folder = Folder::new();
    let name = |cell| if cell == 11 { "a.b".to_owned() } else { barcode(cell) };
    folder.write("barcodes.tsv", lines(name)).write("labels.tsv", labels_under(barcode) + "a-b,B\na b,T\n");
    let examples = "dropped 1 cell with no row in the annotations, such as `a.b`; the annotations have 3 unused rows, \
                    such as `AAAACCCCGT-1`, `a-b`, `a b`";
    assert_eq!(folder.says(FOLDER, &[examples]), expected());

    let both =
        labels_under(|cell| format!("a_{}", barcode(cell))) + &lines(|cell| format!("b_{},T", barcode(cell)));
    Folder::new().write("labels.tsv", both).refuses(FOLDER, "no column holds the ids");
}

#[test]
fn the_second_sample_of_an_aggregate_is_not_given_the_first_ones_labels() {
    let table = labels_under(|cell| barcode(cell).replace("-1", "-2")) + &format!("{},T\n", barcode(0));
    assert_eq!(Folder::new().write("labels.tsv", table).dataset(FOLDER), expected());
}

#[test]
fn labels_keep_their_letters_in_windows_1252() {
    let text = labels_under(barcode).replace(",B", ",10 µM").replace(",T", ",naïve");
    let folder = Folder::new();
    let unicode = folder.write("labels.tsv", &text).dataset(FOLDER);
    assert_eq!(
        folder.write("labels.tsv", encoding_rs::WINDOWS_1252.encode(&text).0).dataset(FOLDER),
        unicode
    );
    let mixed = [text.as_bytes(), &b"x,caf\xe9\n"[..]].concat();
    assert_eq!(folder.write("labels.tsv", mixed).dataset(FOLDER), unicode);
}
