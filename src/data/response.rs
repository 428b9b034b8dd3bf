//! What a model is fitted to and scored against: the target, and what goes with it in each row.

use serde::{Deserialize, Serialize};

use super::Label;

/// What sort of target a dataset has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// A number.
    Regression,
    /// One of some classes.
    Classification,
}

/// Describes the cells that follow a row's features: its target, then its weight. An offset or a
/// survival time's event would be a further cell, declared here and gathered into [`Observed`].
#[derive(Default)]
pub struct Response {
    /// The target's column.
    pub name: String,
    pub kind: TargetKind,
    /// Weights are positive: rows of weight 0 are dropped.
    pub is_weighted: bool,
}

#[derive(Default)]
pub enum TargetKind {
    #[default]
    Number,
    Class(Classes),
}

impl Response {
    pub fn task(&self) -> Task {
        match self.kind {
            TargetKind::Number => Task::Regression,
            TargetKind::Class(_) => Task::Classification,
        }
    }

    /// How many cells it takes in each row.
    pub(super) fn width(&self) -> usize {
        1 + usize::from(self.is_weighted)
    }
}

/// The response of some rows, as a loss takes it.
#[derive(Clone)]
pub struct Observed {
    /// Numbers, or the indices of classes.
    pub targets: Vec<f64>,
    /// A row of weight 0 takes no part.
    pub weights: Vec<f64>,
    /// A known part of each row's linear predictor.
    pub offsets: Option<Vec<f64>>,
}

impl Observed {
    pub fn unweighted(targets: Vec<f64>) -> Self {
        Self { weights: vec![1.0; targets.len()], targets, offsets: None }
    }

    pub fn rows(&self) -> usize {
        self.targets.len()
    }

    /// These rows at their `places` among `count` rows. The others get no weight.
    pub fn scattered(&self, places: &[u32], count: usize) -> Self {
        let scatter = |values: &Vec<f64>| {
            let mut all = vec![0.0; count];
            places.iter().zip(values).for_each(|(&place, &value)| all[place as usize] = value);
            all
        };
        Self {
            targets: scatter(&self.targets),
            weights: scatter(&self.weights),
            offsets: self.offsets.as_ref().map(scatter),
        }
    }
}

/// The values of a classification's target, which its cells index.
#[derive(Clone, Debug)]
pub struct Classes {
    /// In sort order; at least two.
    pub levels: Vec<Label>,
    /// Each as a file writes it, which the digest leaves out.
    pub spellings: Vec<String>,
    /// The class that `f1` and a binary model's coefficients are about.
    pub positive: usize,
}

impl Classes {
    /// For classes that no file has spelt.
    pub fn new(levels: Vec<Label>, positive: usize) -> Self {
        Self { spellings: levels.iter().map(Label::to_string).collect(), levels, positive }
    }
}
