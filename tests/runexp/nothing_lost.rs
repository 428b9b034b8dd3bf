//! runexp removes and overwrites only what it wrote.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::support::*;
use crate::synthetic::Data;

const HASH_NAME: &str = "da39a3ee5e6b4b0d3255bfef95601890afd80709";

fn project() -> (Project, String) {
    let spec = format!("{DATA}[[model]]\npenalty = 'l1'\n[test]\nscheme = 'holdout'\n");
    (Project::with_data(Data::draw(0, 50, 2, 0.0).csv()), spec)
}

/// Everything below a folder that is not a folder itself, in name order.
fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path).collect()
}

#[test]
fn a_shared_cache_folder_keeps_the_users_files_and_stays_in_git() {
    let (project, spec) = project();
    for name in ["pip/mine", "slurm/job.log", "slurm/2024-1/assembly.log", "staging-site-1/index.html"] {
        project.write(&format!("home/.cache/{name}"), "mine");
    }
    project.write(&format!("home/.cache/{HASH_NAME}"), [0xff; 64]);
    fs::create_dir(project.path("home/.cache/staging-empty-2")).unwrap();
    let (cache, own) = (project.path("home/.cache"), files(&project.path("home/.cache")));
    project.runexp(&["clean", "--out", "home"]).expect(0, &["Removed 0 B", "and 5 more"]);
    project.run_with(&spec, &["--out", "home"]);
    assert!(files(&cache).len() > own.len() && !cache.join(".gitignore").exists());
    project.runexp(&["clean", "--out", "home"]).expect(0, &[]);
    assert_eq!(files(&cache), own);
    assert!(cache.join("staging-empty-2").exists());
}

#[test]
fn a_users_ignore_file_is_neither_replaced_nor_removed() {
    for text in ["", "*.tmp\n"] {
        let (project, spec) = project();
        project.write("results/.cache/.gitignore", text);
        project.run(&spec);
        project.runexp(&["clean"]).expect(0, &[]);
        assert_eq!(files(&project.path("results/.cache")).len(), 1);
        assert_eq!(project.read("results/.cache/.gitignore"), text);
    }
}

#[test]
fn clean_follows_no_link() {
    let (project, spec) = project();
    project.run_with(&spec, &["--out", "other"]);
    let (other, entries) = (project.path("other/.cache"), files(&project.path("other/.cache")));
    fs::create_dir_all(project.path("results/.cache")).unwrap();
    let links = [("slurm", &other), ("staging-host-0", &other), (HASH_NAME, &entries[1])];
    for (name, target) in links {
        symlink(target, project.path("results/.cache").join(name)).unwrap();
    }
    symlink(&other, project.path(".cache")).unwrap();
    for (out, left) in [("results", 3), (".", 1)] {
        let printed = project.runexp(&["clean", "--json", "--out", out]).expect(0, &[]).json();
        assert_eq!(printed["left"].as_array().unwrap().len(), left);
    }
    assert!(files(&other) == entries && project.path(".cache").is_symlink());
    assert_eq!(files(&project.path("results/.cache")).len(), 3);
}

#[test]
fn unsigned_entries_go_only_from_a_folder_that_is_runexps_alone() {
    let (project, entry) = (Project::new(), format!("results/.cache/{HASH_NAME}"));
    let (unsigned, notes) =
        ([b"payload", &blake3::hash(b"").as_bytes()[..]].concat(), "results/.cache/notes");
    let survives = |bytes: &[u8]| {
        project.write("results/.cache/.gitignore", "*\n");
        project.write(&entry, bytes);
        project.runexp(&["clean"]).expect(0, &[]);
        project.path(&entry).exists()
    };
    assert!(!survives(&unsigned) && !project.path("results/.cache").exists());
    assert!(survives("a file of the user's, with a name that looks like a hash".as_bytes()));
    project.write(notes, "mine");
    assert!(survives(&unsigned));
}

#[test]
fn a_rerun_leaves_the_users_files_in_place() {
    let (project, spec) = project();
    let folder = project.run(&spec).folder;
    let added = ["NOTES.md", ".hidden", "figures/mine.svg", "models/old/fit.json", "drafts/a/b.txt"];
    let path = |name| folder.join(name).to_str().unwrap().to_owned();
    added.iter().for_each(|name| project.write(&path(*name), name));
    fs::create_dir(folder.join("empty")).unwrap();
    symlink("nowhere", folder.join("link")).unwrap();
    for _ in 0..2 {
        let rerun = project.run_with(&spec, &["--set", "description=again"]);
        assert!(project.read(&path("spec.toml")).contains("again") && rerun.folder == folder);
        added.iter().for_each(|name| assert_eq!(project.read(&path(*name)), *name));
        assert!(folder.join("empty").is_dir() && folder.join("link").is_symlink());
        assert!(!folder.with_extension("1").exists());
    }
}

#[test]
fn a_folder_with_anything_to_lose_is_kept_whole() {
    let append = |file: PathBuf| fs::write(&file, fs::read_to_string(&file).unwrap() + "mine\n").unwrap();
    let edit_facts = |folder: &Path, edit: fn(&mut serde_json::Map<String, serde_json::Value>)| {
        let mut facts = read_json(folder.join("run.json"));
        edit(facts.as_object_mut().unwrap());
        fs::write(folder.join("run.json"), facts.to_string()).unwrap();
    };
    let assert_kept = |setting: &str, meddle: &dyn Fn(&Path), reason: &str| {
        let (project, spec) = project();
        let mut first = project.run(&format!("{spec}[report]\npredictions = true"));
        meddle(&first.folder);
        let before = first.files();
        project.runexp(&["spec.toml", "--set", setting]).expect(0, &["the earlier run is kept as", reason]);
        first.folder.set_extension("1");
        assert!(first.files() == before);
    };
    assert_kept("report.predictions=false", &|_| (), "does not write predictions.csv");
    assert_kept("report.html=false", &|_| (), "does not write figures");
    assert_kept("seed=0", &|folder| append(folder.join("summary.csv")), "summary.csv was edited");
    assert_kept("seed=0", &|folder| append(files(&folder.join("figures")).remove(0)), ".svg was edited");
    let own_paths = |folder: &Path| fs::write(folder.join("paths.csv"), "mine").unwrap();
    assert_kept("report.paths=true", &own_paths, "paths.csv is not runexp's");
    let annotate =
        |folder: &Path| edit_facts(folder, |facts| drop(facts.insert("note".into(), "mine".into())));
    assert_kept("seed=0", &annotate, "nothing shows");
    // Version 0.1 listed no files.
    let unlist = |folder: &Path| {
        edit_facts(folder, |facts| facts.retain(|key, _| key != "files" && key != "checksum"))
    };
    assert_kept("seed=0", &unlist, "nothing shows");
}
