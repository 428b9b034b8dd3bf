//! Runs a plan on Slurm: an array of shards, then a job that assembles the result.

mod expectation;
mod request;
mod script;
mod slurm;
mod submission;

pub use self::request::{Draft, Request};
pub use self::script::BatchJob;
pub use self::slurm::{JobId, wait};
pub use self::submission::{FailedTask, Submission};
