//! The job cache saves work and never goes stale.

use std::fs;

use crate::support::*;
use crate::synthetic::Data;

const LASSO: &str = "[[model]]\npenalty = 'l1'\nfeatures.degree = [1, 2]\n";

fn project() -> Project {
    Project::with_data(Data::draw(0, 60, 3, 0.5).csv())
}

#[test]
fn only_new_work_is_done() {
    let project = project();
    let spec = format!("{DATA}[test]\nfolds = 2\n{LASSO}");
    let first = project.run(&spec);
    // Three samples, each with two paths and a tuning job.
    let (files, jobs) = (first.files(), first.jobs());
    assert_eq!(jobs, (9, 0));
    let again = project.run(&spec);
    assert_eq!((again.jobs(), again.files()), ((0, 9), files));

    let more = format!("{DATA}[test]\nfolds = 2\n[[model]]\npenalty = 'l2'\n{LASSO}");
    project.write("spec.toml", &more);
    project.runexp(&["plan", "spec.toml"]).expect(0, &["15 jobs, 9 cached"]);
    assert_eq!(project.run(&more).jobs(), (6, 9));
    assert_eq!(project.run(&more.replace("[1, 2]", "[1, 2, 3]")).jobs(), (6, 12));
    assert_eq!(project.run_with(&spec, &["--no-cache"]).jobs(), (9, 0));
    assert_eq!(project.read("results/.cache/.gitignore"), "*\n");
    project.runexp(&["clean"]).expect(0, &[]);
    assert!(!project.path("results/.cache").exists() && first.folder.exists());
    assert_eq!(project.run(&spec).jobs(), (9, 0));
}

#[test]
fn a_changed_setting_or_datum_gives_what_a_fresh_run_gives() {
    let project = project();
    let spec = format!(
        "{DATA}[test]\nscheme = 'holdout'\n[[model]]\nname = 'm'\npenalty = 'elasticnet'\nalpha = [1, 0.1, 0.01]\n"
    );
    let assert_fresh = |setting: &str| {
        let cached = project.run_with(&spec, &["--set", setting]).files();
        assert!(cached == project.run_with(&spec, &["--set", setting, "--no-cache"]).files(), "{setting}");
    };
    let settings = "seed=0 seed=1 metrics=['mae'] cv.folds=5 cv.repeats=2 cv.shuffle=false cv.rule=one_se cv.average=rows cv.scheme=loo test.fraction=0.3 test.repeats=2 \
        features.degree=2 features.scale=none model.m.alpha=[1,0.1] model.m.l1_ratio=0.9 model.m.convention=glmnet model.m.intercept=false model.m.tol=0.1 model.m.refine=1 \
        dataset.data.drop=['x0'] report.paths=true report.predictions=true report.train_curve=true";
    settings.split_whitespace().for_each(assert_fresh);
    project.write("data.csv", Data::draw(1, 60, 3, 0.5).csv());
    assert_fresh("seed=0");
}

#[test]
fn a_damaged_entry_is_recomputed() {
    let project = project();
    let spec = format!("{DATA}{LASSO}refine = 1");
    let files = project.run(&spec).files();
    let entries = fs::read_dir(project.path("results/.cache")).unwrap().map(|entry| entry.unwrap().path());
    let entries: Vec<_> = entries.filter(|entry| !entry.ends_with(".gitignore")).collect();
    assert_eq!(entries.len(), 3);
    fs::write(&entries[0], "").unwrap();
    project.runexp(&["plan", "spec.toml"]).expect(0, &["3 jobs, 2 cached"]);
    assert_eq!(project.run(&spec).jobs(), (1, 2));
    for (index, entry) in entries.iter().enumerate() {
        let bytes = fs::read(entry).unwrap();
        let mut flipped = bytes.clone();
        flipped[bytes.len() / 2] ^= 1;
        for damaged in [
            flipped,
            bytes[..bytes.len() - 1].to_vec(),
            Vec::new(),
            fs::read(&entries[(index + 1) % 3]).unwrap(),
        ] {
            fs::write(entry, damaged).unwrap();
            let run = project.run(&spec);
            assert!(run.jobs() == (1, 2) && run.files() == files);
        }
    }
}
