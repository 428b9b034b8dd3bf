//! Signals, full disks and rivals, with real processes.

use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;
use crate::synthetic::Data;

fn start(project: &Project, arguments: &[&str]) -> Child {
    project.command(BINARY, arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// A spec whose time goes mostly into writing its results.
fn wordy() -> (Project, String) {
    let project = Project::with_data(Data::draw(0, 4000, 3, 0.0).csv());
    (
        project,
        format!(
            "{DATA}[[model]]\npenalty = 'none'\n[test]\nrepeats = 2\n[report]\nsplits = true\npredictions = true"
        ),
    )
}

fn visible(project: &Project) -> Vec<std::path::PathBuf> {
    fs::read_dir(project.path("results/spec"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

#[test]
fn an_interrupted_run_resumes() {
    let project = Project::with_data(Data::draw(0, 150, 600, 0.5).csv());
    let spec = format!(
        "{DATA}[[model]]\npenalty = 'elasticnet'\nl1_ratio = {{ from = 0.3, to = 1, count = 24 }}\n[cv]\nfolds = 4"
    );
    project.write("spec.toml", &spec);
    let mut child = start(&project, &["spec.toml", "--threads", "1"]);
    let finished = || {
        fs::read_dir(project.path("results/.cache"))
            .into_iter()
            .flatten()
            .map(Result::unwrap)
            .filter(|entry| entry.file_name().len() == 40 && entry.metadata().unwrap().len() > 0)
            .count()
    };
    while finished() == 0 {
        assert!(child.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(1));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(visible(&project).is_empty());
    let done = finished() as u64;
    let resumed = project.run(&spec);
    assert_eq!(resumed.jobs(), (25 - done, done));
    assert!(resumed.files() == project.run_with(&spec, &["--no-cache"]).files());
}

#[test]
fn a_killed_run_leaves_results_whole_or_absent() {
    let (project, spec) = wordy();
    let started = Instant::now();
    let run = project.run(&spec);
    let (duration, files) = (started.elapsed(), run.files());
    for moment in 0..40 {
        let is_first_run = moment % 2 == 0;
        if is_first_run {
            fs::remove_dir_all(project.path("results")).unwrap();
        }
        let mut child = start(&project, &["spec.toml"]);
        sleep(duration * moment / 40);
        child.kill().unwrap();
        child.wait().unwrap();
        if !is_first_run || !visible(&project).is_empty() {
            assert_eq!(visible(&project), std::slice::from_ref(&run.folder));
            assert!(run.files() == files && run.folder.join("run.json").exists());
        }
        assert!(project.run(&spec).files() == files);
    }
}

#[test]
fn a_failed_write_keeps_earlier_results() {
    let (project, spec) = wordy();
    let run = project.run(&spec);
    project.runexp(&["accept", "spec.toml"]).expect(0, &[]);
    let (files, baseline) = (run.files(), project.read("results/spec/baseline.json"));
    // A file size limit makes writes fail as a full disk does.
    for blocks in [0, 2, 100] {
        for command in ["spec.toml", "spec.toml --set seed=1", "accept spec.toml"] {
            project
                .execute(
                    "sh",
                    &["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {command}"), BINARY],
                )
                .expect(3, &["cannot write"]);
            assert_eq!(visible(&project).len(), 2);
            assert!(run.files() == files && project.read("results/spec/baseline.json") == baseline);
        }
    }
}

#[test]
fn simultaneous_runs_share_a_results_folder() {
    let (project, spec) = wordy();
    let run = project.run(&spec);
    let files = run.files();
    for _ in 0..4 {
        fs::remove_dir_all(project.path("results")).unwrap();
        let commands = [
            &["spec.toml"][..],
            &["spec.toml"],
            &["spec.toml", "--no-cache"],
            &["spec.toml", "--set", "seed=1"],
            &["clean"],
        ];
        for mut child in commands.map(|arguments| start(&project, arguments)) {
            assert!(child.wait().unwrap().success());
        }
        assert!(visible(&project).len() == 2 && run.files() == files);
    }
}
