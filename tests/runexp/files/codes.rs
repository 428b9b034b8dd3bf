//! Codes that are spelt with digits.

use super::*;

const ONE_HOT: &str =
    "[[model]]\npenalty = 'l2'\nalpha = 1\nfeatures = { encoding = 'onehot' }\n[cv]\nscheme = 'none'\n";

fn cycling(codes: &[&str]) -> String {
    lines("x,y", 12 * codes.len(), |i| format!("{},{}", codes[i % codes.len()], i * i % 17))
}

fn terms(contents: impl AsRef<[u8]>, keys: &str) -> Vec<String> {
    let table = Project::with_data(contents).run(&format!("{DATA}{keys}\n{ONE_HOT}")).table("coefficients");
    table.texts("term")[1..].iter().map(|term| term.trim_start_matches("x=").to_owned()).collect()
}

#[test]
fn codes_stay_distinct_and_sort_by_value() {
    for codes in [
        &["9", "10", "231", "0231"][..],
        &["3.1", "3.10", "3.2", "12"],
        &["1", "01", "1E2", "V45"],
        &["7", "07", "a", "b", "c"],
        &["12345678901234567", "12345678901234568"],
    ] {
        for keys in ["", "categorical = ['x']"] {
            assert_eq!(terms(cycling(codes), keys), codes, "{keys}");
        }
    }
    let project = Project::with_data(cycling(&["01", "1"]));
    project.attempt(&format!("{DATA}{ONE_HOT}")).expect(0, &["both `1` and `01`", "codes"]);
}

#[test]
fn one_spelling_late_in_a_long_file_is_found() {
    for (usual, late) in [("2", "02"), ("2.5", "2.50")] {
        let text = lines("x,y", 100_000, |i| {
            format!("{},{i}", if i == 90_000 { late } else { ["1", usual][i % 2] })
        });
        assert_eq!(terms(gzip(text), ""), ["1", usual, late]);
    }
}

#[test]
fn spellings_that_tell_nothing_apart_are_numbers() {
    let declared = format!("{Y}categorical = ['x']");
    let plain = cycling(&["1", "1", "2.5", "7"]);
    for keys in [Y, &declared] {
        assert_eq!(
            identity("t.csv", cycling(&["1", "1.0", "2.50", "007"]), keys),
            identity("t.csv", &plain, keys)
        );
    }
    let measured =
        |padding| lines("x,y", 200, |i| format!("{}.5{},{i}", i % 50, if i < 99 { padding } else { "" }));
    assert_eq!(identity("t.csv", measured("0"), Y), identity("t.csv", measured(""), Y));
    let ordered = format!("{Y}[test]\nscheme = 'time_series'\nfolds = 2\norder = 'x'");
    let times = |second| cycling(&["1", second, "2", "3", "4", "5", "6", "7", "8"]);
    assert_eq!(identity("t.csv", times("01"), &ordered), identity("t.csv", times("1"), &ordered));
}

#[test]
fn codes_are_the_same_in_binary_formats() {
    let ids = (0..4).map(|i| format!("id=1000000000000000{i}"));
    let expected: Vec<String> =
        ["code=1E2", "code=250.1", "code=250.10"].map(String::from).into_iter().chain(ids).collect();
    for name in ["codes.csv", "codes.parquet", "codes.xlsx"] {
        assert_eq!(terms(fixture(name), ""), expected, "{name}");
    }
}

#[test]
fn splits_tell_codes_apart() {
    let project =
        Project::with_data(lines("g,x,y", 40, |i| format!("1000000000000000{},{i},{}", i % 8, i % 3)));
    let model = "[[model]]\npenalty = 'none'\n";
    let run = project.run(&format!("{DATA}{model}[cv]\nscheme = 'column'\ncolumn = 'g'"));
    assert_eq!(run.table("folds").rows.len(), 8);
    project.write("data.csv", lines("g,x,y", 12, |i| format!("{},{i},{}", ["1", "01", "2"][i % 3], i % 5)));
    let hashes = [("'01'", [1.0, 4.0, 7.0, 10.0]), ("1", [0.0, 3.0, 6.0, 9.0])].map(|(holdout, rows)| {
        let test = format!(
            "[test]\nscheme = 'column'\ncolumn = 'g'\nholdout = {holdout}\n[report]\npredictions = true"
        );
        let spec = format!("{DATA}{model}[cv]\nscheme = 'none'\n{test}");
        assert_eq!(project.run(&spec).table("predictions").numbers("row"), rows);
        project.hash(&spec)
    });
    assert_ne!(hashes[0], hashes[1]);
}

#[test]
fn predict_prints_a_class_as_it_was_written() {
    for (labels, task) in [
        (&["01.1", "01.10", "007", "1E3", "E11"][..], "task = 'classification'"),
        (&["2", "2.1", "2.50", "3.0"], "task = 'classification'"),
        (&["0.0", "1.0"], ""),
        (&["-1", "+1"], ""),
        (&["FALSE", "TRUE"], ""),
        (&["1", "01"], ""),
    ] {
        let count = labels.len();
        let project =
            Project::with_data(lines("x,y", 10 * count, |i| format!("{},{}", i % count, labels[i % count])));
        project.run(&format!("{DATA}{task}\n[[model]]\nkind = 'knn'\nk = 1"));
        let printed = Table::parse(&project.runexp(&["predict", "spec", "data.csv"]).expect(0, &[]).stdout);
        assert_eq!(&printed.texts("prediction")[..count], labels);
    }
}
