//! No input makes a reader panic: it gives a result, or an error for the user.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use runexp::{Error, Experiment, FileFormat, Plan};

use super::*;

const TABLE_PIECES: &[&str] = &[
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r\n",
    "\r",
    "\"",
    "\"\"",
    "x",
    "y",
    "w",
    "0",
    "1",
    "-1",
    "2.5",
    "1,234",
    "1e400",
    "NA",
    "true",
    "é",
    "\u{feff}",
    "\0",
    "2024-01-02",
    "#",
    ":",
    "1:",
    " 3:1",
    "qid:",
    "99999999999",
    "−",
    "$",
    "%",
    "01",
    "Total",
];
const KEYS: &[&str] = &[
    "",
    "missing = 'drop'",
    "missing = 'impute'",
    "weights = 'w'",
    "categorical = ['x']",
    "task = 'classification'",
    "task = 'regression'",
    "header = false",
    "skip_rows = 1",
    "skip_rows = 9223372036854775807",
    "delimiter = ' '",
    "decimal = ','",
    "encoding = 'utf-16le'",
    "[test]\nscheme = 'column'\ncolumn = 'w'",
];
const SPEC: &str = "name = 'a'\nseed = 1\nmetrics = ['mae']\n[[dataset]]\ngenerator = 'polynomial'\ncoefficients = [1, 2]\nrows = 20\n\
    [[dataset]]\npath = 'b.csv'\ntarget = 'y'\ndelimiter = ';'\n[features]\ndegree = { from = 1, to = 3, step = 1 }\n\
    [[model]]\npenalty = 'elasticnet'\nalpha = { from = 0.1, to = 1, count = 3 }\nl1_ratio = [0.5]\neach = ['degree']\n\
    [cv]\nfolds = 3\nrepeats = 2\n[test]\nscheme = 'holdout'\nfraction = 0.5\n[check]\nrtol = 0.1\n";
const VALUES: &[&str] = &[
    "0",
    "-1",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "9223372036854775807",
    "''",
    "'é'",
    "'auto'",
    "[]",
    "[[]]",
    "[0, -1]",
    "{}",
    "true",
    "1979-05-27",
    "{ from = 0, to = 1e300 }",
    "{ from = 1, to = 2, count = 0 }",
    "{ from = 2, to = 1, step = 0 }",
];

fn pieces(from: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(select(from), 0..40).prop_map(|pieces| pieces.concat())
}

fn edits() -> impl Strategy<Value = Vec<(Index, u8)>> {
    prop::collection::vec(any::<(Index, u8)>(), 1..4)
}

fn edited(mut bytes: Vec<u8>, edits: &[(Index, u8)]) -> Vec<u8> {
    edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
    bytes
}

fn is_for_the_user<T>(outcome: runexp::Result<T>) -> bool {
    matches!(outcome, Ok(_) | Err(Error::Input(_) | Error::TooLarge(_)))
}

/// Loads a file for a spec, and for `init`.
fn is_handled(name: &str, contents: impl AsRef<[u8]>, keys: &str) -> bool {
    let project = Project::new();
    project.write(name, contents);
    let spec = format!("{BASELINE}[[dataset]]\npath = '{name}'\n{keys}");
    let loaded =
        Experiment::parse(&spec, project.path("spec.toml")).and_then(|spec| Plan::new(&spec).map(drop));
    let target = keys.contains(Y).then_some("y");
    is_for_the_user(loaded)
        && is_for_the_user(runexp::init::first_spec(
            &project.path(name),
            target,
            &FileFormat::default(),
            1 << 30,
        ))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_table(header in select(&["", "x,w,y\n", "x w y\n", "y\n"][..]), body in pieces(TABLE_PIECES), keys in select(KEYS)) {
        assert!(is_handled("t.csv", [header, &body].concat(), &[Y, keys].concat()));
    }

    #[test]
    fn any_cells(cells in prop::collection::vec(prop::array::uniform3(select(&["", "0", "1", "NA", "EU", "true", "2.5", "01", "$2", "Total"][..])), 1..12), keys in select(KEYS)) {
        assert!(is_handled("t.csv", lines("x,w,y", cells.len(), |i| cells[i].join(",")), &[Y, keys].concat()));
    }

    #[test]
    fn any_libsvm(body in pieces(&["\n1", "\n0", " 0:1", " 2:0", " 7:-2", " qid:1", "#", "\r", " ", ":", "é"])) {
        assert!(is_handled("t.libsvm", body, ""));
    }

    #[test]
    fn any_damage_to_a_file(name in select(&["table.csv", "table.parquet", "groups.parquet", "table.xlsx"][..]), edits in edits()) {
        let keys = [Y, "missing = 'impute'\ncategorical = ['day', 'time']"].concat();
        assert!(is_handled(name, edited(fixture(name), &edits), &keys));
    }

    #[test]
    fn any_damage_to_other_formats(name in select(&["shops.csv.bz2", "shops.csv.xz", "shops.csv.zst", "shops.xlsb", "merged.xls", "merged.ods"][..]), edits in edits()) {
        assert!(is_handled(name, edited(fixture(name), &edits), Y));
    }

    #[test]
    fn any_arff(body in pieces(&["@attribute x {a,b}\n", "@attribute y real\n", "@data\n", "\n", "{", "}", ",", "1", "0 ", "a", "'", "\\", "%", "é"])) {
        assert!(is_handled("t.arff", ["@relation r\n", &body].concat(), Y));
    }

    #[test]
    fn any_damage_to_gzip_or_to_a_worksheet(edits in edits()) {
        assert!(is_handled("t.gz", edited(gzip(fixture("table.csv")), &edits), Y));
        let workbook = workbook_part_changed("sheet2.xml", |xml| edited(xml, &edits));
        assert!(is_handled("t.xlsx", workbook, &[Y, "sheet = 'Data'"].concat()));
    }

    #[test]
    fn any_damage_to_a_spec(edits in edits()) {
        let text = String::from_utf8_lossy(&edited(SPEC.into(), &edits)).into_owned();
        assert!(is_for_the_user(Experiment::parse(&text, "spec.toml")));
    }

    #[test]
    fn any_values_in_a_spec(changes in prop::collection::vec((any::<Index>(), select(VALUES)), 1..3)) {
        let mut lines: Vec<String> = SPEC.lines().map(String::from).collect();
        for (at, value) in changes {
            let line = at.get_mut(&mut lines);
            *line = line.split_once('=').map_or(String::new(), |(key, _)| [key, "= ", value].concat());
        }
        assert!(is_for_the_user(Experiment::parse(&lines.join("\n"), "spec.toml")));
    }
}

#[test]
fn the_spec_to_damage_is_valid() {
    assert_eq!(Experiment::parse(SPEC, "spec.toml").unwrap().name(), "a");
}
