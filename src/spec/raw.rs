//! A spec as it is written. The same types, with every default filled in, are the resolved spec.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use crate::data::{Label, Missing, Task};
use crate::features::Scale;
use crate::metrics::{Average, Metric, Statistic};
use crate::models::linear::{Convention, PenaltyKind};
use crate::record::Rule;

/// Declares a table whose keys are all optional and are left out when absent.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Deserialize, Serialize)]
        #[serde(deny_unknown_fields, expecting = "a table")]
        pub struct $name {
            $($(#[$key_doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $key: Option<$kind>,)*
        }
    };
}

table! {
    /// A runexp experiment.
    Spec {
        /// Names the result folder. Default: the file's stem.
        name: String,
        /// Shown above the results.
        description: String,
        /// Fixes every split and every generated value. Default: 0.
        seed: u64,
        /// The scores to report. The first one tunes.
        metrics: Vec<Metric>,
        /// The data to fit.
        dataset: Vec<Dataset>,
        /// The terms that models see.
        features: Features,
        /// The models to compare.
        model: Vec<Model>,
        /// How hyper-parameters are chosen. Default: 10-fold.
        cv: Resampling,
        /// How the tuned models are judged.
        test: Resampling,
        /// Optional outputs.
        report: Report,
        /// Tolerances for `runexp check`.
        check: Check,
    }
}

table! {
    /// A file or a generator.
    Dataset {
        /// Default: the file's stem, or the generator.
        name: String,
        /// The data file, relative to the spec.
        path: String,
        /// The column to predict.
        target: String,
        /// The features. Default: all other columns.
        columns: Vec<String>,
        /// Columns that are not features.
        drop: Vec<String>,
        /// Default: inferred from the target.
        task: Task,
        /// The class that `f1` and a binary model's coefficients are about. Default: the last in sort order.
        positive_class: Label,
        /// Further columns to treat as categories. Text columns always are.
        categorical: Vec<String>,
        /// What to do about missing values. Default: "error".
        missing: Missing,
        /// A column of row weights, for fitting and scoring.
        weights: String,
        /// The worksheet of an xlsx file. Default: the only one.
        sheet: String,
        /// The character between fields. Default: detected.
        delimiter: String,
        /// The decimal mark, "." or ",". Default: detected.
        decimal: String,
        /// Lines above the header. Default: detected.
        skip_rows: usize,
        /// Such as "windows-1252". Default: UTF-8, or what a byte-order mark says.
        encoding: String,
        /// Draws the data instead of reading it.
        generator: Generator,
        /// The true coefficients, constant first.
        coefficients: Vec<f64>,
        /// The ends of the uniform x. Default: [-1, 1].
        range: [f64; 2],
        /// How many rows to draw. Default: 100.
        rows: usize,
        /// The standard deviation of the noise. Default: 1.
        noise: f64,
        /// The variance of the signal over that of the noise, in place of `noise`.
        snr: f64,
        /// Fresh rows to test on when there is no [test]. Default: 1000.
        test_rows: usize,
    }
}

table! {
    /// Whatever is learnt from data is learnt from each fold's training rows.
    Features {
        /// Monomials up to this degree; a grid. Default: 1.
        degree: Grid,
        /// Whether to form products of different columns. Default: true.
        interactions: bool,
        /// Whether to form powers of a column. Default: true.
        powers: bool,
        /// The columns to expand. Default: all.
        expand: Vec<String>,
        /// What each term is divided by. Default: "sd".
        scale: Scale,
    }
}

table! {
    /// A model and its grid.
    Model {
        /// Its row in the results.
        name: String,
        /// Default: "linear".
        kind: Kind,
        /// The penalty on the coefficients of the scaled terms.
        penalty: PenaltyKind,
        /// The penalty's weight; a grid. Default: "auto".
        alpha: Grid,
        /// The L1 share of an elastic net; a grid. Default: 0.5.
        l1_ratio: Grid,
        /// Whose meaning `alpha` has. Default: "sklearn".
        convention: Convention,
        /// Default: true.
        intercept: bool,
        /// The largest duality gap accepted, relative to the objective. Default: 1e-8.
        tol: f64,
        /// Linear solves allowed per fit. Default: 100000.
        max_iter: usize,
        /// Rounds of finer alphas around the best. Default: 0.
        refine: usize,
        /// Grid keys whose values are each reported as a model instead of tuned.
        each: Vec<String>,
        /// Overrides [features] for this model.
        features: Features,
    }
}

table! {
    /// How rows are divided.
    Resampling {
        /// Default: "kfold".
        scheme: SchemeKind,
        /// Default: 10.
        folds: usize,
        /// Whether to shuffle the rows before cutting folds. Default: true.
        shuffle: bool,
        /// The share of rows held out. Default: 0.2.
        fraction: f64,
        /// The number of rows held out, in place of `fraction`.
        rows: usize,
        /// Default: 1.
        repeats: usize,
        /// The column that holds each row's fold.
        column: String,
        /// Makes one split, which holds out the rows with this value in `column`.
        holdout: Label,
        /// How [cv] picks a candidate. Default: "best".
        rule: Rule,
        /// False keeps a single holdout's own fit. Default: true.
        refit: bool,
        /// How [cv] averages over folds. Default: "folds".
        average: Average,
    }
}

table! {
    /// None of these changes a number or the hash.
    Report {
        /// Writes predictions.csv.
        predictions: bool,
        /// Writes paths.csv.
        paths: bool,
        /// Writes splits.csv.
        splits: bool,
        /// Adds training scores to grid.csv.
        train_curve: bool,
        /// How scores are combined over test splits. Default: "mean".
        statistic: Statistic,
    }
}

table! {
    /// How far a number may move from its baseline.
    Check {
        /// Relative tolerance. Default: 1e-6.
        rtol: f64,
        /// Relative tolerances by metric name.
        tolerance: BTreeMap<String, f64>,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Generator {
    Polynomial,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Linear,
    Baseline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SchemeKind {
    #[default]
    Kfold,
    Holdout,
    Loo,
    Column,
    None,
}
