//! A fitted logistic model.

use serde::{Deserialize, Serialize};

use super::Fit;
use crate::features::Design;
use crate::linalg::softmax;
use crate::models::Predict;

/// The logarithm of a class's probability, but for a term that all classes share.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ClassScore<T> {
    /// No training row has the class.
    Absent,
    /// The class that a binary model's odds are against.
    Zero,
    Linear(T),
}

/// By class.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Logistic(pub Vec<ClassScore<Fit>>);

/// Each row's probabilities. `scores` gives a linear part's value on every row.
pub fn probabilities<T>(classes: &[ClassScore<T>], rows: usize, scores: impl Fn(&T) -> Vec<f64>) -> Vec<f64> {
    let mut all = vec![0.0; rows * classes.len()];
    for (k, class) in classes.iter().enumerate() {
        let own = all.iter_mut().skip(k).step_by(classes.len());
        match class {
            ClassScore::Absent => own.for_each(|score| *score = f64::NEG_INFINITY),
            ClassScore::Zero => {}
            ClassScore::Linear(part) => own.zip(scores(part)).for_each(|(score, value)| *score = value),
        }
    }
    all.chunks_mut(classes.len()).for_each(softmax);
    all
}

impl Predict for Logistic {
    fn predict(&self, design: &Design<'_>, positions: &[u32]) -> Vec<f64> {
        probabilities(&self.0, positions.len(), |fit| fit.predict(design, positions))
    }

    fn is_intact(&self, width: usize, outputs: usize) -> bool {
        self.0.len() == outputs && self.coefficients().iter().all(|(_, fit)| fit.is_intact(width, 1))
    }

    fn coefficients(&self) -> Vec<(Option<usize>, &Fit)> {
        let parts = self.0.iter().enumerate().filter_map(|(class, score)| match score {
            ClassScore::Linear(fit) => Some((Some(class), fit)),
            _ => None,
        });
        parts.collect()
    }
}
