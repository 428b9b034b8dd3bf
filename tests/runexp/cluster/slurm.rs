//! `submit` on a real Slurm: `.ci/with-slurm cargo test --test runexp -- --ignored cluster::slurm::`.

use std::thread::{scope, sleep};
use std::time::Duration;

use serde_json::json;

use super::submit::AWKWARD;
use super::{MODELS, local_files, project, simulation};
use crate::support::*;

fn require_private_slurm() {
    assert!(std::env::var_os("RUNEXP_TEST_SLURM").is_some(), "run this test under .ci/with-slurm");
}

/// Submits spec.toml and waits for it.
fn submit(project: &Project, arguments: &[&str]) -> Outcome {
    require_private_slurm();
    project.runexp(&[&["submit", "spec.toml", "--wait", "--json"], arguments].concat())
}

/// The same in three shards, but the jobs wait until `meddle` has had the array's number.
fn submit_held(project: &Project, name: &str, meddle: impl FnOnce(&str)) -> Outcome {
    let name_option = format!("--job-name={name}");
    scope(|scope| {
        let waiting = scope.spawn(|| submit(project, &["--shards", "3", "--", "--hold", &name_option]));
        while !waiting.is_finished() {
            sleep(Duration::from_millis(200));
            let listed =
                project.execute("squeue", &["--noheader", "--format=%F", "--sort=i", "--name", name]);
            if let [array, assembly] = listed.stdout.lines().collect::<Vec<_>>()[..] {
                meddle(array);
                project.execute("scontrol", &["release", &format!("{array},{assembly}")]);
                break;
            }
        }
        waiting.join().unwrap()
    })
}

#[track_caller]
fn finished(project: &Project, outcome: Outcome) -> Run {
    let printed = outcome.expect(0, &[]).json();
    Run { folder: project.path(printed["folder"].as_str().unwrap()), printed }
}

#[test]
#[ignore = "needs the Slurm that .ci/with-slurm starts"]
fn a_submitted_run_equals_a_local_one_whatever_the_paths() {
    let spec = format!("{DATA}{MODELS}[test]\nfolds = 3");
    for out in [AWKWARD, "back\\slash %j"] {
        let project = project(&spec);
        let outcome = submit(&project, &["--shards", "50", "--out", out, "--", "--time=5", "--mem=300M"]);
        let run = finished(&project, outcome.expect(0, &["Slurm allows 6 tasks"]));
        assert!(run.files() == local_files(&spec));
        assert_eq!(read_json(run.folder.join("run.json"))["threads"], 1);
        let logs = run.printed["logs"].as_str().unwrap();
        assert!(project.read(&format!("{logs}/shard-5.log")).contains("this shard ran"));
        assert!(project.read(&format!("{logs}/assembly.log")).contains("Results: "));
    }
}

#[test]
#[ignore = "needs the Slurm that .ci/with-slurm starts"]
fn a_cancelled_task_is_reported_and_alone_is_run_again() {
    let spec = simulation(12);
    let (project, expected) = (project(&spec), local_files(&spec));
    let cancel = |array: &str| drop(project.execute("scancel", &[&format!("{array}_1")]).expect(0, &[]));
    let report = "1 of 3 tasks did not finish: 1";
    let printed = submit_held(&project, "cancelled", cancel).expect(3, &[report]).json();
    assert!(project.read(&format!("{}/assembly.log", printed["logs"].as_str().unwrap())).contains(report));
    assert!(!project.path("results/spec").exists());

    for tasks in [json!([1]), json!([])] {
        let run = finished(&project, submit(&project, &["--shards", "3"]));
        assert_eq!((&run.printed["tasks"], run.jobs().0), (&tasks, 0));
        assert!(run.files() == expected);
    }
}

#[test]
#[ignore = "needs the Slurm that .ci/with-slurm starts"]
fn a_spec_edited_while_jobs_wait_gives_no_result() {
    let (project, edited) = (project(&simulation(12)), format!("seed = 1\n{}", simulation(12)));
    submit_held(&project, "edited", |_| project.write("spec.toml", &edited))
        .expect(3, &["3 of 3 tasks did not finish", "shard-2.log", "has changed"]);
    assert!(!project.path("results/spec").exists());
    assert!(finished(&project, submit(&project, &["--shards", "3"])).files() == local_files(&edited));
}

#[test]
#[ignore = "needs the Slurm that .ci/with-slurm starts"]
fn the_allocation_bounds_the_memory_and_a_refusal_is_passed_on() {
    let project = project(&simulation(2));
    for option in ["--mem=10M", "--mem-per-cpu=10M"] {
        submit(&project, &["--shards", "1", "--", option]).expect(3, &["shard-0.log", "only 9.00 MiB"]);
    }
    submit(&project, &["--shards", "1", "--", "--partition=none"]).expect(3, &["invalid partition"]);
}

#[test]
#[ignore = "needs the Slurm that .ci/with-slurm starts"]
fn a_dependency_that_failed_ends_the_wait_and_leaves_nothing_queued() {
    require_private_slurm();
    let project = project(&simulation(4));
    let failing = project.execute("sbatch", &["--parsable", "--wrap=false"]).expect(0, &[]).stdout;
    let dependency = format!("--dependency=afterok:{}", failing.trim());
    submit(&project, &["--shards", "2", "--", &dependency, "--job-name=hopeless"])
        .expect(3, &["can never start", "was cancelled"]);
    assert_eq!(project.execute("squeue", &["--noheader", "--name=hopeless"]).expect(0, &[]).stdout, "");
}

#[test]
#[ignore = "needs the Slurm that .ci/with-slurm starts"]
fn slurm_takes_the_throttle() {
    require_private_slurm();
    let project = project(&simulation(12));
    let arguments = ["submit", "spec.toml", "--shards", "3", "--max-running", "2", "--json", "--", "--hold"];
    let queued = project.runexp(&arguments).expect(0, &[]).json();
    let [array, assembly] = ["array_job", "assembly_job"].map(|job| queued[job].to_string());
    project.execute("scontrol", &["show", "job", &array]).expect(0, &["ArrayTaskThrottle=2"]);
    project.execute("scancel", &[&assembly, &array]).expect(0, &[]);
}
