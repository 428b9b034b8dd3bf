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

#[test]
fn other_codes_need_the_events_value() {
    let (plain, model) = (trial(|i, _| i % 4 != 0), "[[model]]\nname = 'm'\nkind = 'cox'\npenalty = 'none'");
    let expected = plain.run(&format!("{DATA}{COX}penalty = 'none'")).coefficients("m");
    for (name, codes, value) in
        [("died", ["1", "2"], "2"), ("died", ["alive", "dead"], "'dead'"), ("censored", ["1", "0"], "0")]
    {
        let csv = plain.read("data.csv").replace(",0\n", ",?\n").replace(",1\n", &format!(",{}\n", codes[1]));
        let project = Project::with_data(csv.replace('?', codes[0]).replace("died", name));
        project.attempt(&format!("{DATA}event = '{name}'\n{model}")).expect(2, &["`event_value`"]);
        assert_eq!(
            project.run(&format!("{DATA}event = '{name}'\nevent_value = {value}\n{model}")).coefficients("m"),
            expected
        );
        let init = ["init", "data.csv", "--target", "y", "--event", name];
        project.runexp(&init).expect(2, &["--event-value"]);
        let spec = project.runexp(&[&init[..], &["--event-value", codes[1]]].concat()).expect(0, &[]).stdout;
        assert!(project.run(&spec).coefficients("cox-ridge")[0] > 0.5);
    }
}

#[test]
fn init_drops_what_gives_the_event_or_the_rate_away() {
    let project = Project::with_data(Random::new(2).csv("age,cause,rate,years,y,died", 200, |random, i| {
        let (died, years, y) = (usize::from(i % 3 != 0), 1.0 + random.normal().abs(), random.below(30));
        format!(
            "{},{},{:.3},{years},{y},{died}",
            random.normal(),
            ["", "heart", "lung"][died * (1 + i % 2)],
            y as f64 / years
        )
    }));
    let init = |flag, column| project.runexp(&["init", "data.csv", "--target", "y", flag, column]);
    init("--event", "died").expect(0, &["drop = [\"cause\"]"]);
    init("--exposure", "years").expect(0, &["drop = [\"rate\"]"]);
}

#[test]
fn concordance_cannot_tune_on_single_rows() {
    trial(|i, _| i % 4 != 0)
        .attempt(&format!("metrics = ['c_index']\n{DATA}{COX}penalty = 'l1'\n[cv]\nscheme = 'loo'"))
        .expect(2, &["undefined under `loo`"]);
}
