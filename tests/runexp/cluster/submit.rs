//! `submit`, with shell scripts in the place of Slurm's commands.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{MODELS, local_files, project, run_shard, simulation};
use crate::support::*;

/// What a shell or sbatch would act on, if it were not quoted.
pub const AWKWARD: &str = "a b'c\"d %j %% $(touch x) `touch x`;\n#SBATCH --hold";

/// Accepts jobs, numbering them from 1 and noting their options.
const SBATCH: &str = "echo \"$@\" >>queued; cat >/dev/null; wc -l <queued";

fn provide(project: &Project, program: &str, body: &str) {
    // Written by another process: a file that a test's thread has had open may be too busy to run.
    let script = format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{body}\n");
    let install = "mkdir -p bin && printf %s \"$1\" >\"bin/$0\" && chmod +x \"bin/$0\"";
    project.execute("sh", &["-c", install, program, &script]).expect(0, &[]);
}

/// Finds only the programs that were provided.
fn submit(project: &Project, arguments: &[&str]) -> Outcome {
    let path = format!("PATH={}", project.path("bin").display());
    project.execute("env", &[&[&path, BINARY, "submit"], arguments].concat())
}

fn dry_run(project: &Project, shards: &str) -> Value {
    submit(project, &["spec.toml", "--shards", shards, "--dry-run", "--json"]).expect(0, &[]).json()
}

/// Submits to an sbatch that keeps the scripts, as job-1.sh and so on.
fn queue(project: &Project, arguments: &[&str]) -> Value {
    provide(project, "sbatch", "echo >>queued; job=$(($(wc -l <queued))); cat >job-$job.sh; echo $job");
    submit(project, &[&["--json"], arguments].concat()).expect(0, &[]).json()
}

/// Runs a kept script as Slurm would, from another folder.
fn run_job(project: &Project, job: &Value, task: usize) -> Outcome {
    let script = project.path(format!("job-{job}.sh"));
    let start = format!("cd / && SLURM_ARRAY_TASK_ID={task} exec sh \"$0\"");
    project.execute("sh", &["-c", &start, script.to_str().unwrap()])
}

#[test]
fn a_dry_run_quotes_every_word_and_writes_nothing() {
    let project = project(&simulation(4));
    let (setting, comment) = (format!("description={AWKWARD}"), format!("--comment={AWKWARD}"));
    let arguments =
        ["spec.toml", "--shards", "2", "--dry-run", "--out", AWKWARD, "--set", &setting, "--", &comment];
    let text = submit(&project, &arguments).expect(0, &["--array=0-1", "afterany:ARRAY"]).stdout;
    let (command, rest) = text.split_once("\nsbatch ").unwrap().1.split_once(" <<'SCRIPT'\n").unwrap();
    let options = shlex::split(command).unwrap();
    let logs = project.path("").canonicalize().unwrap().join(AWKWARD.replace('%', "%%"));
    assert_eq!(options[2], comment);
    assert!(options[3].starts_with(&format!("--output={}/", logs.display())), "{options:?}");
    assert!(options[3].ends_with("/shard-%a.log"));
    let words = shlex::split(rest.split_once("\nSCRIPT\n").unwrap().0).unwrap();
    assert!(words.contains(&format!("--out={AWKWARD}")) && words.contains(&format!("--set={setting}")));
    assert_eq!(fs::read_dir(project.path("")).unwrap().count(), 2);
}

#[test]
fn the_scripts_give_the_local_result_whatever_the_paths() {
    let spec = format!("name = 'spec'\n{}", simulation(4));
    let (project, file) = (project(&spec), format!("./-{AWKWARD}.toml"));
    project.write(&file, &spec);
    let queued = queue(&project, &[&file, "--shards", "2", "--out", AWKWARD, "--set", "seed=7"]);
    for task in 0..2 {
        run_job(&project, &queued["array_job"], task).expect(0, &["this shard ran"]);
    }
    run_job(&project, &queued["assembly_job"], 0).expect(0, &["Results: "]);
    let folder = project.path(AWKWARD).join("spec").join(queued["hash"].as_str().unwrap());
    assert!(Run { folder, printed: queued }.files() == local_files(&format!("seed = 7\n{spec}")));
    assert!(!project.path("x").exists());
}

#[test]
fn only_shards_with_missing_jobs_get_a_task() {
    for spec in [simulation(20), format!("{DATA}{MODELS}")] {
        let project = project(&spec);
        run_shard(&project, 2, 5, "results");
        let draft = dry_run(&project, "5");
        assert_eq!(draft["tasks"], json!([0, 1, 3, 4]));
        assert_eq!(draft["array"]["options"][3], "--array=0-1,3-4");
        for index in [0, 1, 3, 4] {
            run_shard(&project, index, 5, "results");
        }
        let draft = dry_run(&project, "5");
        assert!(draft["array"].is_null() && !draft["assembly"].to_string().contains("--dependency"));
    }
}

#[test]
fn an_array_is_no_larger_than_the_work_or_than_slurm_allows() {
    let project = project(&format!("{DATA}[[model]]\npenalty = 'l1'\nfeatures.degree = [1, 2, 3]"));
    assert_eq!(dry_run(&project, "1000000")["tasks"], json!([0, 1, 2]));
    for config in ["MaxArraySize   = 2", "MaxArraySize = 9\nSchedulerParameters = max_array_tasks=2,defer"] {
        provide(&project, "scontrol", &format!("echo '{config}'"));
        submit(&project, &["spec.toml", "--shards", "8", "--dry-run"])
            .expect(0, &["Slurm allows 2 tasks", "--array=0-1", "TASK_ID/2"]);
    }
    provide(&project, "scontrol", "echo 'MaxArraySize = 0'");
    submit(&project, &["spec.toml", "--shards", "8"]).expect(3, &["no job arrays"]);
}

#[test]
fn any_edit_stops_the_jobs_that_wait() {
    let model = "[[model]]\nname = 'other'\nkind = 'predictions'\npath = 'other.csv'";
    let spec = format!(
        "{DATA}{model}\n[test]\nscheme = 'column'\ncolumn = 'part'\nholdout = 1\n[cv]\nscheme = 'none'\n"
    );
    let project = project(&spec);
    let (data, predictions) =
        ("x,y,part\n1,2,0\n2,5,0\n3,6,0\n4,9,1\n5,9,1\n", "split,row,prediction\n0,3,8\n0,4,7\n");
    project.write("data.csv", data);
    project.write("other.csv", predictions);
    let queued = queue(&project, &["spec.toml", "--shards", "1"]);
    run_job(&project, &queued["array_job"], 0).expect(0, &[]);
    for (file, edited) in [
        ("spec.toml", format!("seed = 1\n{spec}")),
        ("spec.toml", format!("name = 'renamed'\n{spec}")),
        ("spec.toml", format!("{spec}[report]\nsplits = true")),
        ("data.csv", data.replace("2,5", "2,4")),
        ("other.csv", predictions.replace('7', "6")),
    ] {
        let original = project.read(file);
        project.write(file, edited);
        for job in ["array_job", "assembly_job"] {
            run_job(&project, &queued[job], 0).expect(2, &["has changed", "submit it again"]);
        }
        project.write(file, original);
    }
    project.runexp(&["list"]).expect(0, &["no runs"]);
    project.write("spec.toml", format!("# A comment changes no file.\n{spec}"));
    run_job(&project, &queued["assembly_job"], 0).expect(0, &["Results: "]);
}

#[test]
fn a_missing_or_refusing_sbatch_leaves_nothing_queued() {
    let project = project(&simulation(4));
    let attempt = || submit(&project, &["spec.toml", "--shards", "2"]);
    attempt().expect(2, &["cannot run `sbatch`", "PATH"]);
    provide(&project, "sbatch", "echo 'invalid partition' >&2; exit 1");
    attempt().expect(3, &["invalid partition", "--dry-run"]);
    provide(&project, "sbatch", "echo hello");
    attempt().expect(3, &["no job number"]);

    provide(
        &project,
        "sbatch",
        "case $* in *--array=*) echo '41;north';; *) echo 'job limit' >&2; exit 1;; esac",
    );
    attempt().expect(3, &["job limit", "`scancel --clusters=north 41`"]);
    provide(&project, "scancel", "echo \"$@\" >cancelled");
    attempt().expect(3, &["job limit", "array 41 was cancelled"]);
    assert_eq!(project.read("cancelled"), "--clusters=north 41\n");
    assert_eq!(fs::read_dir(project.path("results/.cache/slurm")).unwrap().count(), 0);
}

#[test]
fn options_that_would_undo_the_array_are_refused() {
    let project = project(&simulation(4));
    provide(&project, "sbatch", SBATCH);
    let passing = |option| submit(&project, &["spec.toml", "--shards", "2", "--", option]);
    for option in ["--array=0-9", "--arr=1", "-a3", "-o", "--error=log", "--wait", "--wrap=true"] {
        passing(option).expect(2, &["cannot pass", option]);
    }
    assert!(!project.path("queued").exists());
    passing("--wait-all-nodes=1").expect(0, &["Job array: 1", "Assembly job: 2"]);
    assert_eq!(project.read("queued").matches("--wait-all-nodes=1").count(), 2);
    assert!(project.read("queued").ends_with("--dependency=afterany:1\n"));
}

#[test]
fn waiting_outlasts_an_absent_controller_and_reports_lost_tasks() {
    let project = project(&simulation(4));
    provide(&project, "sbatch", SBATCH);
    let complaint = "if [ -e asked ]; then echo 'Invalid job id specified'; else echo 'timed out'; fi";
    provide(&project, "squeue", &format!("{complaint} >&2; touch asked; exit 1"));
    let outcome = submit(&project, &["spec.toml", "--shards", "2", "--wait", "--json"])
        .expect(3, &["timed out", "2 of 2 tasks did not finish: 0-1", "task 1 left no log"]);
    assert_eq!(outcome.json()["failed"][1], json!({ "shard": 1, "log": null }));
}

#[test]
fn a_limit_on_jobs_is_met_with_fewer_shards() {
    let project = project(&simulation(4));
    let policy = "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
    for (refusal, remedy) in [
        (format!("AssocMaxSubmitJobLimit\n{policy}"), "use fewer --shards, or wait for your other jobs"),
        (format!("QOSMaxSubmitJobPerUserLimit\n{policy}"), "use fewer --shards, or wait for your other jobs"),
        (policy.into(), "use fewer --shards, or ask for less time"),
        (format!("QOSMaxWallDurationPerJobLimit\n{policy}"), "ask for less time"),
        ("Resource temporarily unavailable".into(), "queue may be full: use fewer --shards"),
    ] {
        provide(&project, "sbatch", &format!("echo \"{refusal}\" >&2; exit 1"));
        submit(&project, &["spec.toml", "--shards", "2"]).expect(3, &[&refusal, remedy]);
    }
}

#[test]
fn sbatch_is_heard_while_it_retries() {
    let project = project(&simulation(4));
    let notice = "sbatch: error: Slurm temporarily unable to accept job, sleeping and retrying";
    // It gives up unless the test hears the notice first.
    let patience = "timeout 30 sh -c 'until [ -e heard ]; do sleep 0.05; done' || exit 1";
    provide(&project, "sbatch", &format!("echo '{notice}' >&2; {patience}; {SBATCH}"));
    let mut command = project.command(BINARY, &["submit", "spec.toml", "--shards", "2"]);
    command.env("PATH", project.path("bin")).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains(notice));
    project.write("heard", "");
    assert!(child.wait().unwrap().success());
}

#[test]
fn both_jobs_go_to_one_cluster_and_are_awaited_there() {
    let project = project(&simulation(4));
    provide(&project, "sbatch", "echo \"$@\" >>queued; echo \"$(wc -l <queued);south\"");
    provide(&project, "squeue", "echo \"$@\" >>polled; echo 'CLUSTER: south'");
    provide(&project, "scontrol", "case $1 in --clusters=south) echo 'MaxArraySize = 2';; esac");
    let choices = [
        &["--clusters=north,south"][..],
        &["-M", "north,south"],
        &["-Mnorth,south", "--cluster-constraint=a"],
    ];
    for choice in choices {
        submit(&project, &[&["spec.toml", "--shards", "3", "--wait", "--"], choice].concat())
            .expect(3, &["Slurm allows 2 tasks", "Cluster: south"]);
        assert!(project.read("queued").ends_with(" --clusters=south\n"));
    }
    assert_eq!(
        project.read("polled").lines().filter(|line| line.starts_with("--clusters=south ")).count(),
        6
    );
}

#[test]
fn only_a_job_with_no_hope_left_ends_the_wait() {
    let project = project(&simulation(4));
    provide(&project, "sbatch", SBATCH);
    provide(&project, "scancel", "echo \"$@\" >>cancelled");
    let running_at_first = "[ -e asked ] && touch again || echo '1 None'; touch asked";
    provide(&project, "squeue", &format!("echo '1 DependencyNeverSatisfied'; {running_at_first}"));
    submit(&project, &["spec.toml", "--shards", "2", "--wait"]).expect(3, &["job 1 can never start"]);
    assert!(project.path("again").exists());
    assert_eq!(project.read("cancelled"), "2\n1\n");
}

#[test]
fn the_array_can_be_throttled() {
    let project = project(&simulation(4));
    let throttled =
        |most| submit(&project, &["spec.toml", "--shards", "4", "--max-running", most, "--dry-run"]);
    throttled("2").expect(0, &["--array=0-3%2"]);
    throttled("0").expect(2, &["--max-running"]);
}

#[test]
fn clean_removes_a_submissions_files_and_no_others() {
    let project = project(&simulation(4));
    let queued = queue(&project, &["spec.toml", "--shards", "1"]);
    run_job(&project, &queued["array_job"], 0).expect(0, &[]);
    run_job(&project, &queued["assembly_job"], 0).expect(0, &[]);
    let logs = queued["logs"].as_str().unwrap();
    for name in ["shard-0.log", "assembly.log", "shard-0.log.txt"] {
        project.write(&format!("{logs}/{name}"), "text");
    }
    project.runexp(&["clean"]).expect(0, &["shard-0.log.txt"]);
    assert_eq!(fs::read_dir(logs).unwrap().count(), 1);
    fs::remove_file(format!("{logs}/shard-0.log.txt")).unwrap();
    queue(&project, &["spec.toml", "--shards", "1"]);
    project.runexp(&["clean"]).expect(0, &[]);
    assert!(!project.path("results/.cache").exists());
}

#[test]
fn work_too_large_for_this_machine_can_be_submitted() {
    let data = "[[dataset]]\ngenerator = 'linear'\nfeatures = 60\nnonzero = 3\nrows = 100_000";
    let project = project(&format!("{data}\n[[model]]\npenalty = 'l2'\nfeatures.degree = 4"));
    project.runexp(&["plan", "spec.toml"]).expect(2, &["needs about"]);
    assert_eq!(dry_run(&project, "2")["tasks"], json!([0]));
    submit(&project, &["spec.toml", "--shards", "2", "--memory", "1G"]).expect(2, &["needs about"]);
}

#[test]
fn data_too_large_for_this_machine_is_submitted_and_guarded_by_its_bytes() {
    let huge = "[[dataset]]\ngenerator = 'linear'\nfeatures = 10_000\nnonzero = 3\nrows = 10_000_000";
    let project = project(&format!("{DATA}{huge}\n[[model]]\npenalty = 'l2'\n"));
    let queued = queue(&project, &["spec.toml", "--shards", "3", "--memory", "100T"]);
    assert_eq!((&queued["tasks"], &queued["hash"]), (&json!([0, 1, 2]), &Value::Null));
    assert!(project.read("job-1.sh").contains(&format!("--memory={}", 100u64 << 40)));

    let array = &queue(&project, &["spec.toml", "--shards", "3"])["array_job"];
    run_job(&project, array, 0).expect(2, &["needs about"]);
    for file in ["data.csv", "spec.toml"] {
        project.write(file, project.read(file) + "\n");
        run_job(&project, array, 0).expect(2, &[&format!("{file} has changed")]);
    }
}

#[test]
fn a_mistake_is_not_taken_for_a_lack_of_memory() {
    let project = project(&format!("{DATA}drop = ['nope'] # help: raise --memory\n{MODELS}"));
    submit(&project, &["spec.toml", "--shards", "2", "--dry-run"]).expect(2, &["unknown column `nope`"]);
}
