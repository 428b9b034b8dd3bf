//! A spec as it is written. The same types, with every default filled in, are the resolved spec.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::choices::Choices;
use super::grid::Grid;
use crate::data::{Label, Missing, Task};
use crate::features::{Encoding, Scale};
use crate::metrics::{Average, Metric, Statistic};
use crate::models::knn::Weighting;
use crate::models::linear::{Convention, PenaltyKind, Search};
use crate::models::mlp::{Activation, Optimizer};
use crate::models::tree::Criterion;
use crate::record::Rule;
use crate::resample::Rng;

/// Declares a table whose keys are all optional and are left out when absent.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident: $kind:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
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
        /// What to do about missing values. Default: "error".
        missing: Missing,
        /// A column of row weights, for fitting and scoring.
        weights: String,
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
        /// The columns to expand. Default: all.
        expand: Vec<String>,
        /// What each term is divided by. Default: "sd".
        scale: Scale,
        /// How categories become terms. Default: "auto".
        encoding: Encoding,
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
        /// For "logistic", in place of `alpha`, which is then 1/(rows·C); a grid.
        #[serde(rename = "C")]
        c: Grid,
        /// The L1 share of an elastic net; a grid. Default: 0.5.
        l1_ratio: Grid,
        /// Whose meaning `alpha` has. Default: "sklearn", but "glmnet" for an elastic net without `alpha` or `l1_ratio`.
        convention: Convention,
        /// Default: true.
        intercept: bool,
        /// For "linear". Default: "squared".
        loss: Loss,
        /// Blends the penalised fit (1) with least squares on its terms (0); a grid.
        relax: Grid,
        /// Multiplies an elastic net's coefficients by 1 + λ₂, as Zou and Hastie do. Default: false.
        rescale: bool,
        /// What multiplies the penalty of some terms; 0 leaves one unpenalised.
        penalty_factor: BTreeMap<String, f64>,
        /// "balanced" gives each class the same total weight in a logistic fit.
        class_weight: ClassWeight,
        /// The largest duality gap accepted, relative to the objective. Default: 1e-8.
        tol: f64,
        /// Linear solves allowed per fit. Default: 100000.
        max_iter: usize,
        /// Rounds of finer alphas around the best. Default: 0.
        refine: usize,
        /// How "subset" searches. Default: "best".
        method: Choices<Search>,
        /// A subset's number of terms, kept ones included; a grid. Default: every size.
        size: Grid,
        /// Terms that every subset has.
        keep: Vec<String>,
        /// The number of neighbours; a grid. Default: "auto", which is 1 to 30 and grows.
        k: Grid,
        /// How neighbours count. Default: "uniform".
        weighting: Choices<Weighting>,
        /// A grid. Default: "auto", which is 1 to 12 and grows, unless the tree has another limit.
        max_depth: Grid,
        /// The fewest rows that a node needs to be split; a grid. Default: 2.
        min_samples_split: Grid,
        /// The fewest rows in a leaf; a grid. Default: 1.
        min_samples_leaf: Grid,
        /// The cost of a leaf in pruning; a grid. Default: 0.
        ccp_alpha: Grid,
        /// What a tree's splits minimise. Default: "squared_error" or "gini".
        criterion: Choices<Criterion>,
        /// The sizes of a network's hidden layers; a list of lists is a grid. Default: [100].
        hidden: Choices<Layers>,
        /// Default: "relu".
        activation: Choices<Activation>,
        /// Adds this times half the squared weights to the mean loss; a grid. Default: 0.
        weight_decay: Grid,
        /// The share of hidden units dropped in training; a grid. Default: 0.
        dropout: Grid,
        /// Default: "adam".
        optimizer: Choices<Optimizer>,
        /// A grid. Default: 0.001.
        learning_rate: Grid,
        /// Nesterov's momentum, for "sgd". Default: 0.9.
        momentum: f64,
        /// Rows per step, or "full". Default: 200.
        batch_size: Choices<BatchSize>,
        /// Passes over the rows; a grid. Default: 200.
        epochs: Grid,
        /// The share of the largest variance that naive Bayes adds to all; a grid. Default: 1e-9.
        var_smoothing: Grid,
        /// For "predictions": another tool's predictions on the test splits, relative to the spec.
        path: String,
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

/// Declares the words that a key may take.
macro_rules! words {
    ($($(#[$extra:meta])* $name:ident { $($(#[$word_extra:meta])* $word:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        $(#[$extra])*
        pub enum $name { $($(#[$word_extra])* $word),* }
    )*};
}

words! {
    Generator { Polynomial, Linear }
    Pattern { Leading, Spaced, Decaying }
    CorrelationKind { Ar1, Equal, Blocks }
    #[derive(Default)]
    Kind { #[default] Linear, Logistic, Subset, Knn, Tree, Mlp, NaiveBayes, Baseline, Predictions }
    Loss { Squared, Absolute }
    ClassWeight { Balanced }
    Full { Full }
    #[derive(Default)]
    SchemeKind { #[default] Kfold, Holdout, Loo, TimeSeries, Column, None }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number of rows, or \"full\"")]
pub enum BatchSize {
    Rows(usize),
    All(Full),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, expecting = "expected the layers' sizes, as in [32, 16]")]
pub enum Layers {
    One(usize),
    Many(Vec<usize>),
}

impl Layers {
    pub fn sizes(&self) -> Vec<usize> {
        match self {
            Self::One(size) => vec![*size],
            Self::Many(sizes) => sizes.clone(),
        }
    }
}
