//! A spec as it is written. The same types, with every default filled in, are the resolved spec.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::{Label, Missing, Task, Transform};
use crate::features::{ColumnTransforms, Encoding, Scale};
use crate::keys::{Choices, Grid, table, words};
use crate::metrics::{Average, Metric, Statistic};
use crate::models::Kind;
use crate::record::Rule;
use crate::resample::Rng;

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
        /// What [cv] chooses by. Default: "first_metric" if `metrics` are listed, else "own_loss".
        tune_on: TuneOn,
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
        /// The data file or a folder of Parquet files, relative to the spec; "-" is standard input.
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
        /// Columns of dates. Each gives its time in days, and its month, weekday and hour where they vary.
        dates: Vec<String>,
        /// What to do about missing values. Default: "error".
        missing: Missing,
        /// A column of row weights, for fitting and scoring.
        weights: String,
        /// A column of exposures, such as years insured. Their logarithm is added to the linear predictor.
        exposure: String,
        /// A column that is added to the linear predictor as it is.
        offset: String,
        /// A 0/1 or boolean column that says which times end in an event. The target is then a survival time.
        event: String,
        /// The value of the `event` column that means an event; any other means censoring. Default: 1 or true.
        event_value: Label,
        /// The worksheet of a workbook. Default: the only one.
        sheet: String,
        /// The character between fields. Default: detected.
        delimiter: String,
        /// The decimal mark, "." or ",". Default: detected.
        decimal: String,
        /// False if no row names the columns, which are then `c1`, `c2`… True if one does, but looks like data.
        header: bool,
        /// Lines above the header. Default: detected.
        skip_rows: usize,
        /// Such as "windows-1252". Default: UTF-8, or what a byte-order mark says.
        encoding: String,
        /// Draws the data instead of reading it.
        generator: Generator,
        /// The true coefficients; a polynomial's start with the constant.
        coefficients: Vec<f64>,
        /// The ends of a polynomial's uniform x. Default: [-1, 1].
        range: [f64; 2],
        /// The number of columns, in place of `coefficients`. A list makes one dataset per value.
        features: Grid,
        /// How many of the `features` have the coefficient 1. Default: all.
        nonzero: Grid,
        /// Where those ones stand. Default: "leading".
        pattern: Choices<Pattern>,
        /// The columns' correlation. Default: 0.
        rho: Grid,
        /// Which columns are correlated. Default: "ar1".
        correlation: Choices<CorrelationKind>,
        /// The sizes of the blocks of correlated columns.
        blocks: Vec<usize>,
        /// How many rows to draw. Default: 100.
        rows: Grid,
        /// The standard deviation of the noise. Default: 1.
        noise: Grid,
        /// The variance of the signal over that of the noise, in place of `noise`.
        snr: Grid,
        /// How a regression's target is drawn. "poisson" gives counts, whose log mean is the signal. Default: "normal".
        distribution: Distribution,
        /// The mean of the exponential times at which survival is censored. Default: 2.
        censoring: Grid,
        /// Fresh rows to test on when there is no [test]. Default: 1000.
        test_rows: Grid,
        /// Fresh draws, each tested on its own. Default: 1.
        replicates: Grid,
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
        /// The columns that `degree` or `splines` expands. Default: all numeric ones.
        expand: Vec<String>,
        /// What each term is divided by. Default: "sd".
        scale: Scale,
        /// How categories become terms. Default: "auto".
        encoding: Encoding,
        /// Levels with fewer training rows are pooled as "(other)"; a grid.
        min_level: Grid,
        /// "log", "log1p", "sqrt" or "yeo_johnson": for all numeric columns, or by column in a table.
        transform: ColumnTransforms,
        /// Each expanded column becomes a natural cubic spline of this many terms; a grid.
        splines: Grid,
        /// Lists of columns to multiply, categories included.
        products: Vec<Vec<String>>,
        /// So many leading principal components take the place of the scaled terms; a grid.
        pca: Grid,
    }
}

/// A model and its grid.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(expecting = "a table")]
#[schemars(extend("additionalProperties" = false))]
pub struct Model {
    /// Its row in the results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Default: "linear".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// The keys of its kind, which the family reads.
    #[serde(flatten)]
    #[schemars(schema_with = "super::schema::keys_of_all_kinds")]
    pub own: toml::Table,
    /// Grid keys whose values are each reported as a model instead of tuned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each: Option<Vec<String>>,
    /// Overrides [features] for this model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<Features>,
    /// Fits this function of a regression's target. Predictions and scores are in the data's units.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_transform: Option<Transform>,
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
        /// The share of rows held out; in a time series, the latest. Default: 0.2.
        fraction: f64,
        /// The number of rows held out, in place of `fraction`.
        rows: usize,
        /// Default: 1.
        repeats: usize,
        /// Whether to keep the classes' shares in every split. Default: true.
        stratify: bool,
        /// A column whose equal values are never split, or "(duplicates)". [cv] and [test] take each other's.
        group: String,
        /// "sklearn" gives the rows that scikit-learn does for `random_state = seed`.
        rng: Rng,
        /// Rows left out between a time series' training and test rows. Default: 0.
        gap: usize,
        /// The column that orders a time series. Default: the file's order.
        order: String,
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
        /// Writes report.html and its figures. Default: true.
        html: bool,
        /// How scores are combined over test splits. Default: "mean".
        statistic: Statistic,
    }
}

table! {
    /// How far a number may move from its baseline.
    Check {
        /// Relative tolerance. Default: 1e-6, and 1e-2 for networks.
        rtol: f64,
        /// Relative tolerances by metric name.
        tolerance: BTreeMap<String, f64>,
    }
}

words! {
    Generator { Polynomial, Linear }
    Distribution { Normal, Poisson }
    TuneOn { FirstMetric, OwnLoss }
    Pattern { Leading, Spaced, Decaying }
    CorrelationKind { Ar1, Equal, Blocks }
    #[derive(Default)]
    SchemeKind { #[default] Kfold, Holdout, Loo, TimeSeries, Column, None }
}
