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
