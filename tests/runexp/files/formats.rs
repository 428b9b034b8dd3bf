//! gzip, Parquet, xlsx and LIBSVM.

use super::*;

const DATES_DROPPED: &str = "target = 'y'\nmissing = 'impute'\ndrop = ['day', 'time']\n";
const DATES_KEPT: &str = "target = 'y'\nmissing = 'impute'\ncategorical = ['day', 'time']\n";

#[test]
fn the_same_table_has_the_same_hash_in_every_format() {
    let csv = fixture("table.csv");
    let expected = identity("t.csv", &csv, DATES_KEPT);
    assert_eq!((expected.1, expected.2), (12, 14));
    let two_members = [gzip(&csv[..100]), gzip(&csv[100..])].concat();
    for (name, contents, keys) in [
        ("t.csv.gz", two_members, ""),
        ("t.parquet", fixture("table.parquet"), ""),
        ("part-0", fixture("groups.parquet"), "drop = ['tags']"),
        ("t.xlsx", fixture("table.xlsx"), "sheet = 'data'"),
        ("t.xlsx", fixture("table.xlsx"), "sheet = 'Data'\nskip_rows = 3"),
    ] {
        assert_eq!(identity(name, contents, &format!("{DATES_KEPT}{keys}")), expected, "{name} {keys}");
    }
}

#[test]
fn midnight_among_other_times_is_the_same_in_csv_and_parquet() {
    let keys = "target = 'y'\ncategorical = ['time']";
    assert_eq!(
        identity("t.parquet", fixture("hours.parquet"), keys),
        identity("t.csv", fixture("hours.csv"), keys)
    );
}

#[test]
fn faults_in_binary_formats_name_their_place() {
    let (parquet, xlsx) = (fixture("table.parquet"), fixture("table.xlsx"));
    plan("t.parquet", &parquet, &format!("{Y}columns = ['i64']"))
        .expect(2, &["t.parquet, row 8, column `i64`", "missing"]);
    plan("t.parquet", &parquet, Y).expect(2, &["`day` holds dates", "2024-02-25", "`drop`"]);
    plan("t.parquet", fixture("groups.parquet"), DATES_DROPPED).expect(2, &["`tags` holds lists", "`drop`"]);
    plan("t.parquet", &parquet[..900], Y).expect(2, &["cannot read t.parquet", "complete"]);
    plan("t.xlsx", &xlsx, Y).expect(2, &["several sheets", "`Draft`, `Data`"]);
    plan("t.xlsx", &xlsx, &format!("{Y}sheet = 'Drafts'")).expect(2, &["did you mean `Draft`?"]);
    plan("t.xlsx", &xlsx, &format!("{Y}sheet = 'Draft'"))
        .expect(2, &["t.xlsx, row 4, column `x`", "#DIV/0!"]);
    let packed = gzip(fixture("table.csv"));
    plan("t.csv.gz", &packed[..packed.len() - 20], DATES_DROPPED).expect(2, &["cannot read t.csv.gz"]);
    plan("t.xls", b"\xd0\xcf\x11\xe0\xa1", Y).expect(2, &["save it as xlsx"]);
}

#[test]
fn a_key_that_a_format_ignores_is_an_error() {
    for (name, contents, keys, idle) in [
        ("t.csv", fixture("table.csv"), Y, "sheet = 'Data'"),
        ("t.parquet", fixture("table.parquet"), Y, "skip_rows = 1"),
        ("t.parquet", fixture("table.parquet"), Y, "header = false"),
        ("t.xlsx", fixture("table.xlsx"), Y, "delimiter = ';'"),
        ("t.libsvm", "2 1:1\n".into(), "", "decimal = ','"),
        ("t.libsvm", "2 1:1\n".into(), "", "target = 'y'"),
        ("t.libsvm", "2 1:1\n".into(), "", "missing = 'drop'"),
    ] {
        plan(name, contents, &format!("{keys}{idle}")).expect(2, &["has no effect on t.", idle]);
    }
}

#[test]
fn libsvm_is_read_however_it_is_written() {
    let tidy = "1.5 2:0.5 9:-1\n-2\n3 1:4e2\n";
    let expected = identity("t.libsvm", tidy, "");
    assert_eq!((expected.1, expected.2), (3, 9));
    let untidy = "# a \"comment\r\n+1.5 qid:3 9:-1\t2:.5 4:0 # 7:7\r\n\r\n-2 \r\n 3 1:400";
    assert_eq!(identity("t.libsvm.gz", gzip(untidy), ""), expected);
    assert_eq!(identity("a9a", tidy, ""), expected);
    assert_eq!(identity("t.svm", tidy.replace("1:4e2", "0:4e2"), "").2, 10);
    assert_eq!(identity("t.svm", "5 1:1 2:2\n6 2:3\n", ""), identity("t.csv", "x1,x2,y\n1,2,5\n0,3,6\n", Y));
    let long = lines("#", 60_000, |i| format!("{i} {}:1 {}:0.25", 1 + i % 50, 60 + i % 41));
    assert_eq!(identity("t.svm", &long, "").1, 60_000);
    plan("t.svm", long + "1 3:x\n", "").expect(2, &["t.svm, line 60002", "`3:x`"]);
}

#[test]
fn faults_in_libsvm_name_their_line() {
    for (line, phrase) in [
        ("1 2:1 2:3", "index 2 comes twice"),
        ("1 2:nan", "finite"),
        ("1,2 3:1", "`1,2` is not a numeric label"),
        ("3:1", "missing"),
        ("1 -3:1", "`-3:1`"),
    ] {
        plan("t.libsvm", format!("2 1:1\n{line}\n"), "").expect(2, &["t.libsvm, line 2", phrase]);
    }
    plan("t.txt", "x,y\n1,2\n", "").expect(2, &["no `target`"]);
}

#[test]
fn predict_reads_every_format_alike() {
    let project = Project::with_data(fixture("table.csv"));
    project.run(&format!(
        "[[dataset]]\npath = 'data.csv'\n{DATES_DROPPED}[[model]]\npenalty = 'l2'\nalpha = 1\n[cv]\nfolds = 2"
    ));
    let predict = |contents: Vec<u8>, flags: &[&str]| {
        project.write("new", contents);
        project.runexp(&[&["predict", "spec", "new"], flags].concat()).expect(0, &[]).stdout
    };
    let expected = predict(fixture("table.csv"), &[]);
    assert_eq!(Table::parse(&expected).numbers("prediction").len(), 12);
    assert_eq!(predict(gzip(fixture("table.csv")), &[]), expected);
    assert_eq!(predict(fixture("table.parquet"), &[]), expected);
    assert_eq!(predict(fixture("groups.parquet"), &[]), expected);
    let one_sheet = workbook_part_changed("workbook.xml", |xml| {
        String::from_utf8(xml).unwrap().replacen("state=\"visible\"", "state=\"hidden\"", 1).into()
    });
    assert_eq!(predict(one_sheet, &[]), expected);
}

#[test]
fn a_sparse_model_is_the_dense_one() {
    let cell =
        |i: usize, j: usize| if (i * 7 + j * j).is_multiple_of(5) { (1 + (i + j) % 4) as f64 } else { 0.0 };
    let y = |i: usize| cell(i, 1) - 2.0 * cell(i, 5) + (i % 3) as f64;
    let sparse =
        lines("#", 60, |i| (1..=6).fold(y(i).to_string(), |row, j| format!("{row} {j}:{}", cell(i, j))));
    let project = Project::with_data(lines("y,x1,x2,x3,x4,x5,x6", 60, |i| {
        (1..=6).fold(y(i).to_string(), |row, j| format!("{row},{}", cell(i, j)))
    }));
    project.write("data.libsvm", &sparse);
    project.write("wider.libsvm", sparse.replace(" 6:", " 70:1 6:"));
    let model = "[[model]]\npenalty = 'l1'\nalpha = 0.05\n";
    let predict = |file: &str| {
        Table::parse(&project.runexp(&["predict", "spec", file]).expect(0, &[]).stdout).numbers("prediction")
    };
    let dense = project.run(&format!("{DATA}{model}"));
    let expected = predict("data.csv");
    assert_all_close(&predict("data.libsvm"), &expected, 1e-12);
    let run = project.run(&format!("[[dataset]]\npath = 'data.libsvm'\n{model}"));
    assert_eq!(run.table("coefficients").texts("term"), dense.table("coefficients").texts("term"));
    for file in ["data.csv", "data.libsvm", "wider.libsvm"] {
        assert_all_close(&predict(file), &expected, 1e-7);
    }
}
