//! Files that would take all memory or all day.

use super::*;

#[test]
fn what_expands_without_end_is_refused() {
    let endless =
        |start: &str, repeated: &str| [gzip(start), gzip(repeated.repeat(1 << 20)).repeat(40)].concat();
    let row = format!("{},2\n", "1".repeat(14));
    plan("t.csv.gz", endless("x,y\n", &row), Y).expect(2, &["t.csv.gz", "expands more than 100 times"]);
    plan("t.csv.gz", endless("x,y\n1,", "22"), Y).expect(2, &["expands more than 100 times"]);
    plan("t.csv.gz", endless("x,y\n1,2\n", "\n"), Y).expect(2, &["blank lines"]);
    plan("t.libsvm.gz", endless("1 1:1\n", "\n"), "").expect(2, &["blank lines"]);
    let padded = workbook_part_changed("sheet2.xml", |xml| [vec![b' '; 70 << 20], xml].concat());
    plan("t.xlsx", padded, Y).expect(2, &["expands more than 100 times"]);
}

#[test]
fn a_far_cell_or_index_is_refused() {
    plan("t.libsvm", format!("1 1:1\n2 {}:1\n", 1u64 << 40), "").expect(2, &["line 2", "limit of 10000000"]);
    let far = workbook_part_changed("sheet2.xml", |xml| {
        String::from_utf8(xml).unwrap().replace("\"P16\"", "\"ZZZZ16\"").into()
    });
    plan("t.xlsx", far, &format!("{Y}sheet = 'Data'")).expect(2, &["t.xlsx"]);
}

#[test]
fn init_and_predict_keep_to_the_memory_limit() {
    let project = Project::with_data(lines("x,y", 20_000, |i| format!("{},{i}", i % 7)));
    project
        .runexp(&["init", "data.csv", "--target", "y", "--memory", "100K"])
        .expect(2, &["data.csv needs", "100.00 KiB"]);
    project.run(&format!("{DATA}{BASELINE}"));
    let predict = |file| project.runexp(&["predict", "spec", file, "--memory", "100K"]);
    assert_eq!(predict("data.csv").expect(0, &[]).stdout.lines().count(), 20_001);
    let mut wordy = zip::ZipWriter::new_append(std::io::Cursor::new(fixture("table.xlsx"))).unwrap();
    wordy.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    write!(wordy, "<sst>{}</sst>", "<si><t>word</t></si>".repeat(50_000)).unwrap();
    project.write("t.xlsx", wordy.finish().unwrap().into_inner());
    predict("t.xlsx").expect(2, &["t.xlsx needs", "100.00 KiB"]);
}
