//! Predicts a level that a model has not seen as the mean of its predictions for the known ones,
//! each weighted by its share of the training rows.

use std::collections::HashMap;

use ndarray::Array2;

use crate::data::{Cells, Column};

/// The copies of rows that are held at once have no more cells than this.
const MOST_CELLS: usize = 1 << 18;

/// The levels of one column that the training rows had.
struct Known {
    /// Each one's cell, which is NaN for a gap that counts as a level.
    cells: Vec<f64>,
    /// The share of the rows that have it or an earlier one.
    cumulative: Vec<f64>,
    /// Whether gaps would count as a level, but no training row had one.
    is_gap_new: bool,
}

pub(super) struct AverageLevel {
    /// `None` for a number.
    columns: Vec<Option<Known>>,
    /// Past this many levels, evenly spaced quantiles stand in for them.
    most_copies: usize,
}

/// A level for each of some columns, and the weight of that combination.
type Draw = (Vec<f64>, f64);

impl AverageLevel {
    /// `shares` go by column and then level, and may end with that of the gaps. Leaves only the known
    /// levels in `columns`. `None` if the two don't match.
    pub fn new(columns: &mut [Column], shares: &[Vec<f64>], most_copies: usize) -> Option<Self> {
        let mut known = Vec::new();
        for (Column { levels, .. }, shares) in columns.iter_mut().zip(shares) {
            let (count, mut total) = (levels.len(), 0.0);
            let seen = || (0..shares.len()).filter(|&level| shares[level] > 0.0);
            if !(count..=count + 1).contains(&shares.len()) {
                return None;
            }
            // Without a known level there is nothing to average, and the column has no effect.
            if seen().all(|level| level == count) {
                known.push(None);
                continue;
            }
            *levels = seen().filter_map(|level| levels.get(level).cloned()).collect();
            known.push(Some(Known {
                cells: seen().map(|level| if level < count { level as f64 } else { f64::NAN }).collect(),
                cumulative: seen()
                    .map(|level| {
                        total += shares[level];
                        total
                    })
                    .collect(),
                is_gap_new: shares.get(count) == Some(&0.0),
            }));
        }
        (known.len() == columns.len()).then_some(Self { columns: known, most_copies })
    }

    /// Walks up all the columns' shares together, so that each column has its own shares exactly
    /// without every combination being tried.
    fn draws(&self, columns: &[usize]) -> Vec<Draw> {
        let known = || columns.iter().filter_map(|&column| self.columns[column].as_ref());
        let mut ends: Vec<f64> = known().flat_map(|own| &own.cumulative).copied().chain([0.0]).collect();
        ends.sort_by(f64::total_cmp);
        ends.dedup();
        if ends.len() > self.most_copies {
            ends = (0..=self.most_copies).map(|step| step as f64 / self.most_copies as f64).collect();
        }
        let draw = |&[start, end]: &[f64; 2]| {
            let level = |own: &Known| {
                own.cells[own
                    .cumulative
                    .partition_point(|&share| share < start.midpoint(end))
                    .min(own.cells.len() - 1)]
            };
            (known().map(level).collect(), end - start)
        };
        ends.array_windows().map(draw).collect()
    }

    /// `cells` index the known levels. `predict` gets rows that index all levels, and gives `outputs`
    /// numbers for each.
    pub fn predict(&self, cells: &Cells, outputs: usize, predict: impl Fn(&Cells) -> Vec<f64>) -> Vec<f64> {
        if self.columns.iter().all(Option::is_none) {
            return predict(cells);
        }
        let (width, mut means) = (self.columns.len(), vec![0.0; cells.rows() * outputs]);
        let (mut copies, mut owners) = (Vec::new(), Vec::new());
        let (mut draws, mut own, mut unseen) = (HashMap::new(), vec![0.0; width + 1], Vec::new());
        for row in 0..cells.rows() {
            own.copy_from_slice(cells.row(row as u32));
            unseen.clear();
            for (column, (cell, known)) in own.iter_mut().zip(&self.columns).enumerate() {
                match known {
                    Some(known) if cell.is_nan() => unseen.extend(known.is_gap_new.then_some(column)),
                    Some(known) => match known.cells.get(*cell as usize).filter(|level| !level.is_nan()) {
                        Some(&level) => *cell = level,
                        None => unseen.push(column),
                    },
                    None => {}
                }
            }
            let row_draws: &[Draw] = if unseen.is_empty() {
                &[(Vec::new(), 1.0)]
            } else {
                draws.entry(unseen.clone()).or_insert_with(|| self.draws(&unseen))
            };
            for (levels, weight) in row_draws {
                unseen.iter().zip(levels).for_each(|(&column, &level)| own[column] = level);
                copies.extend_from_slice(&own);
                owners.push((row, *weight));
            }
            if copies.len() >= MOST_CELLS || row + 1 == cells.rows() {
                let values = Array2::from_shape_vec((owners.len(), width + 1), std::mem::take(&mut copies));
                let predictions = predict(&Cells::dense(values.expect("rows are whole"), width));
                for ((row, weight), own) in owners.drain(..).zip(predictions.chunks(outputs)) {
                    means[row * outputs..]
                        .iter_mut()
                        .zip(own)
                        .for_each(|(mean, value)| *mean += weight * value);
                }
            }
        }
        means
    }
}
