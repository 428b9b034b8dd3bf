//! Naive Bayes: Gaussian on measurements, and by counts on levels. The path runs over `var_smoothing`.

mod counts;

use serde::{Deserialize, Serialize};

use self::counts::Counts;
use super::family::Family;
use super::job::{Job, Outcome, TrainingRows, Work, fit_separately, in_chunks};
use super::{Failure, Fitted, Keys, Predict, Settings};
use crate::data::Task;
use crate::error::Mistake;
use crate::features::{Design, Moments, Scale, Scaling, Scratch, Standardiser};
use crate::keys::{Grid, Parameter, table};
use crate::linalg::softmax;
use crate::solver::Status;

table! {
    BayesKeys {
        /// The share of the largest variance that naive Bayes adds to all; a grid. Default: 1e-9.
        var_smoothing: Grid,
    }
}

impl Keys for BayesKeys {
    fn parameters(&self) -> &'static [Parameter] {
        const { &[Parameter::real("var_smoothing", 0.0, 1e6).path().higher_is_simpler()] }
    }

    fn fill(&mut self, _: &[String]) -> Result<(), Mistake> {
        self.var_smoothing.get_or_insert(Grid::one(1e-9));
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        Box::new(NaiveBayes { scale: settings.scale })
    }
}

#[derive(Debug)]
struct NaiveBayes {
    scale: Scale,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Likelihoods {
    /// For the Gaussian terms.
    standardiser: Standardiser,
    /// `None` for a class without training rows.
    classes: Vec<Option<Gaussian>>,
    /// For the other terms. Format 1 has none.
    #[serde(default)]
    counts: Vec<Counts>,
}

/// One class's scaled terms.
#[derive(Clone, Debug, Deserialize, Serialize)]
struct Gaussian {
    weight: f64,
    means: Vec<f64>,
    variances: Vec<f64>,
}

impl Family for NaiveBayes {
    fn suits(&self, task: Task) -> bool {
        task == Task::Classification
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        fit_separately(work, |training, smoothings| self.fit(training, smoothings))
    }
}

impl NaiveBayes {
    fn fit(&self, training: &TrainingRows<'_>, smoothings: &[f64]) -> Outcome {
        let design = training.work.design;
        let mut members = vec![Vec::new(); training.classes().unwrap_or(0)];
        training.rows.iter().for_each(|&position| members[design.target(position) as usize].push(position));
        let moments: Vec<Option<Moments>> =
            members.iter().map(|rows| (!rows.is_empty()).then(|| Moments::of(design, rows, false))).collect();
        let mut all = Scaling::learn(&moments.iter().flatten().collect::<Vec<_>>(), self.scale, true);
        let counts = Counts::learn_all(training);
        counts.iter().for_each(|own| all.inverse_scales[own.terms()].fill(0.0));
        let standardiser = all.standardiser();
        let variances = |of: &Scaling| {
            standardiser
                .terms
                .iter()
                .map(|&j| (of.sds[j] * all.inverse_scales[j]).powi(2))
                .collect::<Vec<_>>()
        };
        let gaussian = |moments: &Moments| {
            let own = Scaling::learn(&[moments], self.scale, true);
            let mean = |(&j, centre): (&usize, &f64)| {
                (own.origin[j] - centre + own.offset[j]) * all.inverse_scales[j]
            };
            Gaussian {
                weight: own.weight,
                means: standardiser.terms.iter().zip(&standardiser.centres).map(mean).collect(),
                variances: variances(&own),
            }
        };
        let classes: Vec<Option<Gaussian>> =
            moments.iter().map(|moments| moments.as_ref().map(gaussian)).collect();
        let largest = variances(&all).into_iter().fold(0.0, f64::max);
        let smoothed = |smoothing: &f64| {
            let (mut classes, mut converged) = (classes.clone(), true);
            for variance in classes.iter_mut().flatten().flat_map(|class| &mut class.variances) {
                *variance += smoothing * largest;
                converged &= variance.is_normal();
            }
            (
                Fitted::NaiveBayes(Likelihoods {
                    standardiser: standardiser.clone(),
                    classes,
                    counts: counts.clone(),
                }),
                Status { converged, ..Status::default() },
            )
        };
        let (fits, statuses): (Vec<_>, _) = smoothings.iter().map(smoothed).unzip();
        Outcome { statuses, failure: Some(Failure::ZeroVariance), ..training.outcome_of(&fits) }
    }
}

impl Predict for Likelihoods {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        let level = |class: &Gaussian| {
            class.weight.ln() - class.variances.iter().map(|variance| variance.ln()).sum::<f64>() / 2.0
        };
        let levels: Vec<Option<(&Gaussian, f64)>> =
            self.classes.iter().map(|class| class.as_ref().map(|class| (class, level(class)))).collect();
        in_chunks(positions, 256, |positions| {
            let (rows, mut scores) = (self.standardiser.rows(design, positions), Vec::new());
            for row in (0..positions.len()).map(|i| rows.col(i)) {
                let score = |(class, level): (&Gaussian, f64)| {
                    level
                        - row
                            .iter()
                            .zip(&class.means)
                            .zip(&class.variances)
                            .map(|((x, mean), variance)| (x - mean).powi(2) / variance)
                            .sum::<f64>()
                            / 2.0
                };
                scores.extend(levels.iter().map(|class| class.map_or(f64::NEG_INFINITY, score)));
            }
            let mut scratch = Scratch::default();
            for (own, &position) in
                scores.chunks_mut(levels.len()).zip(positions).filter(|_| !self.counts.is_empty())
            {
                let row = design.row(position, &mut scratch);
                for counts in &self.counts {
                    own.iter_mut().zip(counts.of(row)).for_each(|(score, share)| *score += share);
                }
            }
            scores.chunks_mut(levels.len()).for_each(softmax);
            scores
        })
    }

    fn is_intact(&self, width: usize, outputs: usize) -> bool {
        self.standardiser.is_intact(width)
            && self.classes.len() == outputs
            && self.counts.iter().all(|counts| counts.is_intact(width))
    }
}
