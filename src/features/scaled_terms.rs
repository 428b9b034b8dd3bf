//! A training set's scaled terms, dense or sparse, with a last column of ones for an intercept.

use super::{Design, Scale, Scaling, Scratch, Standardiser};
use crate::linalg::{
    Entry, Matrix, RowBlocks, SparseColumns, Storage, dot, eigenvalues, indices_where, norm, times,
};

pub struct ScaledTerms {
    pub standardiser: Standardiser,
    /// By term, the root mean square about the mean or, without an intercept, about 0.
    pub spreads: Vec<f64>,
    intercept: bool,
    storage: Storage,
}

/// What a term's non-zero values say of it.
#[derive(Clone, Copy, Default)]
struct Nonzeros {
    count: usize,
    weight: f64,
    mean: f64,
    squares: f64,
}

/// An outlier drags a term's mean far from its other rows, where the term then looks like the
/// intercept. The intercept makes up for any centre, so such a term gets one of its own values.
fn centre_on_the_bulk(standardiser: &mut Standardiser, sds: &[f64], design: &Design<'_>, rows: &[u32]) {
    let spread_out: Vec<u32> = rows.iter().step_by(rows.len().div_ceil(9)).copied().collect();
    let sample = design.columns_at(&spread_out);
    for (&j, centre) in standardiser.terms.iter().zip(&mut standardiser.centres) {
        let values = sample.col(j);
        let is_typical = |middle: &&f64| {
            2 * values.iter().filter(|&&value| (value - **middle).abs() < 1e-2 * sds[j]).count()
                > values.len()
        };
        *centre = *values.iter().take(3).find(is_typical).unwrap_or(centre);
    }
}

impl ScaledTerms {
    pub fn learn(design: &Design<'_>, rows: &[u32], scale: Scale, intercept: bool, storage: Storage) -> Self {
        if storage == Storage::Dense {
            let scaling = Scaling::of(design, rows, scale, intercept);
            let mut standardiser = scaling.standardiser();
            if intercept {
                centre_on_the_bulk(&mut standardiser, &scaling.sds, design, rows);
            }
            return Self { standardiser, spreads: scaling.spreads().to_vec(), intercept, storage };
        }
        let (mut found, mut total, mut scratch) =
            (vec![Nonzeros::default(); design.width()], 0.0, Scratch::default());
        for &position in rows {
            let weight = design.weight(position);
            total += weight;
            design.for_each_nonzero(position, &mut scratch, |j, value| {
                // Welford's update, which leaves a constant term exactly no spread.
                let term = &mut found[j];
                let before = value - term.mean;
                term.count += 1;
                term.weight += weight;
                term.mean += before * (weight / term.weight);
                term.squares += weight * before * (value - term.mean);
            });
        }
        let (mut standardiser, mut spreads) =
            (Standardiser { terms: Vec::new(), centres: Vec::new(), inverse_scales: Vec::new() }, Vec::new());
        for (j, term) in found.into_iter().enumerate() {
            let share = term.weight / total;
            let (mean, sd) = (
                share * term.mean,
                (term.squares / total + share * (1.0 - share) * term.mean.powi(2)).sqrt(),
            );
            let inverse = scale.inverse(sd, sd.hypot(mean), intercept);
            spreads.push(if intercept { sd } else { sd.hypot(mean) });
            if inverse > 0.0 {
                standardiser.terms.push(j);
                // The intercept makes up for any centre, so only terms that are full anyway get one.
                standardiser.centres.push(if intercept && 2 * term.count > rows.len() { mean } else { 0.0 });
                standardiser.inverse_scales.push(inverse);
            }
        }
        if storage == Storage::CompressedRows && intercept {
            let means = standardiser.centres.clone();
            centre_on_the_bulk(&mut standardiser, &spreads, design, rows);
            // A term whose mean is within a few sds of 0 needs no centre at all.
            for ((own, mean), &j) in standardiser.centres.iter_mut().zip(means).zip(&standardiser.terms) {
                *own =
                    if mean == 0.0 || (*own == mean && mean.abs() < 2.0 * spreads[j]) { 0.0 } else { *own };
            }
        }
        Self { standardiser, spreads, intercept, storage }
    }

    /// Takes the terms and centres of `other`, which has these rows and more, and returns what turns its
    /// columns into these: 0 for a term that is constant here. `None` if that would cost digits, as
    /// when it has an outlier that these rows lack.
    pub fn adopt_centres(&mut self, other: &Self) -> Option<Vec<f64>> {
        let (own, theirs) = (&self.standardiser, &other.standardiser);
        let mut inverse_scales = vec![0.0; theirs.terms.len()];
        for ((&j, centre), &inverse) in own.terms.iter().zip(&own.centres).zip(&own.inverse_scales) {
            let k = theirs.terms.binary_search(&j).ok()?;
            let is_near = (centre - theirs.centres[k]).abs() <= 4.0 * self.spreads[j];
            inverse_scales[k] = (is_near && other.spreads[j] <= 1e3 * self.spreads[j]).then_some(inverse)?;
        }
        let units = inverse_scales.iter().zip(&theirs.inverse_scales).map(|(own, theirs)| own / theirs);
        let units = units.chain(self.intercept.then_some(1.0)).collect();
        self.standardiser = Standardiser { inverse_scales, ..theirs.clone() };
        Some(units)
    }

    /// The terms that vary.
    pub fn count(&self) -> usize {
        self.standardiser.terms.len()
    }

    /// With the intercept's.
    pub fn columns(&self) -> usize {
        self.count() + usize::from(self.intercept)
    }

    pub fn at(&self, design: &Design<'_>, positions: &[u32]) -> RowBlocks {
        let (count, ones) = (positions.len(), usize::from(self.intercept));
        match self.storage {
            Storage::Dense => {
                RowBlocks::dense(count, |rows| self.standardiser.columns(design, &positions[rows], ones))
            }
            Storage::SparseColumns => RowBlocks::sparse(self.sparse_at(design, positions)),
            Storage::CompressedRows => self.compressed_at(design, positions),
        }
    }

    /// The dense terms of `x` about their weighted means, if there is an intercept, and those means.
    pub fn centred(&self, x: &RowBlocks, weights: &[f64]) -> (Matrix, Vec<f64>) {
        let [rows, terms] = [x.rows(), self.count()].map(|count| indices_where(count, |_| true));
        let (mut matrix, total) =
            (x.entries(&rows, &terms, &vec![1.0; x.rows()], 0), weights.iter().sum::<f64>());
        let centre = |k: usize| {
            let mean = if self.intercept { dot(matrix.col(k), weights) / total } else { 0.0 };
            matrix.col_mut(k).iter_mut().for_each(|value| *value -= mean);
            mean
        };
        let means = terms.into_iter().map(centre).collect();
        (matrix, means)
    }

    /// Other columns in place of the terms, with the intercept's after them.
    pub fn replaced_by(&self, columns: &Matrix) -> RowBlocks {
        RowBlocks::dense(columns.rows(), |rows| {
            let entry =
                |i: usize, k: usize| if k < columns.cols() { columns[(rows.start + i, k)] } else { 1.0 };
            Matrix::from_fn(rows.len(), columns.cols() + usize::from(self.intercept), entry)
        })
    }

    pub fn mean_squared_length(&self, x: &RowBlocks, weights: &[f64]) -> f64 {
        let lengths = &x.lengths(weights)[..self.count()];
        dot(lengths, lengths) / lengths.len() as f64
    }

    /// The smallest non-zero and the largest eigenvalue of the weighted `XᵀX`. For sparse terms
    /// they are estimates: a tenth of the mean, and what the power method finds.
    pub fn eigenvalue_range(&self, x: &RowBlocks, weights: &[f64]) -> Option<[f64; 2]> {
        let columns: Vec<usize> = (self.count() > 0).then(|| (0..self.count()).collect())?;
        if x.is_sparse() {
            let (mut v, mut largest) = (vec![1.0 / (columns.len() as f64).sqrt(); columns.len()], 0.0);
            for _ in 0..20 {
                v = x.correlate(&columns, &times(&x.combine(&columns, &v), weights));
                largest = norm(&v);
                v.iter_mut().for_each(|entry| *entry /= largest);
            }
            return Some([largest.min(self.mean_squared_length(x, weights)) / 10.0, largest]);
        }
        let (mut matrix, roots) = (self.centred(x, weights).0, weights.iter().map(|weight| weight.sqrt()));
        matrix.values_mut().iter_mut().zip(roots.cycle()).for_each(|(value, root)| *value *= root);
        let shorter = if matrix.rows() < matrix.cols() { matrix.view() } else { matrix.view().transpose() };
        let values = eigenvalues(&Matrix::outer_products(shorter))?;
        let &largest = values.last()?;
        Some([*values.iter().find(|&&value| value > 1e-9 * largest)?, largest])
    }

    fn compressed_at(&self, design: &Design<'_>, positions: &[u32]) -> RowBlocks {
        let Standardiser { terms, centres, inverse_scales } = &self.standardiser;
        let mut places = vec![None; design.width()];
        terms.iter().enumerate().for_each(|(k, &j)| places[j] = Some(k));
        // In these units an indicator is 1, which takes no room and no multiplication.
        let unit =
            |k: usize| inverse_scales.get(k).copied().filter(|own| (1e-9..1e9).contains(own)).unwrap_or(1.0);
        let factors: Vec<f64> = (0..terms.len()).map(|k| inverse_scales[k] / unit(k)).collect();
        let centred = indices_where(terms.len(), |k| centres[k] != 0.0);
        RowBlocks::compressed(positions.len(), (0..self.columns()).map(unit).collect(), |rows| {
            let (mut scratch, mut own, mut entries) = (Scratch::default(), Vec::new(), Vec::new());
            for (row, &i) in (0..).zip(rows) {
                own.clear();
                design.for_each_nonzero(positions[i], &mut scratch, |j, value| {
                    own.extend(places[j].map(|k| (k, value)))
                });
                for &k in &centred {
                    if let Err(at) = own.binary_search_by_key(&k, |&(k, _)| k) {
                        own.insert(at, (k, 0.0));
                    }
                }
                own.iter_mut().for_each(|(k, value)| *value = (*value - centres[*k]) * factors[*k]);
                own.extend(self.intercept.then_some((terms.len(), 1.0)));
                entries.extend(own.iter().map(|&(k, value)| Entry { row, column: k as u16, value }));
            }
            entries
        })
    }

    fn sparse_at(&self, design: &Design<'_>, positions: &[u32]) -> SparseColumns {
        let (Standardiser { terms, centres, inverse_scales }, rows) = (&self.standardiser, positions.len());
        let (mut counts, mut scratch) = (vec![0u32; design.width()], Scratch::default());
        positions
            .iter()
            .for_each(|&position| design.for_each_nonzero(position, &mut scratch, |j, _| counts[j] += 1));
        let is_full = |k: usize| centres.get(k) != Some(&0.0);
        let mut starts = vec![0];
        (0..self.columns())
            .for_each(|k| starts.push(starts[k] + if is_full(k) { rows } else { counts[terms[k]] as usize }));
        let (mut indices, mut values) = (vec![0; starts[self.columns()]], vec![0.0; starts[self.columns()]]);
        for k in (0..self.columns()).filter(|&k| is_full(k)) {
            indices[starts[k]..starts[k + 1]].iter_mut().zip(0..).for_each(|(index, i)| *index = i);
            values[starts[k]..starts[k + 1]]
                .fill(centres.get(k).map_or(1.0, |centre| -centre * inverse_scales[k]));
        }
        // By term: where its next value goes, its centre, and its inverse scale.
        let mut cursors = vec![(0, 0.0, 0.0); design.width()];
        terms.iter().enumerate().for_each(|(k, &j)| cursors[j] = (starts[k], centres[k], inverse_scales[k]));
        for (i, &position) in positions.iter().enumerate() {
            design.for_each_nonzero(position, &mut scratch, |j, value| match &mut cursors[j] {
                (_, _, 0.0) => {}
                (next, 0.0, inverse) => {
                    (indices[*next], values[*next]) = (i as u32, value * *inverse);
                    *next += 1;
                }
                (start, centre, inverse) => values[*start + i] = (value - *centre) * *inverse,
            });
        }
        SparseColumns { rows, starts, indices, values }
    }
}
