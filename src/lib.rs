//! Exact, fast and reproducible comparisons of regularised models, from a TOML spec.
//!
//! Load an [`Experiment`], make its [`Plan`], [`run`] it, and read the [`Report`] or write it to
//! a [`Store`]. For data in memory, [`fit`] does the first three, and [`Results::predictor`] predicts.
//!
//! The library works on the current rayon pool. It sets no allocator, signal handler or panic hook.
//!
//! ```
//! use runexp::{Experiment, Options, Plan};
//!
//! let spec = r#"
//!     [[dataset]]
//!     generator = "polynomial"
//!     coefficients = [15, 1, -1]
//!     range = [-5, 5]
//!
//!     [[model]]
//!     penalty = "none"
//!     features = { degree = [1, 2] }
//! "#;
//! let experiment = Experiment::parse(spec, "parabola.toml")?;
//! let plan = Plan::new(&experiment)?;
//! let results = runexp::run(&plan, Options::default())?;
//! let report = runexp::Report::new(&results);
//!
//! let model = report.summary.rows().next().unwrap();
//! assert_eq!(model.number("degree"), Some(2.0));
//! assert!(model.number("test_r2").unwrap() > 0.9);
//! # Ok::<(), runexp::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod cancel;
pub mod check;
pub mod cluster;
mod comparisons;
mod data;
mod engine;
mod error;
mod features;
mod in_memory;
pub mod init;
mod keys;
mod linalg;
mod metrics;
mod models;
mod plan;
mod pool;
mod predict;
mod random;
mod record;
mod report;
mod resample;
mod resources;
mod solver;
mod spec;
mod store;
mod survival;
mod value;

pub use cancel::Cancellation;
pub use data::{Features, Task, Unfamiliar, UnfamiliarValue, is_expected_panic};
pub use engine::{JobCounts, Options, Results, run, run_shard};
pub use error::{Error, Result, printable};
pub use in_memory::fit;
pub use ndarray;
pub use plan::{DatasetOutline, ModelOutline, Outline, Plan, Shard};
pub use predict::{Predictions, Predictor};
pub use record::{Warning, WarningKind};
pub use report::{DataSummary, Report, Row, Style, Table, TextTable};
pub use resources::{allocated_threads, default_memory};
pub use spec::{Experiment, FileFormat, find_specs, schema};
pub use store::{Cache, Cleaning, Store, StoredRun};
pub use value::Value;

/// Identifies this build's source, dependencies and compiler.
const BUILD: &str = env!("RUNEXP_BUILD");
