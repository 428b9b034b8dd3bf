//! What columns are taken for: numbers, categories, classes, gaps and weights.

use super::*;

fn table(count: usize, x: impl Fn(usize) -> String) -> String {
    lines("x,y", count, |i| format!("{},{}", x(i), i * i % 17))
}

fn shape(csv: &str, keys: &str) -> (String, u64, u64) {
    identity("t.csv", csv, &format!("{Y}{keys}"))
}

fn attempt(csv: &str, keys: &str) -> Outcome {
    plan("t.csv", csv, &format!("{Y}{keys}"))
}

#[test]
fn a_stray_word_is_an_error_wherever_it_is() {
    for (row, word) in [(0, "none"), (17, "inf"), (89_999, "-"), (60_000, "1e999")] {
        let csv = table(90_000, |i| if i == row { word.into() } else { (i % 3).to_string() });
        attempt(&csv, "missing = 'impute'")
            .expect(2, &[&format!("t.csv, line {}, column `x`: `{word}`", row + 2)]);
    }
    let censored = table(90, |i| if i % 3 == 0 { format!("{i}.5") } else { "<LOD".into() });
    attempt(&censored, "").expect(2, &["line 3, column `x`: `<LOD`"]);
    let rooms = table(40, |i| ["1", "2", "3+"][i % 3].into());
    attempt(&rooms, "").expect(2, &["`3+`", "`categorical`"]);
    assert_eq!(shape(&rooms, "categorical = ['x']").1, 40);
}

#[test]
fn ids_and_dates_are_not_features_unless_listed() {
    for (csv, phrase) in [
        (table(30, |i| format!("user {i}")), "looks like an ID"),
        (table(30, |i| format!("2024-01-0{}", 1 + i % 3)), "holds dates"),
        (table(30, |i| format!("{}/3/2024", 1 + i % 3)), "holds dates"),
    ] {
        attempt(&csv, "").expect(2, &["`x`", phrase, "`drop`"]);
        assert_eq!(shape(&csv, "categorical = ['x']").2, 1);
    }
    attempt(&table(9, |_| "NA".into()), "missing = 'impute'").expect(2, &["`x` has no values"]);
}

#[test]
fn every_spelling_of_a_gap_is_one() {
    for others in [["1.5", "2"], ["red", "green"]] {
        let with = |gap: &str| table(9, |i| if i == 4 { gap.into() } else { others[i % 2].into() });
        let (imputed, dropped) =
            (shape(&with(""), "missing = 'impute'"), shape(&with(""), "missing = 'drop'"));
        assert_eq!((imputed.1, dropped.1), (9, 8));
        for gap in ["NA", "N/A", "NaN", "null", "?", " ", "\"\""] {
            assert_eq!(shape(&with(gap), "missing = 'impute'"), imputed, "{gap}");
            attempt(&with(gap), "").expect(2, &["line 6, column `x`", "missing = ", "\"impute\""]);
        }
    }
    assert_eq!(shape("x,y\n1,2\n2,\n,5\n4,7\n", "missing = 'impute'").1, 3);
    assert_eq!(shape(&table(9, |i| ["NA", "EU", "APAC"][i % 3].into()), "missing = 'drop'").1, 9);
}

#[test]
fn weights_are_checked_and_rows_of_none_dropped() {
    let with = |weight: &str| format!("x,w,y\n1,2,3\n2,{weight},5\n3,1,4\n");
    let (_, rows, columns) = shape(&with("0"), "weights = 'w'");
    assert_eq!((rows, columns), (2, 1));
    for (weight, phrase) in [("-1", "negative"), ("", "missing"), ("heavy", "`heavy`")] {
        attempt(&with(weight), "weights = 'w'\nmissing = 'drop'").expect(2, &["line 3, column `w`", phrase]);
    }
}

#[test]
fn the_task_follows_from_the_target() {
    let with = |labels: [&str; 2]| lines("x,y", 8, |i| format!("{i},{}", labels[i % 2]));
    for labels in [["0", "1"], ["-1", "+1"], ["no", "yes"], ["FALSE", "True"]] {
        let (csv, [first, last]) = (with(labels), labels);
        let inferred = shape(&csv, "");
        assert_eq!(shape(&csv, &format!("task = 'classification'\npositive_class = '{last}'")), inferred);
        assert_ne!(shape(&csv, &format!("positive_class = '{first}'")), inferred);
    }
    assert_eq!(
        shape(&with(["false", "true"]), "task = 'regression'"),
        shape(&with(["0", "1"]), "task = 'regression'")
    );
    assert_eq!(shape(&with(["1", "2"]), ""), shape(&with(["1", "2"]), "task = 'regression'"));
    attempt(&with(["a", "a"]), "").expect(2, &["single class, `a`"]);
    attempt(&lines("x,y", 8, |i| format!("{i},{i}.5")), "task = 'classification'").expect(2, &["continuous"]);
    attempt(&with(["a", "b"]), "task = 'regression'").expect(2, &["line 2, column `y`"]);
    attempt(&with(["no", "yes"]), "positive_class = 'Yes'").expect(2, &["did you mean `yes`?"]);
    attempt(&with(["1", "2"]), "positive_class = 2").expect(2, &["no effect in a regression"]);
}

#[test]
fn a_split_column_may_be_named_twice_and_differ_in_every_row() {
    let csv = lines("x,Row Id,y", 30, |i| format!("{i},r{i},{}", i % 7));
    let splits = "[cv]\nscheme = 'column'\ncolumn = 'row_id'\n[test]\nscheme = 'column'\ncolumn = 'Row Id'\nholdout = 'r3'";
    let project = Project::with_data(csv);
    let run = project.run(&format!("{DATA}[[model]]\npenalty = 'none'\n{splits}"));
    assert_eq!(run.table("folds").rows.len(), 29);
}

#[test]
fn an_order_must_sort_by_time() {
    let order = |date: fn(usize) -> String| {
        attempt(
            &lines("x,t,y", 20, |i| format!("{i},{},{}", date(i), i % 7)),
            "[test]\nscheme = 'time_series'\nfolds = 2\norder = 't'",
        )
    };
    order(|i| format!("2024-03-{:02} 09:30", i + 1)).expect(0, &[]);
    order(|i| format!("{}/3/2024", i + 1)).expect(0, &[]);
    order(|i| format!("{}/{}/2024", i % 5 + 1, i / 5 + 1))
        .expect(2, &["`1/1/2024` in `t`", "the day or the month", "2024-01-31"]);
}

#[test]
fn likely_slips_are_warned_of() {
    let csv = lines("colour,cents,x,y", 20, |i| {
        format!("{},{},{},{}.5", ["red", "Red", "blue"][i % 3], 100 * i + 50, i % 4, i)
    });
    let warnings = Project::with_data(csv).attempt(&format!("{DATA}{BASELINE}"));
    let warnings = warnings.expect(0, &["`Red` and `red`", "`cents` duplicates the target"]).stderr;
    assert!(!warnings.contains("`x`"), "{warnings}");
}

#[test]
fn predict_knows_levels_by_value_and_gaps_by_the_model() {
    let project =
        Project::with_data(lines("x,y", 12, |i| format!("{},{}", ["a", "b", "c"][i % 3], 10 * (i % 3))));
    let predict = |keys: &str, rows: &str| {
        project.run(&format!("{DATA}{keys}\n[[model]]\npenalty = 'none'\n[cv]\nscheme = 'none'"));
        project.write("new.csv", format!("row,x\n{rows}"));
        project.runexp(&["predict", "spec", "new.csv"])
    };
    let numbers = |outcome: Outcome| Table::parse(&outcome.expect(0, &[]).stdout).numbers("prediction");
    assert_all_close(&numbers(predict("", "1,c\n2, b\n3,unseen\n4,7\n")), &[20.0, 10.0, 10.0, 10.0], 1e-12);
    assert_eq!(predict("", "").expect(0, &[]).stdout, "prediction\n");
    predict("", "1,c\n2,\n").expect(2, &["new.csv, line 3, column `x`", "impute"]);
    assert_all_close(&numbers(predict("missing = 'impute'", "1,c\n2,\n")), &[20.0, 0.0], 1e-12);
}
