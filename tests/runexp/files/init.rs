//! `init`, and the other commands that help to start.

use super::*;

/// The spec that `init` writes, once it has run unedited.
#[track_caller]
fn first_run(project: &Project, arguments: &[&str]) -> (String, Run) {
    let spec = project.runexp(&[&["init"], arguments].concat()).expect(0, &["[test]"]).stdout;
    let run = project.run(&spec);
    (spec, run)
}

#[track_caller]
fn assert_has(spec: &str, phrases: &[&str]) {
    phrases.iter().for_each(|phrase| assert!(spec.contains(phrase), "`{phrase}` is not in:\n{spec}"));
}

#[test]
fn real_data_runs_unedited_and_beats_the_baseline() {
    for (file, target, phrase, metric) in [
        ("hitters.csv", "Salary", "missing = \"drop\"", "test_rmse"),
        ("auto.csv", "mpg", "drop = [\"name\"]", "test_rmse"),
        ("wdbc.csv", "diagnosis", "task = \"classification\"", "test_brier"),
    ] {
        let path = repository("experiments/data").join(file);
        let project = Project::new();
        let (spec, run) = first_run(&project, &[path.to_str().unwrap(), "--target", target]);
        assert_has(&spec, &[phrase, "\"forest\"", "\"boosting\"", "features.splines"]);
        assert!(!spec.contains("relative"));
        let mut summary = run.table("summary");
        // It minimises relative errors, and a few large salaries decide the squared ones.
        summary.rows.retain(|row| !row.contains(&"gamma-lasso".into()));
        let losses = summary.numbers(metric);
        assert!(losses[1..].iter().all(|&loss| loss < losses[0]), "{file}: {losses:?}");
    }
}

#[test]
fn unfit_columns_are_dropped_with_their_reasons() {
    let project =
        Project::with_data(lines("order_id;when;\"a\"\"\\\n\u{1b}[0m\";price;copy;x;Kind", 40, |i| {
            let (price, x) = (
                if i == 9 { "tbd".into() } else { format!("{i},5") },
                if i == 3 { String::new() } else { (i % 5).to_string() },
            );
            format!("{i};2024-01-{:02};;{price};{};{x};{}", 1 + i % 28, i % 2, ["a", "b"][i % 2])
        }));
    let (spec, run) = first_run(&project, &["data.csv", "--target", "kind", "--delimiter", ";"]);
    assert_has(
        &spec,
        &["numbers the rows", "dates = [\"when\"]", "is empty", "`tbd` (line 12)", "duplicates the target"],
    );
    assert_has(&spec, &["target = \"Kind\"", "delimiter = \";\"", "missing = \"indicate\"", "relative"]);
    assert!(!spec.contains('\u{1b}'));
    assert!(
        run.table("coefficients")
            .texts("term")
            .iter()
            .all(|term| ["(intercept)", "x", "x=(missing)"].contains(term) || term.contains("when."))
    );
}

#[test]
fn awkward_shapes_run_too() {
    let wide = |i: usize| {
        (0..=300).map(|j| ((i * 31 + j * j * (i + 1)) % 23).to_string()).collect::<Vec<_>>().join(",")
    };
    let wide_header = (0..300).fold("y".to_owned(), |header, j| format!("{header},x{j}"));
    for (csv, phrase) in [
        (lines("x,y", 6, |i| format!("{},{}.5", i * i % 5, i)), "folds = 2"),
        (lines("x,y", 7, |i| format!("{},{}", i * i % 5, i % 2)), "classification"),
        (
            lines("x,y", 50, |i| format!("{},{}", i % 7, if i == 0 { "rare" } else { ["a", "b"][i % 2] })),
            "3 classes",
        ),
        (lines("x,x,,z,y", 20, |i| format!("1,2,3,{},{i}", i % 3)), "columns = [\"z\"]"),
        (lines("y", 20, |i| i.to_string()), "0 features"),
        (lines(&wide_header, 20, wide), "\"lasso\""),
    ] {
        assert_has(&first_run(&Project::with_data(csv), &["data.csv", "--target", "y"]).0, &[phrase]);
    }
}

#[test]
fn every_format_gets_a_spec() {
    let project = Project::new();
    project.write("t.xlsx", fixture("table.xlsx"));
    project.write("t.parquet", fixture("groups.parquet"));
    project.write("t.svm", lines("#", 60, |i| format!("{} {}:1 {}:2", i % 2, 1 + i % 4, 10 + i % 30)));
    assert_has(
        &first_run(&project, &["t.xlsx", "--target", "y", "--sheet", "Data"]).0,
        &["sheet = \"Data\""],
    );
    assert_has(&first_run(&project, &["t.parquet", "--target", "y"]).0, &["`tags` holds lists"]);
    assert_has(&first_run(&project, &["t.svm"]).0, &["39 features", "\"logistic\""]);
}

#[test]
fn init_says_what_it_needs() {
    let project = Project::with_data("x,price\n1,2\n3,4\n");
    project.runexp(&["init", "data.csv"]).expect(2, &["--target", "`x`, `price`"]);
    project.runexp(&["init", "data.csv", "--target", "prize"]).expect(2, &["did you mean `price`?"]);
    project.runexp(&["init", "data.csv", "--target", "price"]).expect(2, &["only 2 rows"]);
}

#[test]
fn every_command_has_examples_and_completions() {
    let project = Project::new();
    let script = project.runexp(&["completions", "bash"]).expect(0, &["--target"]).stdout;
    for command in
        ["init", "run", "plan", "accept", "check", "diff", "list", "show", "predict", "clean", "completions"]
    {
        let help =
            project.runexp(&[command, "--help"]).expect(0, &["Examples:", &format!("runexp {command}")]);
        assert!(script.contains(command) && !help.stdout.contains('\u{1b}'));
    }
}

#[test]
fn a_reader_that_has_gone_away_is_no_error() {
    let project = Project::with_data(lines("x,y", 9, |i| format!("{},{i}", i % 4)));
    for arguments in [&["init", "data.csv", "--target", "y"][..], &["completions", "zsh"], &["--help"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = project.command(BINARY, arguments).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
    }
}

#[test]
fn a_file_without_a_header_keeps_every_row() {
    let csv = lines("", 30, |i| format!("{},{},{}", i * i % 7, i % 4, i * i % 7 + i % 3));
    let project = Project::with_data(csv.trim_start());
    let (spec, run) = first_run(&project, &["data.csv", "--no-header", "--target", "c3"]);
    assert_has(&spec, &["header = false", "30 rows"]);
    assert_eq!(read_json(run.folder.join("report.json"))["data"][0]["rows"], 30);
}
