//! Loads an experiment's data, checks the spec against it, and lays out the jobs.

mod dataset;
mod events;
mod external;
mod jobs;
mod memory;
mod outline;
mod sample;
mod shard;
mod truth;

pub(crate) use self::dataset::DatasetPlan;
pub(crate) use self::jobs::{PathJob, TuningJob};
pub use self::outline::{DatasetOutline, ModelOutline, Outline};
pub(crate) use self::sample::{Sample, SampleId};
pub use self::shard::Shard;
pub(crate) use self::shard::Share;

use std::sync::Arc;

use crate::data::{Allowance, Dataset, Task};
use crate::error::{Mistake, Result};
use crate::spec::{DatasetSpec, Experiment, raw};

/// An experiment with its data loaded, known to be runnable. Its clones share the data.
#[derive(Clone)]
pub struct Plan {
    pub(crate) experiment: Arc<Experiment>,
    /// The spec with every default spelt out.
    pub(crate) resolved: Arc<raw::Spec>,
    pub(crate) datasets: Arc<[DatasetPlan]>,
    hash: String,
    /// The most bytes to use.
    memory: usize,
}

impl Plan {
    /// Reads or draws the data, and finds any mistake that only the data can show. It may use most
    /// of the memory that the machine, the cgroup or the Slurm allocation allows.
    pub fn new(experiment: &Experiment) -> Result<Self> {
        Self::with_memory(experiment, crate::resources::default_memory())
    }

    /// The same within `memory` bytes, which bounds how much runs at once and changes no result.
    pub fn with_memory(experiment: &Experiment, memory: usize) -> Result<Self> {
        Self::loading(experiment, memory, |spec, left| dataset::load(experiment, spec, left))
    }

    /// `load` gets each dataset and the bytes that are left for it.
    pub(crate) fn loading(
        experiment: &Experiment,
        memory: usize,
        load: impl Fn(&DatasetSpec, usize) -> Result<Dataset, Mistake>,
    ) -> Result<Self> {
        let (mut loaded, mut left) = (Vec::new(), memory);
        for spec in &experiment.datasets {
            let data = load(spec, left).map_err(|mistake| experiment.explain(mistake))?;
            left = left.saturating_sub(data.cells.bytes());
            loaded.push(data);
        }
        let tasks: Vec<Task> = loaded.iter().map(|data| data.task()).collect();
        let resolved = experiment.resolved_for(&tasks).map_err(|mistake| experiment.explain(mistake))?;
        let datasets: Arc<[DatasetPlan]> = experiment
            .datasets
            .iter()
            .zip(loaded)
            .map(|(spec, data)| DatasetPlan::new(experiment, spec, data, Allowance(left)))
            .collect::<Result<_>>()?;
        let identity = serde_json::json!([
            resolved.meaning(datasets.iter().any(|dataset| dataset.data.splits_by_codes())),
            datasets.iter().map(DatasetPlan::identity).collect::<Vec<_>>()
        ])
        .to_string();
        Ok(Self {
            experiment: Arc::new(experiment.clone()),
            resolved: Arc::new(resolved),
            hash: blake3::hash(identity.as_bytes()).to_hex()[..16].to_owned(),
            datasets,
            memory,
        })
    }

    /// Covers what decides the numbers: the spec's meaning and the values of the columns in use.
    pub fn hash(&self) -> &str {
        &self.hash
    }
}
