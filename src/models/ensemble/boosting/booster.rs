//! One training set's boosting: round after round, a tree for each output.

use std::sync::Arc;

use rand_chacha::rand_core::RngCore;

use super::Boosting;
use super::grow::{Grower, Leaves};
use super::histogram::Grouped;
use super::objective::Objective;
use crate::linalg::Matrix;
use crate::metrics::RowLoss;
use crate::models::ensemble::Ensemble;
use crate::models::ensemble::binning::{Binned, Binning, Needs};
use crate::models::job::TrainingRows;
use crate::random::{Stream, stream};

/// Every split reads all bins, so on few rows fewer are quicker, and they score as well.
const BINS: Needs = Needs { rows_per_bin: 4, keeps_level_order: false };

pub(super) struct Booster {
    pub ensemble: Ensemble,
    pub own_loss: Option<RowLoss>,
    bins: Binned,
    grouped: Grouped,
    objective: Objective,
    /// The training rows', with a column per output.
    scores: Matrix,
}

impl Booster {
    pub fn new(settings: &Boosting, training: &TrainingRows<'_>) -> Self {
        let response = training.response();
        let binning = Binning::learn(training, &response, BINS);
        let bins = binning.apply(training.work.design, &training.rows);
        let objective = Objective::new(settings.loss, response, &training.class_weights());
        let (start, combination) = (objective.start.clone(), objective.combination());
        Self {
            own_loss: objective.own_loss(),
            grouped: Grouped::new(&binning, &bins),
            scores: objective.first_scores(),
            ensemble: Ensemble {
                binning: Arc::new(binning),
                combination,
                trees_per_round: start.len(),
                start,
                trees: Vec::new(),
            },
            bins,
            objective,
        }
    }

    pub fn grow_to(&mut self, settings: &Boosting, rounds: usize) {
        let Self { ensemble, bins, grouped, objective, scores, .. } = self;
        let (mut grower, mut slopes) =
            (Grower::new(settings, bins, grouped, ensemble.binning.0.len()), objective.room());
        for round in ensemble.rounds()..rounds {
            let mut stream = stream(settings.seed, "boosting", round);
            let drawn = draw(bins.rows, settings.subsample, &mut stream);
            objective.evaluate(scores, &mut slopes);
            for output in 0..scores.cols() {
                crate::cancel::checkpoint();
                let (curvature, scores) = (objective.curvature(&slopes, output), scores.col_mut(output));
                let derivatives = [slopes.residuals.col(output), &curvature];
                let Leaves { mut tree, rows, leaves } = grower.grow(&drawn, derivatives, &mut stream);
                for (node, range) in leaves {
                    let own = &rows[range];
                    let value = settings.learning_rate
                        * objective.step(own, derivatives, scores, settings.leaf_penalty);
                    tree.fill(node, [(output, value)]);
                }
                tree.visit_leaves(bins, |row, _, value| scores[row] += value);
                ensemble.trees.push(tree.finished());
            }
        }
    }
}

/// Each of the rows with the chance `share`, or all of them if that leaves none.
fn draw(rows: usize, share: f64, stream: &mut Stream) -> Vec<u32> {
    let (mut drawn, mut count) = (vec![0; rows], 0);
    if share < 1.0 {
        let (mut lots, limit) = (vec![[0; 2]; rows], (share * 65_536.0) as u16);
        stream.fill_bytes(lots.as_flattened_mut());
        for (row, lot) in (0..).zip(lots) {
            drawn[count] = row;
            count += usize::from(u16::from_le_bytes(lot) < limit);
        }
    }
    drawn.truncate(count);
    if count == 0 { (0..rows as u32).collect() } else { drawn }
}
