//! Recipes as people type them, and imports that have none.

use latentsweep_dataset::{Imported, import};

use crate::support::*;

#[test]
fn a_recipe_forgives_what_a_campaign_forgives() {
    let plain = format!("{FOLDER}\nname = 'a'\nmin_cells = 2\nnormalize = true\ncells_in = 'columns'");
    for recipe in [
        plain.replace(' ', "\u{a0}"),
        format!("\u{feff}{}", plain.replace('\n', "\r")),
        format!("{FOLDER}\nName = ' a '\nMIN-CELLS = '2'\nnormalise = 'TRUE'\ncells_in = 'Columns'"),
        plain.replace("= 2", "= 0.2e1"),
    ] {
        let imported = Folder::new().import(&recipe).unwrap();
        assert_eq!((imported.name.as_str(), imported.dataset), ("a", expected()), "{recipe}");
    }
}

#[test]
fn a_recipe_refuses_what_a_campaign_refuses() {
    for (more, cause) in [
        ("name = ' '", "`name` must not be empty"),
        ("min_cells = 2.5", "`min_cells` must be a whole number"),
        ("normalize = 'maybe'", "must be `true` or `false`, not `maybe`"),
        ("Label = 'donor'", "`label` is given twice"),
        ("name = “a”", "use straight quotes"),
        ("name = ['a', 'b']", "where one value belongs"),
        ("ignore = 'CD8'", "no feature `CD8` to ignore"),
    ] {
        Folder::new().refuses(&format!("{FOLDER}\n{more}"), cause);
    }
}

fn import_with(folder: &Folder, file: &str, settings: &str) -> Result<Imported, String> {
    let settings: Vec<_> = settings.split_whitespace().map(str::to_owned).collect();
    import(&folder.path(file), &settings, &mut |_| {}).map_err(|error| error.to_string())
}

#[test]
fn a_table_needs_no_recipe() {
    let rows = lines(|cell| format!("{},{},9,{},f", counts(cell, 0) + 1, counts(cell, 1), label(cell)));
    let folder = Folder::new();
    folder.write("wine.csv.gz", gzip(format!("a,b,c,target,sex\n{rows}")));
    let Imported { name, dataset, summary, .. } =
        import_with(&folder, "wine.csv.gz", "label=target").unwrap();
    assert_eq!(name, "wine");
    assert_eq!(dataset, folder.dataset("matrix = 'wine.csv.gz'\nlabel = 'target'\nnormalize = false"));
    assert!(summary.to_string().ends_with("kept 11 rows and 4 features"), "{summary}");

    let imported = import_with(&folder, "wine.csv.gz", "label=target ignore=b,c name=w keep.sex=f").unwrap();
    assert_eq!((imported.name.as_str(), sorted_names(&imported.dataset)), ("w", vec!["a"]));
    assert!(import_with(&folder, "wine.csv.gz", "").unwrap_err().contains("name its label with --label"));
}

#[test]
fn settings_overrule_a_recipe() {
    let folder = Folder::new();
    folder.write("cells.toml", format!("{FOLDER}\nmin_cells = 500").replace("'type'", "'donor'"));
    assert_eq!(import_with(&folder, "cells.toml", "label=type min_cells=1").unwrap().dataset, expected());
}
