//! Results, baselines and models of format 1. tests/data/format-1/make.sh wrote them.

use crate::support::*;

const NAMES: [&str; 3] = ["linear", "numeric", "changed"];

fn project() -> Project {
    let (project, folder) = (Project::new(), repository("tests/data/format-1"));
    for file in walkdir::WalkDir::new(&folder)
        .into_iter()
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
    {
        project.write(file.strip_prefix(&folder).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    project
}

fn printed(project: &Project, arguments: &[&str]) -> String {
    project.runexp(arguments).expect(0, &[]).stdout
}

#[test]
fn they_show_and_diff_the_same() {
    let project = project();
    for name in NAMES {
        let shown = ["text", "markdown", "latex", "csv"]
            .map(|format| printed(&project, &["show", name, "--format", format]));
        assert_eq!(shown.concat(), project.read(&format!("printed/{name}-show.txt")));
    }
    assert_eq!(printed(&project, &["diff", "numeric", "reseeded"]), project.read("printed/diff.txt"));
}

#[test]
fn every_kind_predicts_the_same() {
    let project = project();
    for name in NAMES {
        let summary = Table::parse(&printed(&project, &["show", name, "--format", "csv"]));
        let predict = |row: &Vec<String>| {
            printed(&project, &["predict", name, "new.csv", "--dataset", &row[0], "--model", &row[1]])
        };
        let texts = [
            summary.rows.iter().map(predict).collect(),
            project.read(&format!("printed/{name}-predict.txt")),
        ];
        let [found, expected] =
            texts.each_ref().map(|text: &String| text.split([',', '\n']).collect::<Vec<_>>());
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.into_iter().zip(expected) {
            // The last digit may differ on another type of CPU.
            match expected.parse() {
                Ok(number) => assert_close(found.parse().unwrap(), number, 1e-12),
                Err(_) => assert_eq!(found, expected),
            }
        }
    }
}

#[test]
fn baselines_hold_under_their_hashes_unless_a_default_has_changed() {
    let project = project();
    for name in NAMES {
        let outcome = project.runexp(&["check", &format!("{name}.toml"), "--json"]).json();
        assert_eq!(outcome["old_hash"], outcome["new_hash"]);
        assert_eq!(outcome["status"], if name == "changed" { "drift" } else { "ok" }, "{outcome}");
    }
}

#[test]
fn a_baseline_without_predictions_cannot_vouch_for_new_data() {
    let project = project();
    let mut table = Table::parse(&project.read("data.csv"));
    table.rows.iter_mut().for_each(|row| row[4] = (row[4].parse::<f64>().unwrap() + 1000.0).to_string());
    let lines: Vec<String> =
        [&table.header].into_iter().chain(&table.rows).map(|row| row.join(",")).collect();
    project.write("data.csv", lines.join("\n"));
    project.runexp(&["check", "numeric.toml"]).expect(1, &["price/knn: the baseline is too old"]);
}
