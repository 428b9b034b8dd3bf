//! Writes a run's folder.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use super::table::{Row, Table};
use super::tables::Tables;
use super::{Report, StoredModels, html, json};
use crate::engine::{JobCounts, Results};
use crate::error::Result;
use crate::store::{Inventory, RUN_FILE, Store};
use crate::value::Value;

/// How long the stages of a run took.
#[derive(Serialize)]
struct Seconds {
    /// Reading the data and planning.
    load: f64,
    fit: f64,
    report: f64,
    total: f64,
}

/// All that varies between runs of one spec: `run.json`, less its inventory.
#[derive(Serialize)]
struct RunInfo {
    format_version: u32,
    version: &'static str,
    build: &'static str,
    time: String,
    host: String,
    threads: usize,
    seconds: Seconds,
    jobs: JobCounts,
}

impl Results {
    /// Tabulates the run and stores it, whole or not at all. Returns its folder too. `load` and
    /// `fit` are the seconds that those stages took.
    pub fn write(&self, store: &Store, load: f64, fit: f64) -> Result<(Report, PathBuf)> {
        let started = Instant::now();
        let report = Report::new(self);
        let write = |folder: &Path| {
            self.write_files(&report, folder)?;
            let inventory = Inventory::of(folder)?;
            let report = started.elapsed().as_secs_f64();
            let info = RunInfo {
                format_version: json::FORMAT_VERSION,
                version: env!("CARGO_PKG_VERSION"),
                build: crate::BUILD,
                // A fixed width, so that the text sorts by time.
                time: format!("{:.6}", jiff::Timestamp::now()),
                host: gethostname::gethostname().to_string_lossy().into_owned(),
                threads: rayon::current_num_threads(),
                seconds: Seconds { load, fit, report, total: load + fit + report },
                jobs: self.jobs,
            };
            json::write(create(folder, RUN_FILE)?, &inventory.beside(serde_json::to_value(info)?))
        };
        let supersedes = |new: &Path, old: &Path| {
            let bytes = |folder: &Path| fs::read(folder.join("report.json")).ok();
            bytes(new) == bytes(old) || Report::open(old).is_ok_and(|old| has_same_numbers(&old, &report))
        };
        let folder = store.publish(self.plan.experiment.name(), self.plan.hash(), write, supersedes)?;
        Ok((report, folder))
    }

    fn write_files(&self, report: &Report, folder: &Path) -> io::Result<()> {
        let (experiment, tables) = (&self.plan.experiment, Tables::new(self));
        let mut files = vec![
            ("folds.csv", tables.folds()),
            ("selection.csv", tables.selection()),
            ("summary.csv", report.summary.whole()),
            ("grid.csv", report.grid.whole()),
            ("tests.csv", report.tests.whole()),
            ("comparisons.csv", report.comparisons.whole()),
            ("ranks.csv", report.ranks.whole()),
            ("coefficients.csv", report.coefficients.leading(report.coefficients.columns().len() - 1)),
        ];
        files.extend(experiment.report.paths.then(|| ("paths.csv", tables.paths())));
        files.extend(experiment.report.predictions.then(|| ("predictions.csv", tables.predictions())));
        files.extend(experiment.report.splits.then(|| ("splits.csv", tables.splits())));
        let write_tables = || {
            files
                .into_par_iter()
                .try_for_each(|(name, rows)| rows.write_csv(File::create(folder.join(name))?))
        };
        let spec = toml::to_string(&self.plan.resolved).map_err(io::Error::other)?;
        let write_page =
            || if experiment.report.html { html::write(folder, self, report, &spec) } else { Ok(()) };
        let write_rest = || {
            json::write(create(folder, "report.json")?, report)?;
            fs::write(folder.join("spec.toml"), &spec)?;
            fs::create_dir(folder.join("models"))?;
            json::write(create(folder, StoredModels::FILE)?, &StoredModels::new(self))
        };
        let (page, (tables, rest)) = rayon::join(write_page, || rayon::join(write_tables, write_rest));
        page.and(tables).and(rest)
    }
}

fn create(folder: &Path, name: &str) -> io::Result<BufWriter<File>> {
    Ok(BufWriter::with_capacity(1 << 16, File::create(folder.join(name))?))
}

/// Whether two reports of one hash differ only in names and in what `[report]` asks for.
fn has_same_numbers(old: &Report, new: &Report) -> bool {
    let combined: &[&str] = match old.spec["report"]["statistic"] == new.spec["report"]["statistic"] {
        true => &[],
        false => &["test_", "relative_risk", "support_f1"],
    };
    agree(&old.summary, &new.summary, combined)
        && agree(&old.grid, &new.grid, &[])
        && agree(&old.tests, &new.tests, &[])
        && agree(&old.coefficients, &new.coefficients, &[])
}

/// Columns that start with one of `ignored` may differ.
fn agree(old: &Table, new: &Table, ignored: &[&str]) -> bool {
    let agrees = |(column, cell): (&str, &Value), new: &Row<'_>| match (cell, new.get(column)) {
        (Value::Text(_), Value::Text(_)) => true,
        (_, Value::Empty) if column.starts_with("train_") => true,
        (old, new) => old == new || ignored.iter().any(|start| column.starts_with(start)),
    };
    old.rows().count() == new.rows().count()
        && old.rows().zip(new.rows()).all(|(old, new)| old.cells().all(|cell| agrees(cell, &new)))
}
