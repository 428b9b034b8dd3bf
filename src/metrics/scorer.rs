//! Scores predictions on the held-out rows of some splits.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::errors::Errors;
use super::hits::Ranks;
use super::losses::Losses;
use super::spread::linearised;
use super::survival::SurvivalSplit;
use super::{Judged, Metric, MetricSettings, RowLoss, Score, Scoring, Spread, Tally};
use crate::data::{Dataset, Observed, Task, Transform};
use crate::resample::Splits;
use crate::survival::Estimator;

/// A row that supplies most of a cross-validated loss.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct DominantRow {
    /// As the file counts it.
    pub row: usize,
    pub share: f64,
}

/// How the folds' scores become one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Average {
    #[default]
    Folds,
    /// Weights each fold by its size.
    Rows,
}

#[derive(Clone)]
pub struct Scorer<'a> {
    pub metrics: &'a [Metric],
    pub settings: MetricSettings,
    /// How the model's survival curves are estimated.
    estimator: Estimator,
    scoring: Scoring,
    only_tunes: bool,
    data: &'a Dataset,
    /// The rows of `data` that `splits` divides, unless it divides them all.
    rows: Option<&'a [u32]>,
    splits: &'a Splits,
    /// Of all held-out targets together, so that small folds don't distort `r2`.
    spread: Spread,
    /// Each fold's mean squared deviation from the centre of that.
    deviations: Vec<f64>,
}

impl<'a> Scorer<'a> {
    pub fn new(
        metrics: &'a [Metric],
        settings: MetricSettings,
        splits: &'a Splits,
        data: &'a Dataset,
        rows: Option<&'a [u32]>,
    ) -> Self {
        let mut scorer = Self {
            metrics,
            settings,
            estimator: Estimator::KaplanMeier,
            scoring: Scoring::default(),
            only_tunes: false,
            data,
            rows,
            splits,
            spread: Spread::UNUSED,
            deviations: vec![f64::NAN; splits.count()],
        };
        if metrics.contains(&Metric::R2) {
            let held_out = |fold| splits.held_out(fold).iter().map(|&position| scorer.row(position));
            let spread = Spread::of(data, splits.folds().flat_map(held_out));
            let deviations = splits.folds().map(|fold| spread.on(data, held_out(fold))).collect();
            (scorer.spread, scorer.deviations) = (spread, deviations);
        }
        scorer
    }

    /// For folds whose other scores nothing reads. Those of survival are costly, and are left undefined.
    pub fn only_to_tune(self) -> Self {
        Self { only_tunes: true, ..self }
    }

    pub fn for_model(&self, scoring: Scoring, estimator: Estimator) -> Self {
        Self { settings: self.settings.for_model(scoring), estimator, scoring, ..self.clone() }
    }

    /// Scores the fits on some `training` positions: on the `held_out` ones, or else on themselves.
    /// `own_loss` is the one that they minimise.
    pub fn of_fits<'s>(
        &'s self,
        training: &'s [u32],
        held_out: Option<&'s [u32]>,
        own_loss: Option<RowLoss>,
    ) -> FitScorer<'s> {
        let own_loss = own_loss.filter(|_| self.settings.tunes_on_own_loss && self.scoring.has_own_loss);
        let is_survival = self.data.task() == Task::Survival;
        let positions: Cow<'_, [u32]> = match is_survival {
            true => [training, held_out.unwrap_or_default()].concat().into(),
            false => held_out.unwrap_or(training).into(),
        };
        let rows: Vec<u32> = positions.iter().map(|&position| self.row(position)).collect();
        let observed = self.data.observe(rows.iter().copied());
        let truth = match is_survival {
            true => Truth::Survival(Box::new(SurvivalSplit::new(
                observed,
                training.len(),
                if self.only_tunes { &self.metrics[..1] } else { self.metrics },
                self.settings.ties,
                self.estimator,
            ))),
            false => Truth::Rows(rows, observed),
        };
        FitScorer { scorer: self, positions, own_loss, truth }
    }

    fn row_losses(&self, own: Option<RowLoss>) -> Vec<(Option<Metric>, RowLoss)> {
        let listed =
            self.metrics.iter().filter_map(|&metric| Some((Some(metric), metric.row_loss(self.settings)?)));
        listed.chain(own.map(|loss| (None, loss))).collect()
    }

    fn row(&self, position: u32) -> u32 {
        self.rows.map_or(position, |rows| rows[position as usize])
    }

    fn uses_row_losses(&self) -> bool {
        self.splits.pooled || self.splits.count() == 1
    }

    pub fn needs_only_squares(&self) -> bool {
        !self.uses_row_losses()
            && self.scoring.target_transform.is_none()
            && self.metrics.iter().all(|metric| metric.needs_only_squares())
    }

    /// `predictions` has a number, or a probability per class, for each of the data `rows`.
    fn tally(&self, own_loss: Option<RowLoss>, rows: (&[u32], &Observed), predictions: &[f64]) -> Tally {
        let ranks = match () {
            () if self.uses_row_losses() && self.metrics.iter().any(|metric| metric.needs_influences()) => {
                Ranks::Kept
            }
            () if self.metrics.contains(&Metric::Auc) => Ranks::Summarised,
            () => Ranks::Unused,
        };
        let tally = Tally::of(self.data, &self.row_losses(own_loss), rows, predictions, ranks, self.centre());
        if self.splits.pooled { tally } else { tally.settled(self.metrics) }
    }

    /// The same from a regression's predictions less its targets, after any transform, which keep more digits.
    pub fn tally_errors(&self, positions: &[u32], errors: &[f64]) -> Tally {
        let row_of = |i: usize| self.row(positions[i]);
        let in_data_units = |transform: Transform| {
            let error = |(i, error): (usize, &f64)| {
                let target = self.data.target(row_of(i));
                transform.invert(transform.apply(target) + error) - target
            };
            errors.iter().enumerate().map(error).collect::<Vec<_>>()
        };
        let converted = self.scoring.target_transform.map(in_data_units);
        let errors = converted.as_deref().unwrap_or(errors);
        let prediction_of = |i: usize| self.data.target(row_of(i)) + errors[i];
        Tally::Errors(Errors::of(
            self.data,
            &self.row_losses(None),
            errors,
            row_of,
            prediction_of,
            self.centre(),
            None,
        ))
    }

    /// Only a single holdout's `r2` needs it, for a standard error from the rows.
    fn centre(&self) -> Option<f64> {
        (self.splits.count() == 1 && self.metrics.contains(&Metric::R2)).then_some(self.spread.centre)
    }

    /// A tally of one split's rows that can be scored once the data is gone.
    pub fn judge(&self, positions: &[u32], tally: Tally) -> Judged {
        let deviation = self.spread.on(self.data, positions.iter().map(|&position| self.row(position)));
        Judged { tally, spread: self.spread, deviation }
    }

    /// Each metric on one fold.
    pub fn of_fold(&self, tally: &Tally) -> impl Iterator<Item = f64> {
        let variance = if self.splits.pooled { f64::NAN } else { self.spread.variance };
        self.metrics.iter().map(move |metric| metric.of(tally, variance))
    }

    /// By metric, from a tally per fold.
    pub fn cv_scores(&self, folds: &[&Tally], average: Average) -> Vec<Score> {
        if folds.is_empty() || self.uses_row_losses() {
            let pooled =
                Tally::pool(folds.iter().copied().zip(self.deviations.iter().copied()), self.metrics);
            return self
                .metrics
                .iter()
                .map(|metric| {
                    pooled.as_ref().map_or(Score::UNDEFINED, |pooled| metric.row_score(pooled, self.spread))
                })
                .collect();
        }
        let weights = fold_weights(folds, average);
        let score = |metric: &Metric| {
            let values: Vec<f64> = folds.iter().map(|tally| metric.of(tally, self.spread.variance)).collect();
            let parts = if *metric == Metric::R2 {
                &linearised(&values, &self.deviations, &weights)
            } else {
                &values
            };
            Score {
                value: Score::of_weighted(&values, &weights).value,
                se: self.standard_error(parts, &weights),
            }
        };
        self.metrics.iter().map(score).collect()
    }

    /// Of the mean of a value per fold.
    fn standard_error(&self, values: &[f64], weights: &[f64]) -> f64 {
        // Repeated holdouts count as the folds of one repeat.
        let per_repeat = Some(self.splits.per_repeat()).filter(|&count| count > 1).unwrap_or(values.len());
        let repeats = values.chunks(per_repeat).zip(weights.chunks(per_repeat));
        let count = repeats.len() as f64;
        repeats.map(|(values, weights)| Score::of_weighted(values, weights).se).sum::<f64>() / count
    }

    /// What a candidate is chosen by, turned so that lower is better. `scores` are its [`Self::cv_scores`].
    pub fn tuning_loss(&self, folds: &[&Tally], scores: &[Score], average: Average) -> Score {
        let own: Vec<Losses> = folds.iter().map_while(|tally| tally.own_losses()).collect();
        match own.iter().copied().reduce(Losses::merge) {
            None => {
                let index = self.settings.tuning_index(self.metrics);
                let Score { value, se } = scores[index];
                Score { value: if value.is_nan() { value } else { self.metrics[index].loss(value) }, se }
            }
            Some(all) if self.uses_row_losses() => Score { value: all.mean(), se: all.standard_error() },
            Some(_) => {
                let (means, weights) = (
                    own.iter().map(|losses| losses.mean()).collect::<Vec<_>>(),
                    fold_weights(folds, average),
                );
                Score {
                    value: Score::of_weighted(&means, &weights).value,
                    se: self.standard_error(&means, &weights),
                }
            }
        }
    }

    pub fn dominant_row(&self, folds: &[&Tally]) -> Option<DominantRow> {
        /// Among fewer rows, one often dominates by chance.
        const FEWEST_ROWS: f64 = 19.5;
        let of_repeat = |folds: &[&Tally]| {
            let losses = || folds.iter().map(|tally| tally.losses(self.metrics[0]));
            let worst =
                losses().map(|losses| losses.worst).reduce(|a, b| if b.loss > a.loss { b } else { a })?;
            let (rows, total) = losses()
                .fold((0.0, 0.0), |(rows, total), losses| (rows + losses.mass.rows(), total + losses.sum));
            (rows >= FEWEST_ROWS && worst.loss > total / 2.0)
                .then(|| DominantRow { row: self.data.file_row(worst.row), share: worst.loss / total })
        };
        folds
            .chunks(self.splits.per_repeat().max(1))
            .filter_map(of_repeat)
            .max_by(|a, b| a.share.total_cmp(&b.share))
    }
}

fn fold_weights(folds: &[&Tally], average: Average) -> Vec<f64> {
    folds.iter().map(|tally| if average == Average::Rows { tally.weight() } else { 1.0 }).collect()
}

/// Scores any number of fits on one set of training rows.
pub struct FitScorer<'a> {
    scorer: &'a Scorer<'a>,
    /// Those to predict. They end with the ones that are scored.
    pub positions: Cow<'a, [u32]>,
    own_loss: Option<RowLoss>,
    truth: Truth,
}

/// What the predictions are held against.
enum Truth {
    Rows(Vec<u32>, Observed),
    Survival(Box<SurvivalSplit>),
}

impl FitScorer<'_> {
    /// Of predictions of the targets as the model fits them, after any transform.
    pub fn tally_fitted(&self, predictions: &[f64]) -> Tally {
        match self.scorer.scoring.target_transform {
            Some(transform) => {
                self.tally(&predictions.iter().map(|&value| transform.invert(value)).collect::<Vec<_>>())
            }
            None => self.tally(predictions),
        }
    }

    pub fn tally(&self, predictions: &[f64]) -> Tally {
        match &self.truth {
            Truth::Survival(split) => Tally::Risks(split.tally(predictions)),
            Truth::Rows(rows, observed) => self.scorer.tally(self.own_loss, (rows, observed), predictions),
        }
    }
}
