//! What a job must find, so that no edit made while it waited can reach the result.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::data::STDIN;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::spec::{Experiment, Origin};

#[derive(Debug, Deserialize, Serialize)]
pub struct Expectation {
    build: String,
    inputs: Inputs,
}

#[derive(Debug, Deserialize, Serialize)]
enum Inputs {
    /// The digest is of the resolved spec, since names and `[report]` shape the files but not the hash.
    Parsed { hash: String, spec_digest: String },
    /// Of each file's bytes, where the data was too large to load.
    Unread(Vec<String>),
}

fn spec_digest(plan: &Plan) -> String {
    blake3::hash(serde_json::json!(plan.resolved).to_string().as_bytes()).to_string()
}

/// The spec first.
fn input_files(experiment: &Experiment) -> impl Iterator<Item = &Path> {
    let data = experiment.datasets.iter().filter_map(|dataset| match &dataset.origin {
        Origin::File(source) => Some(source.path.as_path()),
        Origin::Generated(_) => None,
    });
    let predictions = experiment.models.iter().filter_map(|model| model.predictions_file.as_deref());
    [experiment.path()].into_iter().chain(data).chain(predictions)
}

/// Of a file, or of the names and bytes of a folder's parts.
fn file_digest(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let file = entry.map_err(|cause| Error::unreadable(path, cause))?.into_path();
        if !file.is_dir() {
            let digest = crate::store::file_digest(&file).map_err(|cause| Error::unreadable(&file, cause))?;
            hasher
                .update(file.strip_prefix(path).unwrap_or(&file).as_os_str().as_encoded_bytes())
                .update(digest.as_bytes());
        }
    }
    Ok(hasher.finalize().to_string())
}

/// A job has no standard input.
pub fn refuse_piped_data(experiment: &Experiment) -> Result<()> {
    match input_files(experiment).any(|file| file == Path::new(STDIN)) {
        true => Err(Error::Input(
            "jobs cannot read data from standard input\nhelp: save it as a file, and give that `path`".into(),
        )),
        false => Ok(()),
    }
}

fn refusal(change: String) -> Result<()> {
    Err(Error::Input(format!("{change} since the job was submitted\nhelp: submit it again")))
}

impl Expectation {
    pub fn new(experiment: &Experiment, plan: Option<&Plan>) -> Result<Self> {
        let inputs = match plan {
            Some(plan) => Inputs::Parsed { hash: plan.hash().into(), spec_digest: spec_digest(plan) },
            None => Inputs::Unread(input_files(experiment).map(file_digest).collect::<Result<_>>()?),
        };
        Ok(Self { build: crate::BUILD.into(), inputs })
    }

    pub fn check_files(&self, experiment: &Experiment) -> Result<()> {
        if self.build != crate::BUILD {
            return refusal("runexp has been replaced by another build".into());
        }
        if let Inputs::Unread(digests) = &self.inputs {
            for (file, digest) in input_files(experiment).zip(digests) {
                if file_digest(file)? != *digest {
                    return refusal(format!("{} has changed", file.display()));
                }
            }
        }
        Ok(())
    }

    pub fn check_plan(&self, plan: &Plan) -> Result<()> {
        let spec = plan.experiment.path().display();
        match &self.inputs {
            Inputs::Parsed { hash, .. } if hash != plan.hash() => {
                refusal(format!("{spec} or its data has changed (from hash {hash} to {})", plan.hash()))
            }
            Inputs::Parsed { spec_digest: digest, .. } if *digest != spec_digest(plan) => {
                refusal(format!("{spec} has changed"))
            }
            _ => Ok(()),
        }
    }
}
