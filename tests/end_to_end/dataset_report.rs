//! `dataset report`, on a table whose structure is known.

use std::fs;

use crate::support::Lab;

/// Genes a1 to a3 are high in one class, and b1 to b3 in every other pair of cells. One more never varies.
fn imported() -> Lab {
    let lab = Lab::new();
    let rows = (0..40).map(|cell| {
        let (class, a, b) = (["<b>old", "=new"][cell % 2], 1 + 4 * (cell % 2), 1 + 4 * (cell / 2 % 2));
        format!("c{cell},{class},{a},{b},{a},{b},{a},{b},3\n")
    });
    lab.write("cells.csv", format!("cell,kind,a1,b1,a2,b2,a3,b3,flat\n{}", rows.collect::<String>()));
    lab.write("toy.toml", "name = 'toy'\nmatrix = 'cells.csv'\nlabel = 'kind'\nnormalise = false\n");
    lab.ok("dataset import toy.toml");
    lab
}

#[test]
fn the_report_shows_the_structure() {
    let lab = imported();
    let output = lab.ok("dataset report toy --out report --width 2 --height 2 --font serif");
    assert!(
        output.stdout.starts_with("SNR 1.00 in the top 7 features, from 2 factors; 0.49 of"),
        "{}",
        output.stdout
    );

    let read = |file: &str| fs::read_to_string(lab.path("report").join(file)).unwrap();
    let groups: String = read("correlation.csv").lines().skip(1).map(|line| &line[..1]).collect();
    assert!(groups.contains("aaa") && groups.contains("bbb"), "{groups}");
    assert!(read("correlation.csv").contains("\nflat,,,,,,,\n"));
    assert_eq!(read("tsne.csv").matches(",'=new,").count(), 20);

    let page = read("index.html");
    assert!(page.contains("&lt;b&gt;old") && !page.contains("<b>"));
    let links: Vec<_> = page.split("<a href=\"").skip(1).filter_map(|rest| rest.split('"').next()).collect();
    assert!(links.len() == 8 && links.iter().all(|link| lab.path("report").join(link).is_file()));
}

#[test]
fn only_counts_are_called_cells_and_genes() {
    let lab = imported();
    lab.write("counts.toml", "name = 'counts'\nmatrix = 'cells.csv'\nlabel = 'kind'\nnormalize = true");
    lab.ok("dataset import counts.toml");
    let page = |name: &str| {
        lab.ok(&format!("dataset report {name} --out report"));
        fs::read_to_string(lab.path("report").join("index.html")).unwrap()
    };
    assert!(page("counts").contains("40 cells and 7 genes"));
    let table = page("toy");
    assert!(table.contains("40 rows and 7 features"));
    assert!(["cells", "Cells", "genes", "Genes"].iter().all(|word| !table.contains(word)));
}

#[test]
fn bad_options_are_refused_before_anything_is_written() {
    let lab = imported();
    for (options, cause) in [
        ("other --out report", "other"),
        ("toy --out report --genes 8", "beyond the 7 features"),
        ("toy --out report --width nan", "from 1.5 to 24"),
        ("toy --out report --font-size 40", "at least 6.67 inches"),
        ("toy --out report --font cells.csv", "TrueType"),
        ("toy --out cells.csv", "cannot make the folder"),
    ] {
        lab.run(&format!("dataset report {options}")).exited(2).says(cause);
    }
    assert!(!lab.path("report").exists());
}
