//! Compressed files, archives, folders, pipes, ARFF, and the formats that are refused.

use super::*;

fn zipped(files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, contents) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(contents).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn one_table_is_the_same_in_every_wrapping() {
    let (csv, expected) = (fixture("shops.csv"), identity("t.csv", fixture("shops.csv"), Y));
    assert_eq!((expected.1, expected.2), (12, 3));
    for name in [
        "shops.csv.bz2",
        "shops.csv.xz",
        "shops.csv.zst",
        "shops.xlsb",
        "merged.xlsx",
        "merged.xls",
        "merged.ods",
        "declared_total.xlsx",
        "typed_total.xlsx",
        "indexed.parquet",
        "wide.parquet",
    ] {
        assert_eq!(identity("t", fixture(name), Y), expected, "{name}");
    }
    let extras = [("__MACOSX/._t.csv", vec![0]), ("README.txt", "Shops".into()), ("data/t.csv", csv.clone())];
    for (case, contents) in [
        zipped(&extras),
        zipped(&[("t.xlsx", fixture("merged.xlsx"))]),
        gzip(fixture("wide.parquet")),
        [gzip(&csv), vec![0; 9000]].concat(),
        (fixture_text("shops.csv").replace('\n', "\r") + "\n").into(),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(identity("t", contents, Y), expected, "{case}");
    }
}

#[test]
fn what_is_not_read_is_named() {
    let (csv, xz) = (fixture("shops.csv"), fixture("shops.csv.xz"));
    let cases: [(Vec<u8>, &[&str]); 9] = [
        (b"ARROW1\0\0".into(), &["is a Feather", "to_parquet"]),
        (b"<stata_dta><header>".into(), &["is a Stata file", "read_stata"]),
        (b"\x72\x02\x01\0\x04\0".into(), &["is a Stata file"]),
        (b"{\"x\": 1, \"y\": 2}\n".into(), &["is JSON", "lines=True"]),
        (gzip("[\n {\"x\": 1, \"y\": 2}]"), &["is JSON"]),
        (zipped(&[("a.csv", csv.clone()), ("b.csv", csv.clone())]), &["several files: `a.csv`, `b.csv`"]),
        (zipped(&[("a.csv.gz", gzip(&csv))]), &["packed twice"]),
        (xz[..xz.len() - 30].into(), &["cannot read t", "complete"]),
        (zipped(&[("a.csv", vec![b'1'; 70 << 20])]), &["expands more than 100 times"]),
    ];
    for (contents, phrases) in cases {
        plan("t", contents, Y).expect(2, phrases);
    }
    let endless = zstd::encode_all("1234567,2\n".repeat(1 << 20).as_bytes(), 1).unwrap().repeat(8);
    plan("t", endless, "header = false\ntarget = 'c2'").expect(2, &["expands more than 100 times"]);
}

#[test]
fn a_folder_of_parquet_parts_is_one_table() {
    let project = Project::with_data(fixture("shops.csv"));
    let spec =
        |path: &str| format!("{BASELINE}[[dataset]]\npath = {path:?}\n{Y}columns = ['city', 'size', 'rate']");
    let partitioned = repository("tests/data/formats/parts");
    assert_eq!(project.hash(&spec(partitioned.to_str().unwrap())), project.hash(&spec("data.csv")));

    let part = |city: &str| fixture(&format!("parts/city={city}/0.parquet"));
    for (name, city) in [("1", "K%C3%B6ln"), ("2", "Oslo"), ("10", "S%C3%A3o%20Paulo")] {
        project.write(&format!("spark/part-{name}.parquet"), part(city));
    }
    project.write("spark/_SUCCESS", "");
    project.write("spark/.part-1.parquet.crc", "crc");
    let without_city = |path| spec(path).replace("'city', ", "");
    assert_eq!(project.hash(&without_city("spark")), project.hash(&without_city("data.csv")));
    project.write("spark/other.parquet", fixture("hours.parquet"));
    project.attempt(&without_city("spark")).expect(2, &["other.parquet lacks the column `size`"]);
    project.write("spark/notes.txt", "notes");
    project.attempt(&without_city("spark")).expect(2, &["notes.txt is not a Parquet file"]);
}

#[test]
fn standard_input_is_read_like_a_file() {
    let project = Project::with_data(fixture("codes.csv"));
    let piped = |file: &str, arguments: &str| {
        project.execute("sh", &["-c", &format!("cat {file} | \"$0\" {arguments}"), BINARY]).expect(0, &[])
    };
    let twice = |path| {
        format!(
            "{BASELINE}[[dataset]]\nname = 'a'\npath = '{path}'\n{Y}[[dataset]]\nname = 'b'\npath = '{path}'\n{Y}"
        )
    };
    let expected = project.hash(&twice("data.csv"));
    project.write("specs/piped.toml", twice("-"));
    project.run(&format!("{DATA}[[model]]\npenalty = 'l2'\nalpha = 1"));
    let predictions = project.runexp(&["predict", "spec", "data.csv"]).stdout;
    for contents in
        [fixture("codes.csv"), gzip(fixture("codes.csv")), fixture("codes.parquet"), fixture("codes.xlsx")]
    {
        project.write("piped", contents);
        assert_eq!(piped("piped", "plan specs/piped.toml --json").json()["hash"], expected);
        assert_eq!(piped("piped", "predict spec -").stdout, predictions);
    }
    piped("data.csv", "init - --target y").expect(0, &["path = \"-\""]);
}

#[test]
fn arff_is_read_with_its_declared_categories() {
    let csv = "size,home town,grade,y\n1.5,\"Rock, Paper\",1,2\n0,O'Hare,2,4.5\n,Oslo,1,0\n";
    let expected = identity("t.csv", csv, &format!("{Y}missing = 'impute'\ncategorical = ['grade']"));
    let start = "% About y\n@RELATION shops\n\n@attribute size REAL\n@attribute 'home town' string\n\
        @attribute grade{1, 2}\n@attribute y numeric\n@data\n";
    let dense = "1.5, 'Rock, Paper', 1, 2\n% A comment\n0,'O\\'Hare',2,4.5\n?,Oslo,1,0 % Another\n";
    let sparse = "{0 1.5, 1 \"Rock, Paper\", 3 2}\n{1 \"O'Hare\",2 2,3 4.5}\n{0 ?, 1 Oslo}\n";
    for rows in [dense, sparse] {
        assert_eq!(identity("t.arff", [start, rows].concat(), &format!("{Y}missing = 'impute'")), expected);
    }
    for (row, phrase) in
        [("1,a,2", "3 values"), ("{9 1}", "`9`"), ("1,'a,2,3", "never closes"), ("{0 1},{2}", "weights")]
    {
        plan("t.arff", [start, row].concat(), Y).expect(2, &["t.arff, line 9", phrase]);
    }
}

#[test]
fn durations_are_days_and_formulas_need_values() {
    let days = "span,y\n0,0\n0.75,1\n1.5,4\n2.25,9\n";
    assert_eq!(
        identity("t", fixture("formulas.xlsx"), &format!("{Y}drop = ['twice']")),
        identity("t", days, Y)
    );
    plan("t", fixture("formulas.xlsx"), Y).expect(2, &["row 2, column `twice`", "no stored value"]);
}

#[test]
fn libsvm_columns_follow_the_indices_in_use() {
    let project = Project::new();
    let row = |i: usize| format!("{} 5:{i} {}:1 9999999:{}", 2 * i + 3 * (i * i % 7), 70 + i % 9, i * i % 7);
    project.write("t.svm", lines("#", 50, row));
    let spec = "[[dataset]]\npath = 't.svm'\n[[model]]\npenalty = 'l1'\nalpha = 1e-9";
    let coefficients = project.run_with(spec, &["--memory", "100M"]).table("coefficients");
    assert_close(coefficients.only("term", "x5").number("estimate"), 2.0, 1e-6);
    assert_close(coefficients.only("term", "x9999999").number("estimate"), 3.0, 1e-6);
    assert_eq!(identity("t.svm", lines("#", 50, row), "").2, 11);
    project.write("new.svm", "0 5:1 6:50 70:1 9999999:2\n");
    let printed = project.runexp(&["predict", "spec", "new.svm"]).expect(0, &[]).stdout;
    assert_close(Table::parse(&printed).number("prediction"), 8.0, 1e-6);
}
