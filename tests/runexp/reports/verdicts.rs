//! Which models the table tells from the best, and what it says that the scores are about.

use crate::support::*;
use crate::synthetic::Random;

#[test]
fn false_alarms_stay_near_five_percent() {
    // Each model squares another of five columns that play the same part, so all are equally good.
    const DATASETS: usize = 400;
    let (project, mut random, mut spec) = (Project::new(), Random::new(0), "metrics = ['mse']\n".to_owned());
    for dataset in 0..DATASETS {
        let csv = random.csv("x0,x1,x2,x3,x4,y", 100, |random, _| {
            let x = [(); 5].map(|()| random.below(3401) as f64 / 1000.0 - 1.7);
            let y = x.iter().map(|x| x * x / 2.0).sum::<f64>() + random.normal();
            format!("{},{y}", x.map(|x| x.to_string()).join(","))
        });
        project.write(&format!("d{dataset}.csv"), csv);
        spec += &format!("[[dataset]]\npath = 'd{dataset}.csv'\ntarget = 'y'\n");
    }
    spec.extend(
        (0..5).map(|j| {
            format!("[[model]]\npenalty = 'none'\nfeatures = {{ degree = 2, expand = ['x{j}'] }}\n")
        }),
    );
    spec += "[cv]\nscheme = 'none'\n[report]\nhtml = false\n[test]\nfolds = 5\nrepeats = 5";
    let pairs = project.run_with(&spec, &["--no-cache"]).table("comparisons");
    let has_alarm = |own: &&[&str]| own.iter().any(|p| p.parse().is_ok_and(|p: f64| p < 0.05));
    let share = pairs.texts("p_best").chunks(10).filter(has_alarm).count() as f64 / DATASETS as f64;
    // Three standard errors of the simulation, either way.
    assert!((share - 0.05).abs() < 0.033, "{share}");
}

#[test]
fn holms_adjustment_for_the_marks_covers_only_the_pairs_with_the_best() {
    let (project, data) = super::with_datasets(1);
    let run = project.run(&format!("metrics = ['mse']\n{data}{}{}", super::MODELS, super::FOLDS));
    let (pairs, p) = (run.table("comparisons"), numbers(&super::reference()["folds"]["p_value"]));
    let scores = run.table("summary").numbers("test_mse");
    // The pairs are ols and ridge, ols and the baseline, and ridge and the baseline.
    let (with_baseline, without_best) = if scores[0] < scores[1] { (1, 2) } else { (2, 1) };
    let found = pairs.texts("p_best");
    assert_close(found[with_baseline].parse().unwrap(), 2.0 * p[with_baseline], 1e-8);
    assert_close(found[0].parse().unwrap(), p[0].max(2.0 * p[with_baseline]), 1e-8);
    assert_eq!(found[without_best], "");
}

#[test]
fn a_first_run_on_the_tutorials_file_tells_the_baseline_from_the_best() {
    let (project, file) = (Project::new(), repository("experiments/data/hitters.csv"));
    let spec = project.runexp(&["init", file.to_str().unwrap(), "--target", "Salary"]).stdout;
    for seed in 0..3 {
        let table = project.attempt(&format!("seed = {seed}\n{spec}")).expect(0, &[" *"]).stdout;
        assert!(
            table.contains("\nbaseline   ") && !table.contains("baseline ≈") && !table.contains("baseline ?"),
            "{table}"
        );
    }
}

#[test]
fn every_table_names_the_positive_class() {
    let project = Project::with_data(
        Random::new(1)
            .csv("x,y", 40, |random, i| format!("{},{}", random.normal(), ["case", "control"][i % 2])),
    );
    let run = project.run(&format!("{DATA}positive_class = 'case'\n[[model]]\nkind = 'naive_bayes'"));
    for (format, phrase) in [
        ("text", "positive class case"),
        ("markdown", "positive class case"),
        ("latex", "Positive class: case"),
        ("json", "\"positive_class\": \"case\""),
    ] {
        project.runexp(&["show", "spec", "--format", format]).expect(0, &[phrase]);
    }
    assert_eq!(run.table("summary").texts("positive_class"), ["case"]);
    assert!(std::fs::read_to_string(run.folder.join("report.html")).unwrap().contains("positive class case"));
}
