//! Puts numeric columns through a logarithm, a root, or Yeo and Johnson's power.

use super::{Learnt, Step, TrainingData, yeo_johnson};
use crate::data::Dataset;
use crate::features::terms::ColumnTransform;

#[derive(PartialEq)]
pub(super) struct Transforms(pub Vec<(usize, ColumnTransform)>);

impl Transforms {
    fn powered(&self) -> Vec<usize> {
        self.0.iter().filter(|(_, kind)| *kind == ColumnTransform::YeoJohnson).map(|&(j, _)| j).collect()
    }
}

impl Step for Transforms {
    fn apply(&self, learnt: &Learnt, row: &mut [f64]) {
        let mut powers = learnt.powers.iter();
        for &(j, kind) in &self.0 {
            row[j] = match kind.fixed() {
                Some(transform) => transform.apply(row[j]),
                None => powers.next().map_or(row[j], |&power| yeo_johnson::apply(row[j], power)),
            };
        }
    }

    fn name(&self, names: &mut Vec<String>) {
        for &(j, kind) in &self.0 {
            names[j] = format!("{}({})", kind.fixed().map_or("yeo_johnson", |own| own.name()), names[j]);
        }
    }

    fn bound(&self, magnitudes: &mut [f64]) {
        // Only a root can be larger than the logarithm of the smallest number.
        self.0.iter().for_each(|&(j, _)| magnitudes[j] = magnitudes[j].sqrt().max(745.0));
    }

    fn learn(&self, training: &TrainingData<'_>, learnt: &mut Learnt) {
        learnt.powers = training.each_column(&self.powered(), |_, values, weights| {
            yeo_johnson::likeliest_power(&values, weights)
        });
    }

    fn learns(&self, _: &Dataset) -> bool {
        !self.powered().is_empty()
    }

    fn is_intact(&self, learnt: &Learnt) -> bool {
        learnt.powers.len() == self.powered().len()
    }
}
