//! pandas, polars, pyarrow and R read the rows with no options.

use std::{fs::File, process::Command};

use crate::support::Lab;

/// Its rows have infinite, withheld and tiny statistics, and names that would pass for values.
const FILE: &str = "
d = 90
delta = 0.0625
width = 32
lr = 0.02
normalise = true
test_size = 128
seeds = 6
max_seeds = 6
precision = 0.5
[[sweep]]
name = 'NA'
max_samples = 100_000
[[sweep]]
name = '2024'
d = 200
max_samples = 200
";

/// Checks every entry of each CSV against the Parquet, and prints the types, on which all readers must agree.
const PYTHON: &str = r#"
import math, pandas, polars, pyarrow.parquet

for name in ["cells", "trials", "curves"]:
    table = pyarrow.parquet.read_table(name + ".parquet")
    by_polars = polars.read_csv(name + ".csv")
    by_pandas = pandas.read_csv(name + ".csv")
    assert by_polars.drop("sweep").equals(polars.read_parquet(name + ".parquet").drop("sweep"))
    assert by_polars.schema == polars.read_parquet_schema(name + ".parquet"), by_polars.schema
    pandas.testing.assert_frame_equal(
        by_pandas.drop(columns="sweep"), pandas.read_parquet(name + ".parquet").drop(columns="sweep"), rtol=1e-11, atol=0
    )
    assert list(by_pandas.sweep) == list(by_polars["sweep"]) == ["'" + sweep for sweep in table["sweep"].to_pylist()]
    print(*table.schema.types)
cells = pandas.read_csv("cells.csv")
assert cells["median"][1] == math.inf and math.isnan(cells["mean"][1]) and 0 < cells.bayes_loss[0] < 1e-9
assert pyarrow.parquet.read_table("seed.parquet")["seed"][0].as_py() == 2**63 - 1
assert pandas.read_csv("seed.csv").seed[0] == polars.read_csv("seed.csv")["seed"][0] == 2**63 - 1
"#;

const R: &str = r#"
for (name in c("cells", "trials", "curves")) writeLines(paste(sapply(read.csv(paste0(name, ".csv")), class), collapse = " "))
cells <- read.csv("cells.csv")
stopifnot(cells$median[2] == Inf, is.na(cells$mean[2]), cells$bayes_loss[1] > 0, cells$sweep == c("'NA", "'2024"))
stopifnot(read.csv("seed.csv", colClasses = c(seed = "character"))$seed == "9223372036854775807")
"#;

#[test]
#[ignore = "needs Python with pandas, polars and pyarrow, and R"]
fn they_agree_on_the_types_and_the_values() {
    let lab = Lab::new();
    lab.write("a.toml", FILE);
    let seed = "name=b precision=none seed=9223372036854775807 max_samples=1 --trials";
    for (name, rows) in [("cells", ""), ("trials", "--trials"), ("curves", "--curves"), ("seed", seed)] {
        for format in ["csv", "parquet"] {
            let file = File::create(lab.path(&format!("{name}.{format}"))).unwrap();
            let output =
                lab.command(&format!("run a.toml {rows} --format {format}")).stdout(file).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
    }
    let printed = |program: &str, name: &str, script: &str| {
        lab.write(name, script);
        let output = Command::new(program).arg(name).current_dir(lab.path(".")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let parameters = "string string int64 double bool int64 double int64 int64";
    let cells = format!("{parameters} int64 int64 int64{} string int64", " double".repeat(9));
    let curves = format!("{parameters} int64 string int64 double");
    let expected = format!("{cells}\n{curves} double\n{curves}\n");
    assert_eq!(printed("python3", "read.py", PYTHON), expected);

    let in_r = [("string", "character"), ("int64", "integer"), ("double", "numeric"), ("bool", "logical")];
    let expected = in_r.iter().fold(expected, |types, (arrow, r)| types.replace(arrow, r));
    assert_eq!(printed("Rscript", "read.R", R), expected);
}
