//! The leading principal components of the scaled terms, which take their place.

use serde::{Deserialize, Serialize};

use super::{Learnt, Step, TrainingData};
use crate::data::Dataset;
use crate::features::Scale;
use crate::linalg::{Matrix, dot, eigenpairs, multiply, norm, scale, sum, vectorised};

/// A component with less than this share of the first one's variance is round-off, and is left at 0.
const NEGLIGIBLE: f64 = 1e-13;

#[derive(PartialEq)]
pub(super) struct Components {
    pub terms: usize,
    pub count: usize,
    pub scale: Scale,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(super) struct Rotation {
    means: Vec<f64>,
    /// By component, what multiplies each centred term in its own units.
    loadings: Vec<Vec<f64>>,
}

impl Components {
    /// Centres and scales a column, and gives each row the root of its weight. Returns the mean and the factor.
    fn standardise(&self, column: &mut [f64], weights: &[f64]) -> (f64, f64) {
        let (origin, total) = (column[0], sum(weights));
        column.iter_mut().for_each(|value| *value -= origin);
        let offset = dot(column, weights) / total;
        vectorised!(for (value, weight) in column.iter_mut().zip(weights) {
            *value = (*value - offset) * weight.sqrt();
        });
        let (mean, sd) = (origin + offset, norm(column) / total.sqrt());
        let factor = self.scale.inverse(sd, sd.hypot(mean), true);
        scale(column, factor);
        (mean, factor)
    }
}

impl Step for Components {
    fn apply(&self, Learnt { rotation, .. }: &Learnt, row: &mut [f64]) {
        let (terms, components) = row.split_at_mut(self.terms);
        terms.iter_mut().zip(&rotation.means).for_each(|(term, mean)| *term -= mean);
        components.fill(0.0);
        components.iter_mut().zip(&rotation.loadings).for_each(|(out, loadings)| *out = dot(loadings, terms));
    }

    fn added(&self) -> usize {
        self.count
    }

    fn name(&self, names: &mut Vec<String>) {
        names.extend((1..=self.count).map(|number| format!("pc{number}")));
    }

    fn trace(&self, sources: &mut Vec<Vec<usize>>) {
        sources.extend((0..self.count).map(|k| vec![usize::MAX - k]));
    }

    fn bound(&self, magnitudes: &mut [f64]) {
        // The terms get squared here, as a model would square them.
        let largest = magnitudes.iter().copied().fold(1.0, f64::max);
        magnitudes[self.terms..].fill(largest);
    }

    fn learn(&self, training: &TrainingData<'_>, learnt: &mut Learnt) {
        let (mut x, weights) = ((training.columns)(&(0..self.terms).collect::<Vec<_>>()), training.weights());
        let (means, factors): (Vec<f64>, Vec<f64>) =
            (0..self.terms).map(|j| self.standardise(x.col_mut(j), &weights)).unzip();
        let is_wide = x.rows() < x.cols();
        let products = Matrix::outer_products(if is_wide { x.view() } else { x.view().transpose() });
        let (values, vectors) = eigenpairs(&products).unwrap_or_default();
        let leading = (0..values.len())
            .rev()
            .take(self.count)
            .filter(|&k| values[k] > NEGLIGIBLE * values[values.len() - 1]);
        let mut directions = vectors.select(&leading.collect::<Vec<_>>(), vectors.rows());
        if is_wide {
            directions = multiply(x.view().transpose(), directions.view());
        }
        let loadings = |k: usize| {
            let direction = directions.col(k);
            // As in scikit-learn, the largest entry is positive. Of two that only round-off tells apart, the first is.
            let largest = direction
                .iter()
                .fold(0.0, |most: f64, &own| if own.abs() > most.abs() * (1.0 + 1e-9) { own } else { most });
            let length = norm(direction).copysign(largest);
            direction.iter().zip(&factors).map(|(entry, factor)| entry / length * factor).collect()
        };
        learnt.rotation = Rotation { means, loadings: (0..directions.cols()).map(loadings).collect() };
    }

    fn learns(&self, _: &Dataset) -> bool {
        true
    }

    fn is_intact(&self, Learnt { rotation, .. }: &Learnt) -> bool {
        rotation.loadings.iter().chain([&rotation.means]).all(|own| own.len() == self.terms)
    }
}
