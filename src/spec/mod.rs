//! Turns TOML into a validated [`Experiment`], before any data is read.

mod dataset;
mod discover;
mod experiment;
mod file;
mod generator;
mod meaning;
mod model;
mod outputs;
mod overrides;
pub mod raw;
mod resampling;
mod schema;
mod source;
mod tasks;
mod wording;

pub use self::dataset::{DatasetSpec, Origin};
pub use self::discover::find_specs;
pub use self::experiment::Experiment;
pub use self::file::{FileFormat, format};
pub use self::outputs::Tolerances;
pub use self::resampling::Cv;
pub use self::schema::schema;
