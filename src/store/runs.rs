//! Finds stored runs.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{RUN_FILE, Store};
use crate::error::{Error, Mistake, Result, list};

/// A run's folder in a [`Store`].
#[derive(Clone, Debug)]
pub struct StoredRun {
    /// The experiment's name.
    pub name: String,
    /// Its config hash, with `.N` after it if a later run has taken its place.
    pub hash: String,
    /// When it was written, in RFC 3339 form; empty if that cannot be read.
    pub time: String,
    /// The folder.
    pub folder: PathBuf,
}

fn is_run(folder: &Path) -> bool {
    folder.join("report.json").is_file()
}

impl Store {
    /// By name, then oldest first.
    pub fn runs(&self) -> Vec<StoredRun> {
        let folders = WalkDir::new(&self.root)
            .min_depth(2)
            .max_depth(2)
            .into_iter()
            .filter_map(|entry| Some(entry.ok()?.into_path()));
        let run = |folder: PathBuf| {
            let name_of = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
            let time = || {
                let info: serde_json::Value =
                    serde_json::from_slice(&std::fs::read(folder.join(RUN_FILE)).ok()?).ok()?;
                Some(info["time"].as_str()?.to_owned())
            };
            let name = name_of(folder.parent()?).filter(|name| !name.starts_with('.'))?;
            Some(StoredRun { name, hash: name_of(&folder)?, time: time().unwrap_or_default(), folder })
        };
        let mut runs: Vec<StoredRun> = folders.filter(|folder| is_run(folder)).filter_map(run).collect();
        runs.sort_by(|a, b| (&a.name, &a.time, &a.hash).cmp(&(&b.name, &b.time, &b.hash)));
        runs
    }

    /// The folder that `reference` means: itself, an experiment's latest run, or a hash prefix.
    pub fn find(&self, reference: &str) -> Result<PathBuf> {
        if is_run(Path::new(reference)) {
            return Ok(reference.into());
        }
        let runs = self.runs();
        if let Some(latest) = runs
            .iter()
            .rfind(|run| run.name == reference || run.folder.parent() == Some(Path::new(reference)))
        {
            return Ok(latest.folder.clone());
        }
        // A folder that was kept aside must be asked for with its suffix.
        let fits = |run: &&StoredRun| {
            !reference.is_empty()
                && run.hash.starts_with(reference)
                && (reference.contains('.') || !run.hash.contains('.'))
        };
        match &runs.iter().filter(fits).collect::<Vec<_>>()[..] {
            [run] => Ok(run.folder.clone()),
            [] if runs.is_empty() => Err(Error::Input(format!(
                "there are no runs in {}\nhelp: run a spec first, or name the results folder with --out",
                self.root.display()
            ))),
            [] => {
                let mut names: Vec<&str> = runs.iter().map(|run| run.name.as_str()).collect();
                names.dedup();
                Err(Mistake::unknown("run", reference, names).into())
            }
            several => {
                let folders: Vec<String> =
                    several.iter().map(|run| run.folder.display().to_string()).collect();
                Err(Mistake::new(
                    format!("the hash prefix `{reference}` fits several runs"),
                    format!("name one of {}", list(&folders)),
                )
                .into())
            }
        }
    }
}
