//! Turns an entry, with one value of each setting, into what a family takes.

use serde::de::DeserializeOwned;

use crate::models::linear::{self, LEAST_SQUARES, Loss, PenaltyKind};
use crate::models::{Method, Params, bayes, knn, mlp, tree};
use crate::spec::choices::chosen;
use crate::spec::raw::{self, Kind};

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub seed: u64,
    /// Holds the spec.
    pub folder: &'a std::path::Path,
}

fn setting<T: DeserializeOwned>(settings: &Params, key: &str) -> Option<T> {
    settings.iter().find(|(known, _)| *known == key).and_then(|(_, value)| chosen(value))
}

pub(super) fn method(filled: &raw::Model, settings: &Params, context: Context<'_>) -> Method {
    let scale = filled.features.as_ref().and_then(|features| features.scale).unwrap_or_default();
    let penalty = filled.penalty.unwrap_or(PenaltyKind::None);
    let linear = |loss: Loss| linear::Linear {
        loss,
        penalty,
        l1_ratio: setting(settings, "l1_ratio").unwrap_or(f64::from(penalty == PenaltyKind::L1)),
        convention: filled.convention.unwrap_or_default(),
        factors: filled.penalty_factor.clone().unwrap_or_default(),
        rescale: filled.rescale == Some(true),
        scale,
        intercept: filled.intercept != Some(false),
        tol: filled.tol.unwrap_or(LEAST_SQUARES.tol),
        max_iter: filled.max_iter.unwrap_or(LEAST_SQUARES.max_iter),
    };
    match filled.kind.unwrap_or_default() {
        Kind::Linear => Method::Linear(linear(if filled.loss == Some(raw::Loss::Absolute) {
            Loss::Absolute
        } else {
            Loss::Squared
        })),
        Kind::Logistic => Method::Linear(linear(Loss::Logistic {
            balanced: filled.class_weight.is_some(),
            by_c: filled.c.is_some(),
        })),
        Kind::Subset => Method::Subset(linear::Subset {
            search: setting(settings, "method").unwrap_or_default(),
            keep: filled.keep.clone().unwrap_or_default(),
            fit: linear(Loss::Squared),
        }),
        Kind::Knn => {
            Method::Knn(knn::Knn { weighting: setting(settings, "weighting").unwrap_or_default(), scale })
        }
        Kind::Tree => Method::Tree(tree::Tree {
            criterion: setting(settings, "criterion"),
            min_samples_split: setting(settings, "min_samples_split").unwrap_or(2),
            min_samples_leaf: setting(settings, "min_samples_leaf").unwrap_or(1),
        }),
        Kind::Mlp => Method::Mlp(mlp::Mlp {
            hidden: setting(settings, "hidden").unwrap_or_default(),
            activation: setting(settings, "activation").unwrap_or_default(),
            weight_decay: setting(settings, "weight_decay").unwrap_or_default(),
            dropout: setting(settings, "dropout").unwrap_or_default(),
            optimizer: setting(settings, "optimizer").unwrap_or_default(),
            learning_rate: setting(settings, "learning_rate").unwrap_or_default(),
            momentum: filled.momentum.unwrap_or_default(),
            batch_size: setting(settings, "batch_size").unwrap_or(u32::MAX as usize),
            scale,
            seed: context.seed,
        }),
        Kind::NaiveBayes => Method::NaiveBayes(bayes::NaiveBayes { scale }),
        Kind::Baseline => Method::Baseline,
        Kind::Predictions => {
            Method::Predictions(context.folder.join(filled.path.as_deref().unwrap_or_default()))
        }
    }
}
