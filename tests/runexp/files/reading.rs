//! Files as people save them.

use crate::support::*;
use crate::synthetic::Data;

const CLEAN: &str = "x,size,y\n1.5,1200.25,-3\n-2.25,7,4.5\n0,0.125,1e-3\n3,15,8\n";
const OLS: &str = "[[model]]\npenalty = 'none'\n[cv]\nscheme = 'none'\n";

fn hash(contents: impl AsRef<[u8]>, keys: &str) -> String {
    Project::with_data(contents).hash(&format!("{DATA}{keys}\n{OLS}"))
}

fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(i, line)| change(i, line) + "\n").collect()
}

#[test]
fn the_same_table_has_the_same_hash_however_it_is_saved() {
    let semicolons = CLEAN.replace(',', ";");
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " , "),
        each_line(CLEAN, |_, line| format!("  {} ", line.replace(',', "    "))),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace('\n', "\n\n , ,\n"),
        each_line(CLEAN, |_, line| format!("\"{}\"", line.replace(',', "\", \""))),
        format!("Sales by y, spring\n\n{CLEAN}"),
        semicolons.replace('.', ","),
        semicolons.replace('.', ",").replace("1200", "1.200"),
        CLEAN
            .replace("1200.25", "\"1,200.25\"")
            .replace("-3", "−3")
            .replace("\n0,", "\n-0.0,")
            .replace(",7", ",+7"),
        each_line(CLEAN, |i, line| if i == 0 { format!(",{line}") } else { format!("{},{line}", i - 1) }),
        each_line(
            &CLEAN.replace(',', " "),
            |i, line| if i == 0 { line.into() } else { format!("\"{i}\" {line}") },
        ),
    ];
    let clean = hash(CLEAN, "");
    for variant in variants {
        assert_eq!(hash(&variant, ""), clean, "{variant:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(hash(utf16, ""), clean);
    let notes = each_line(CLEAN, |i, line| {
        format!("{line},{}", ["note", "\"two\nlines, \"\"quoted\"\"\"", "5\" pipe", "", "é"][i])
    });
    assert_eq!(hash(notes, "drop = ['Note']"), clean);
}

#[test]
fn a_fault_is_named_by_file_line_and_column() {
    let cases: [(&[u8], &[&str]); 13] = [
        (b"x,y\n1,2\n\nthree,4\n", &["data.csv, line 4, column `x`", "`three`", "drop"]),
        (b"x,y\r\n1,2\r\n3,inf\r\n", &["line 3, column `y`", "finite"]),
        (b"x,y\n1,2\n3,NA\n", &["line 3, column `y`", "missing"]),
        (b"x,y\n1,2\n3,4\n5\n", &["line 4", "1 fields but the header has 2"]),
        (b"x,y\n1,2\n3,4\n5,6,7\n", &["line 4", "3 fields"]),
        (b"x,y\n1,2\n\"3,4\n5,6\n", &["line 3", "never closes"]),
        (b"x;y\n1,234;2\n", &["line 2, column `x`", "decimal"]),
        (b"x;y\n1.234;2\n", &["line 2, column `x`", "decimal"]),
        (b"x,y,\n1,2,3\n", &["column 3 has no name"]),
        (b"x,x,y\n1,2,3\n", &["both named `x`"]),
        (b"gr\xf6\xdfe,y\n1,2\n", &["line 1", "`encoding`"]),
        (b"x,y\n", &["no rows"]),
        (b"", &["no header"]),
    ];
    for (contents, phrases) in cases {
        Project::with_data(contents).attempt(&format!("{DATA}{OLS}")).expect(2, phrases);
    }
}

#[test]
fn odd_cells_do_not_mislead() {
    let impute = "missing = 'impute'";
    let answers = "ok,y,z\nn,1,\ny,2,5\nn,3,6\n";
    assert_eq!(hash(answers, impute), hash(answers, &format!("{impute}\nskip_rows = 0")));
    let choices = "c,y\n\"1,2\",1.125\nall,0.5\nall,2.5\n";
    assert_eq!(hash(choices, "categorical = ['c']"), hash(choices, "categorical = ['c']\ndecimal = '.'"));
    assert_eq!(hash("c,y\nKöln,2\nKo\u{308}ln,3\n", ""), hash("c,y\nKöln,2\nKöln,3\n", ""));
    let row_names = "\"x\" \"y\"\n\"Fiat 128\" 1 2\n\"Valiant\" 3 4\n\"Merc\" 5 7\n";
    assert_eq!(hash(row_names, ""), hash("x,y\n1,2\n3,4\n5,7\n", ""));
}

#[test]
fn keys_settle_what_is_ambiguous() {
    assert_eq!(hash("x;y\n1,234;2\n", "decimal = ','"), hash("x,y\n1.234,2\n", ""));
    assert_eq!(hash("x;y\n1,234;2\n", "decimal = '.'"), hash("x,y\n1234,2\n", ""));
    assert_eq!(hash(b"gr\xf6\xdfe,y\n1,2\n", "encoding = 'windows-1252'"), hash("größe,y\n1,2\n", ""));
    assert_eq!(hash("y:x\nx:y\n1:2\n", "delimiter = ':'\nskip_rows = 1"), hash("x,y\n1,2\n", ""));
}

#[test]
fn a_file_of_many_blocks_keeps_its_rows_and_line_numbers() {
    let data = Data::draw(0, 40_000, 3, 0.0);
    let noted =
        each_line(&data.csv(), |i, line| format!("{line},{}", if i == 0 { "note" } else { "\"a,\n\"\"b\"" }));
    assert_eq!(hash(&noted, "drop = ['note']"), hash(data.csv(), ""));
    let project = Project::with_data(data.csv());
    assert_close(
        project.run(&format!("{DATA}[[model]]\nkind = 'baseline'")).coefficients("baseline")[0],
        mean(&data.y),
        1e-12,
    );
    project.write("data.csv", noted + "1,2,oops,4,\n");
    project.attempt(&format!("{DATA}drop = ['note']\n{OLS}")).expect(2, &["line 80002, column `x2`"]);
}
