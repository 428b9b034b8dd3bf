//! Shards and memory budgets change no result, and `submit` asks Slurm for the right jobs.

mod slurm;
mod submit;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use crate::support::*;
use crate::synthetic::Data;

const MODELS: &str = "[[model]]\nname = 'lasso'\npenalty = 'l1'\nfeatures.degree = [1, 2, 3]\nrefine = 1\n\
    [[model]]\npenalty = 'l2'\n[[model]]\nkind = 'knn'\n[[model]]\nkind = 'tree'\n[cv]\nfolds = 3\n";

fn simulation(replicates: usize) -> String {
    let truth = "generator = 'linear'\ncoefficients = [2, 0, 1]";
    format!("[[dataset]]\n{truth}\nrows = 40\ntest_rows = 30\nreplicates = {replicates}\n{MODELS}")
}

/// With data.csv and spec.toml.
fn project(spec: &str) -> Project {
    let project = Project::with_data(Data::draw(0, 60, 3, 0.5).csv());
    project.write("spec.toml", spec);
    project
}

/// What a run without shards or a cache writes.
fn local_files(spec: &str) -> BTreeMap<PathBuf, String> {
    project(spec).run_with(spec, &["--no-cache"]).files()
}

/// Returns how many jobs it computed.
fn run_shard(project: &Project, index: usize, count: usize, out: &str) -> u64 {
    let shard = format!("{index}/{count}");
    let printed = project.runexp(&["spec.toml", "--shard", &shard, "--out", out, "--json"]).expect(0, &[]);
    printed.json()["jobs"]["run"].as_u64().unwrap()
}

/// Runs the shards on one cache, and on one each. Returns the jobs of each, and those left to assemble.
#[track_caller]
fn assert_shards_agree(spec: &str, count: usize) -> (Vec<u64>, u64) {
    let (shared, copied, expected) = (project(spec), project(spec), local_files(spec));
    let mut entries = BTreeSet::new();
    let mut run_both = |index| {
        let out = format!("out-{index}");
        let jobs = run_shard(&copied, index, count, &out);
        assert_eq!(
            run_shard(&shared, index, count, "results"),
            jobs,
            "an earlier shard did some of its jobs"
        );
        for entry in fs::read_dir(copied.path(&out).join(".cache")).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            copied.write(&format!("results/.cache/{name}"), fs::read(entry.path()).unwrap());
            assert!(name == ".gitignore" || entries.insert(name), "two shards ran one job");
        }
        jobs
    };
    let jobs: Vec<u64> = (0..count).map(&mut run_both).collect();
    assert!(!shared.path("results/spec").exists());

    let assemblies = [shared.run(spec), copied.run(spec)];
    assert!(assemblies.iter().all(|assembly| assembly.files() == expected));
    let (left, cached) = assemblies[0].jobs();
    assert_eq!((assemblies[1].jobs(), jobs.iter().sum()), ((left, cached), cached));

    let experiment = runexp::Experiment::load(shared.path("spec.toml"), &[]).unwrap();
    let plan = runexp::Plan::new(&experiment).unwrap();
    let foreseen = (0..count).map(|index| plan.jobs_of(format!("{index}/{count}").parse().unwrap()) as u64);
    assert_eq!(foreseen.collect::<Vec<_>>(), jobs, "the progress bar would count other jobs");
    (jobs, left)
}

#[test]
fn one_sample_is_divided_among_shards() {
    for count in [3, 12] {
        let (jobs, left) = assert_shards_agree(&format!("{DATA}{MODELS}"), count);
        assert!(jobs[..3].iter().all(|&jobs| jobs > 0), "{jobs:?}");
        assert_eq!(left, 1, "only the lasso's tuning spans shards");
    }
}

#[test]
fn nested_cross_validation_is_divided_among_shards() {
    let spec = format!("{DATA}{MODELS}[test]\nfolds = 4\nrepeats = 2\n[report]\npredictions = true");
    for count in [2, 7] {
        let (jobs, left) = assert_shards_agree(&spec, count);
        assert!(!jobs.contains(&0) && left <= 9, "{jobs:?} and {left}");
    }
}

#[test]
fn replicates_are_divided_evenly_and_leave_nothing_to_fit() {
    assert_eq!(assert_shards_agree(&simulation(16), 4), (vec![40; 4], 0));
}

#[test]
fn a_large_dataset_among_small_ones_is_not_left_to_one_shard() {
    let large = "[[dataset]]\nname = 'large'\ngenerator = 'linear'\nfeatures = 8\nnonzero = 2\nrows = 3000\n";
    let project = project(&format!("{large}{}", simulation(8)));
    project.write("large.toml", format!("{large}{MODELS}"));
    for (index, out) in ["first", "second"].into_iter().enumerate() {
        run_shard(&project, index, 2, out);
        let outline = project.runexp(&["plan", "large.toml", "--json", "--out", out]).expect(0, &[]).json();
        assert_ne!(outline["cached"], 0, "shard {index} has no part of it");
    }
}

#[test]
fn a_shard_refuses_bad_numbers_and_a_cache_that_it_cannot_write() {
    let project = project(&simulation(2));
    for shard in ["2/2", "0/0", "1", "a/b", "0/1000001"] {
        project.runexp(&["spec.toml", "--shard", shard]).expect(2, &["I from 0 to N − 1"]);
    }
    project.runexp(&["spec.toml", "--shard", "0/2", "--out", "data.csv"]).expect(3, &["cannot write"]);
}

/// Its data is small, and its expansion is not.
fn wide_spec() -> String {
    let data = "[[dataset]]\ngenerator = 'linear'\nfeatures = 10\nnonzero = 3\nrows = 1000\nreplicates = 4";
    format!("{data}\n[[model]]\npenalty = 'l2'\nalpha = [1, 10]\nfeatures.degree = 3\n[cv]\nfolds = 3")
}

#[test]
fn results_are_the_same_at_any_memory_that_suffices() {
    let spec = wide_spec();
    let (project, expected) = (project(&spec), local_files(&spec));
    let planned = |flags: &[&str]| {
        let outline = project.runexp(&[&["plan", "spec.toml", "--json"], flags].concat()).expect(0, &[]);
        outline.json()["memory_bytes"].as_u64().unwrap()
    };
    let (least, most) = (planned(&["--threads", "1"]), planned(&["--threads", "4"]));
    assert!(least < most);
    for budget in [least, (least + most) / 2, most] {
        let flags = ["--threads", "4", "--no-cache", "--memory", &budget.to_string()];
        assert!(planned(&flags) <= budget);
        assert!(project.run_with(&spec, &flags).files() == expected);
    }
    let needed = format!("needs about {}", indicatif::HumanBytes(least));
    for command in [&["run"][..], &["run", "--shard", "0/2"], &["plan"]] {
        let flags = ["spec.toml", "--memory", &(least - 1).to_string()];
        project.runexp(&[command, &flags].concat()).expect(2, &[&needed, "raise --memory"]);
    }
    assert_eq!(project.run(&spec).jobs().1, 0, "a refused run has fitted something");
}

#[test]
fn data_that_cannot_fit_is_refused_with_its_size() {
    let project = project(&wide_spec().replace("rows = 1000", "rows = 10_000_000"));
    project.runexp(&["spec.toml", "--memory", "100M"]).expect(2, &["needs about 915", "100.00 MiB", "rows"]);
    project.write("data.csv", Data::draw(0, 20_000, 10, 0.0).csv());
    project.write("spec.toml", format!("{DATA}{MODELS}"));
    project.runexp(&["spec.toml", "--memory", "100K"]).expect(2, &["data.csv needs", "raise --memory"]);
    assert!(!project.path("results").exists());
}

#[test]
fn threads_and_memory_default_to_the_allocation() {
    let project = project(&simulation(2));
    let within = |variables: &[&str], flags: &[&str]| {
        project.execute("env", &[&["-i"], variables, &[BINARY, "spec.toml", "--json"], flags].concat())
    };
    let threads = |variables: &[&str], flags: &[&str]| {
        let folder = project.path(within(variables, flags).expect(0, &[]).json()["folder"].as_str().unwrap());
        read_json(folder.join("run.json"))["threads"].as_u64().unwrap()
    };
    assert_eq!(threads(&["SLURM_CPUS_ON_NODE=1"], &[]), 1);
    assert_eq!(threads(&["SLURM_CPUS_ON_NODE=8", "SLURM_CPUS_PER_TASK=1"], &[]), 1);
    assert_eq!(threads(&["SLURM_CPUS_ON_NODE=1"], &["--threads", "3"]), 3);
    assert_eq!(threads(&["SLURM_CPUS_ON_NODE=many", "SLURM_MEM_PER_NODE=0"], &[]), threads(&[], &[]));

    within(&["SLURM_MEM_PER_NODE=10"], &[]).expect(2, &["only 9.00 MiB"]);
    within(&["SLURM_MEM_PER_CPU=5", "SLURM_CPUS_ON_NODE=2"], &[]).expect(2, &["only 9.00 MiB"]);
    within(&["SLURM_MEM_PER_NODE=10"], &["--memory", "1G"]).expect(0, &[]);
}
