//! Partial least squares with one target, by the kernel algorithm of Dayal and MacGregor (1997). Each component
//! takes one pass over the rows, which several folds share.

use rayon::prelude::*;

use super::Fit;
use crate::data::{Observed, Task};
use crate::error::Mistake;
use crate::features::{Scale, ScaledTerms};
use crate::keys::{Grid, Parameter, table};
use crate::linalg::{RowBlocks, Storage, axpy, dot, even_group_size, indices_where, norm, scale, sum, times};
use crate::models::family::{Family, Shape};
use crate::models::job::{Job, Outcome, TrainingRows, TrainingSet, Work};
use crate::models::{Fitted, Keys, Settings};
use crate::pool::map_few_at_once;

/// The automatic grid has so many components, and grows by as many.
const USUAL_COMPONENTS: usize = 20;
const FOLDS_IN_STEP: usize = 6;
/// Once the terms' products with the residual have shrunk to this share, the fit is that of least squares.
const EXHAUSTED: f64 = 1e-13;

table! {
    PlsKeys {
        /// How many components; a grid. Default: "auto", which is 1 to 20 and grows.
        components: Grid,
    }
}

impl Keys for PlsKeys {
    fn parameters(&self) -> &'static [Parameter] {
        const { &[Parameter::whole("components", 1.0, 1e4).path().lower_is_simpler().always_shown()] }
    }

    fn fill(&mut self, each: &[String]) -> Result<(), Mistake> {
        let is_each = each.iter().any(|key| key == "components");
        self.components.get_or_insert(if is_each { Grid::up_to(USUAL_COMPONENTS) } else { Grid::Auto });
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        Box::new(Pls {
            scale: settings.scale,
            most_components: settings.largest.map_or(2 * USUAL_COMPONENTS, |most| most as usize),
        })
    }

    fn automatic_key(&self) -> Option<&'static str> {
        matches!(self.components, Some(Grid::Auto)).then_some("components")
    }
}

#[derive(Debug)]
struct Pls {
    scale: Scale,
    /// Roughly, for the memory.
    most_components: usize,
}

fn most_components(shape: &Shape<'_>) -> usize {
    shape.width().min(shape.splits.fewest_training_rows() - 1).max(1)
}

fn storage(shape: &Shape<'_>) -> Storage {
    if shape.expansion.density(&shape.data.cells) < 0.05 { Storage::SparseColumns } else { Storage::Dense }
}

impl Family for Pls {
    fn suits(&self, task: Task) -> bool {
        task == Task::Regression
    }

    fn automatic_length(&self, shape: &Shape<'_>) -> Option<usize> {
        Some(USUAL_COMPONENTS.min(most_components(shape)))
    }

    fn bytes(&self, shape: &Shape<'_>, fits: usize) -> usize {
        let share = if storage(shape) == Storage::Dense {
            1.0
        } else {
            2.0 * shape.expansion.density(&shape.data.cells)
        };
        let each = 50 * shape.splits.rows() + 48 * shape.width() * self.most_components;
        (8.0 * share * shape.cells() as f64) as usize
            + (fits * FOLDS_IN_STEP).min(shape.splits.count() + 1) * each
    }

    fn cost(&self, shape: &Shape<'_>, candidates: f64) -> f64 {
        3.0 * shape.cells() as f64 * candidates
    }

    fn job<'a>(&'a self, work: Work<'a>) -> Box<dyn Job + 'a> {
        Box::new(PlsJob { scale: self.scale, work })
    }
}

struct PlsJob<'a> {
    scale: Scale,
    work: Work<'a>,
}

impl Job for PlsJob<'_> {
    fn automatic(&mut self, extension: usize) -> Vec<f64> {
        let counts = (1..=most_components(&self.work.sample_shape)).skip(extension * USUAL_COMPONENTS);
        counts.take(USUAL_COMPONENTS).map(|count| count as f64).collect()
    }

    fn run(&mut self, counts: &[f64]) -> Vec<Outcome> {
        let Work { design, sets, shape, .. } = &self.work;
        let learn = |training: &TrainingRows<'_>| {
            ScaledTerms::learn(design, &training.rows, self.scale, true, storage(shape))
        };
        let all_rows = TrainingRows::new(&self.work, TrainingSet { fold: None, keeps: false });
        let common = learn(&all_rows);
        let x = common.at(design, &all_rows.rows);
        let run_group = |sets: &&[TrainingSet]| {
            let begin = |&set: &TrainingSet| {
                let training = TrainingRows::new(&self.work, set);
                let mut terms = learn(&training);
                // A fold that is too unlike all rows to share their centres gets a copy of its own.
                let (own, extraction) = match terms.adopt_centres(&common) {
                    Some(units) => (
                        None,
                        Extraction::new(&x, units, training.response().scattered(&training.rows, x.rows())),
                    ),
                    None => {
                        let own = terms.at(design, &training.rows);
                        let extraction = Extraction::new(&own, vec![1.0; own.cols()], training.response());
                        (Some(own), extraction)
                    }
                };
                (training, terms, own, extraction)
            };
            let (mut folds, mut in_step): (Vec<_>, _) =
                (sets.par_iter().with_max_len(1).map(begin).collect(), Vec::new());
            let most = counts[counts.len() - 1] as usize;
            for (_, _, own, extraction) in &mut folds {
                match own.take() {
                    Some(own) => extract(&own, &mut [extraction], most),
                    None => in_step.push(extraction),
                }
            }
            extract(&x, &mut in_step, most);
            let finish =
                |(training, terms, _, extraction): &(TrainingRows<'_>, ScaledTerms, _, Extraction)| {
                    training.outcome_of(
                        &counts
                            .iter()
                            .map(|&count| Fitted::Linear(extraction.fit(count as usize, terms)))
                            .collect::<Vec<_>>(),
                    )
                };
            folds.par_iter().with_max_len(1).map(finish).collect::<Vec<_>>()
        };
        let groups: Vec<_> = sets.chunks(even_group_size(sets.len().max(1), FOLDS_IN_STEP)).collect();
        map_few_at_once(&groups, run_group).into_iter().flatten().collect()
    }
}

/// One training set's components. Vectors go by scaled term.
struct Extraction {
    /// What turns the columns of the rows into its scaled terms. The last column is of ones.
    units: Vec<f64>,
    weights: Vec<f64>,
    means: Vec<f64>,
    mean_target: f64,
    /// The centred terms' products with the residual, and their length at the start.
    slopes: Vec<f64>,
    first_length: f64,
    /// By component: the direction that gives its scores, and the terms' regression on those.
    components: Vec<[Vec<f64>; 2]>,
    /// With no component, with one, and so on.
    coefs: Vec<Vec<f64>>,
}

impl Extraction {
    fn new(x: &RowBlocks, units: Vec<f64>, Observed { mut targets, weights, .. }: Observed) -> Self {
        let (terms, total) = (indices_where(x.cols() - 1, |_| true), sum(&weights));
        let mean_target = dot(&targets, &weights) / total;
        targets.iter_mut().for_each(|target| *target -= mean_target);
        let [mut means, slopes] =
            [&weights, &times(&targets, &weights)].map(|v| times(&x.correlate(&terms, v), &units));
        scale(&mut means, 1.0 / total);
        let (first_length, coefs) = (norm(&slopes), vec![vec![0.0; terms.len()]]);
        Self { units, weights, means, mean_target, slopes, first_length, components: Vec::new(), coefs }
    }

    /// The slopes, less what would make their scores correlate with earlier ones.
    fn next_direction(&self) -> Option<Vec<f64>> {
        let length = Some(norm(&self.slopes)).filter(|&length| length > EXHAUSTED * self.first_length)?;
        let mut direction: Vec<f64> = self.slopes.iter().map(|slope| slope / length).collect();
        for [earlier, loadings] in &self.components {
            let share = dot(loadings, &direction);
            axpy(&mut direction, -share, earlier);
        }
        Some(direction)
    }

    /// `products` are the terms' with the direction's scores.
    fn add(&mut self, direction: Vec<f64>, mut products: Vec<f64>) {
        let (square, mut coefs) = (dot(&direction, &products), self.coefs[self.coefs.len() - 1].clone());
        let step = dot(&direction, &self.slopes) / square;
        if square > 0.0 && step.is_finite() {
            axpy(&mut coefs, step, &direction);
            axpy(&mut self.slopes, -step, &products);
            scale(&mut products, 1.0 / square);
            self.components.push([direction, products]);
            self.coefs.push(coefs);
        } else {
            self.slopes.fill(0.0);
        }
    }

    /// More components than the terms have change nothing.
    fn fit(&self, components: usize, terms: &ScaledTerms) -> Fit {
        let coefs = &self.coefs[components.min(self.coefs.len() - 1)];
        Fit::unscaled(self.mean_target - dot(coefs, &self.means), coefs.iter().copied().enumerate(), terms)
    }
}

/// Takes each of the `folds` up to so many components.
fn extract(x: &RowBlocks, folds: &mut [&mut Extraction], components: usize) {
    let (terms, all) = (indices_where(x.cols() - 1, |_| true), indices_where(x.cols(), |_| true));
    for _ in 0..components.min(terms.len()) {
        crate::cancel::checkpoint();
        let open: Vec<_> = folds.iter_mut().filter_map(|fold| Some((fold.next_direction()?, fold))).collect();
        let centred = |(direction, fold): &(Vec<f64>, &mut &mut Extraction)| {
            [times(direction, &fold.units), vec![-dot(direction, &fold.means)]].concat()
        };
        let coefs: Vec<f64> = open.iter().flat_map(centred).collect();
        let (used, wanted) = (vec![all.clone(); open.len()], vec![terms.clone(); open.len()]);
        let products =
            x.sweep(&used, &coefs, &wanted, &mut x.sections().collect::<Vec<_>>(), |_, rows, scores| {
                for (own, (_, fold)) in scores.chunks_mut(rows.len()).zip(&open) {
                    own.iter_mut()
                        .zip(&fold.weights[rows.clone()])
                        .for_each(|(score, weight)| *score *= weight);
                }
            });
        for ((direction, fold), own) in open.into_iter().zip(products.chunks(terms.len())) {
            let products = times(own, &fold.units);
            fold.add(direction, products);
        }
    }
}
