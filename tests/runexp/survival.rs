//! Survival data as a user meets it.

use crate::support::*;
use crate::synthetic::Random;

const COX: &str = "event = 'died'\n[[model]]\nname = 'm'\nkind = 'cox'\n";

/// `died` gets a row's number and its arm.
fn trial(died: impl Fn(usize, usize) -> bool) -> Project {
    Project::with_data(Random::new(0).csv("age,arm,y,died", 240, |random, i| {
        let (age, arm) = (random.normal(), random.below(3));
        format!(
            "{age},{},{},{}",
            ["a", "b", "c"][arm],
            (30.0 * (random.normal() - age).exp()).ceil(),
            u8::from(died(i, arm))
        )
    }))
}

#[test]
fn folds_share_the_events_out_and_one_without_any_is_named() {
    let (project, spec) = (trial(|i, _| i < 6), format!("{DATA}{COX}penalty = 'l2'\n[cv]\n"));
    assert!(!project.run(&format!("{spec}folds = 3")).warnings().contains(&"data"));
    project
        .attempt(&format!("{spec}folds = 3\nshuffle = false\nstratify = false"))
        .expect(2, &["training rows of fold 0", "have no events"]);
    project.attempt(&format!("{spec}folds = 8")).expect(0, &["holds out no events"]);
}

#[test]
fn an_arm_without_events_is_named() {
    let project = trial(|_, arm| arm != 2);
    project.attempt(&format!("{DATA}{COX}penalty = 'none'")).expect(3, &["along `arm=c`"]);
    project.attempt(&format!("{DATA}{COX}penalty = 'scad'")).expect(0, &["along `arm=c`"]);
}

#[test]
fn a_run_is_checked_and_draws_its_risk_groups() {
    let project = trial(|i, _| i % 4 != 0);
    let run = project.run(&format!("{DATA}{COX}penalty = 'group'\n[test]\nfolds = 3"));
    assert!(!run.table("coefficients").texts("term").contains(&"(intercept)"));
    let files = run.files();
    let figure = files.iter().find(|(name, _)| name.to_str().unwrap().contains("survival")).unwrap().1;
    assert!(figure.contains("<svg") && figure.contains("risk"));
    project.runexp(&["accept", "spec.toml"]).expect(0, &[]);
    project.runexp(&["check", "spec.toml"]).expect(0, &["ok"]);
    project.write("data.csv", trial(|i, _| i % 2 != 0).read("data.csv"));
    project.runexp(&["check", "spec.toml"]).expect(1, &[]);
}

#[test]
fn init_notices_a_time_and_a_status() {
    let (project, file) = (Project::new(), repository("experiments/data/rossi.csv"));
    let init = ["init", file.to_str().unwrap(), "--target", "week"];
    project.runexp(&init).expect(0, &["look like survival data", "--event arrest"]);
    let spec = project.runexp(&[&init[..], &["--event", "arrest"]].concat()).expect(0, &[]).stdout;
    assert!(project.run(&spec).table("summary").only("model", "cox-ridge").number("test_c_index") > 0.58);
}
