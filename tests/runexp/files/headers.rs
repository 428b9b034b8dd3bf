//! Files without a header, and headers that look like data.

use super::*;

const HEADERLESS: &[&str] = &["no header", "`header = false`", "--no-header"];

fn numeric_row(i: usize) -> String {
    format!("{},{},{}.5,{}", (5 + 7 * i) % 12 + 4, 100 + 3 * i, 20 + i % 13, i % 2)
}

fn textual_row(i: usize) -> String {
    format!("{},{},{}", ["low", "high"][i % 2], ["red", "green", "blue"][i % 3], ["good", "bad"][i / 5 % 2])
}

fn rows(count: usize, row: fn(usize) -> String) -> String {
    (0..count).map(|i| row(i) + "\n").collect()
}

#[test]
fn columns_without_a_header_are_numbered_and_no_row_is_lost() {
    let named = lines("c1,c2,c3,c4", 40, numeric_row);
    let expected = identity("t.csv", &named, "target = 'c3'");
    assert_eq!(expected.1, 40);
    assert_eq!(identity("t.csv", &named, "target = 'c3'\nheader = true"), expected);
    let (bare, keys) = (rows(40, numeric_row), "target = 'c3'\nheader = false\n");
    for text in [bare.clone(), bare.replace(',', "  "), bare.replace('\n', ",\r\n")] {
        assert_eq!(identity("t.data", text, keys), expected);
    }
    assert_eq!(identity("t.data", format!("A title\n{bare}"), &format!("{keys}skip_rows = 1")), expected);
    let gap_first = bare.replacen(",0\n", ",\n", 1);
    assert_eq!(identity("t.data", gap_first, &format!("{keys}missing = 'impute'")).1, 40);
    let renamed = fixture_text("shops.csv").replace("city,size,rate,y", "c1,c2,c3,c4");
    assert_eq!(
        identity("t.xlsx", fixture("headerless.xlsx"), keys),
        identity("t.csv", renamed, "target = 'c3'")
    );
}

#[test]
fn a_row_of_data_is_never_taken_for_the_header() {
    for (text, targets) in [
        (rows(40, numeric_row), ["4", "5", "c4", "y"]),
        (rows(200, numeric_row), ["277", "100", "0", "20.5"]),
        (rows(40, textual_row), ["good", "bad", "blue", "class"]),
    ] {
        for target in targets {
            plan("t.data", &text, &format!("target = '{target}'")).expect(2, HEADERLESS);
        }
    }
    let with_odd_row = rows(20, numeric_row) + "1000,2000,3000,4000\n" + &rows(20, numeric_row);
    plan("t.data", with_odd_row, "target = '3000'").expect(2, HEADERLESS);
    plan("t.xlsx", fixture("headerless.xlsx"), "target = 'Oslo'").expect(2, HEADERLESS);
    plan("t.csv", fixture("shops.csv"), "target = 'Oslo'").expect(2, &["unknown column `Oslo`"]);
}

#[test]
fn numbers_may_name_columns() {
    for (header, target) in [
        ("0,1,2,3", "2"),
        ("2019,2020,2021,2022", "2021"),
        ("1100.5,1102.25,1105,1109", "1105"),
        ("10,100,21,y", "21"),
        ("Sales of 2020\n\n1990,2000,2005,2020", "2005"),
    ] {
        assert_eq!(identity("t.csv", lines(header, 40, numeric_row), &format!("target = '{target}'")).1, 40);
    }
    let doubtful = lines("8,120,25.5,1", 40, numeric_row);
    plan("t.csv", &doubtful, "target = '120'").expect(2, &["`header = true`"]);
    assert_eq!(identity("t.csv", doubtful, "target = '120'\nheader = true").1, 40);
}

#[test]
fn init_and_predict_take_no_header() {
    let project = Project::with_data(lines("c1,c2,c3,c4", 40, numeric_row));
    project.write("bare.csv", rows(40, numeric_row));
    project.runexp(&["init", "bare.csv", "--target", "4"]).expect(2, HEADERLESS);
    project.runexp(&["init", "bare.csv", "--target", "c3", "--no-header"]).expect(0, &["40 rows"]);
    project.run("[[dataset]]\npath = 'data.csv'\ntarget = 'c3'\n[[model]]\npenalty = 'none'");
    let expected = project.runexp(&["predict", "spec", "data.csv"]).expect(0, &[]).stdout;
    assert_eq!(project.runexp(&["predict", "spec", "bare.csv", "--no-header"]).stdout, expected);
    project.runexp(&["predict", "spec", "bare.csv"]).expect(2, HEADERLESS);
}

#[test]
fn a_header_may_be_a_comment_or_lack_the_row_names() {
    let row = |i: usize| format!("{i}.5 {}", i * i % 7);
    let expected = identity("t.txt", lines("y x", 9, row), Y);
    for header in ["# y x", "#y x", "# Made by a script\n# y x"] {
        assert_eq!(identity("t.txt", lines(header, 9, row), Y), expected, "{header}");
    }
    assert_eq!(identity("t.csv", lines("# y,x", 9, |i| row(i).replace(' ', ",")), Y), expected);
    assert_eq!(identity("t.txt", lines("y x", 9, |i| format!("{i} {}", row(i))), Y), expected);
}
