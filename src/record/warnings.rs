//! Things in a result that deserve a second look, each with its remedy.

use serde::{Deserialize, Serialize};

use super::{ModelResult, Ranking, Rule};
use crate::data::Dataset;
use crate::error::excerpt;
use crate::metrics::Metric;
use crate::models::{Failure, Model, Parameter, Rank};
use crate::value::Value;

/// The sorts of [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// Some candidates have no certificate of optimality.
    NotConverged,
    /// The best value ends an explicit grid.
    GridEdge,
    /// Least squares has no unique solution.
    RankDeficient,
    /// An L1 fit has many optima.
    NotUnique,
    /// Round-off sets the fit's numbers.
    Unstable,
    /// One row supplies most of the cross-validated loss.
    DominantRow,
    /// The classes can be told apart without error, so an unpenalised fit has no optimum.
    Separation,
    /// A network's loss blew up.
    Diverged,
    /// A training set lacks a class, which gets probability 0 there.
    AbsentClass,
    /// The tuning metric has no value, so it chose nothing.
    UndefinedScore,
    /// `auc` ranks predictions from different fits, which biases it.
    PooledAuc,
    /// The data has something odd in it.
    Data,
}

/// Something in a result that deserves a second look.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Warning {
    /// What sort of warning it is, for scripts.
    pub kind: WarningKind,
    /// The dataset's name.
    pub dataset: String,
    /// The model's name; empty if the warning is about the data.
    pub model: String,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

/// `result` is that of any model on the dataset. `pools_auc` is whether leave-one-out gives an `auc`.
pub fn data_warnings(dataset: &str, data: &Dataset, result: &ModelResult, pools_auc: bool) -> Vec<Warning> {
    let warning = |kind, message: &str, remedy: &str| Warning {
        kind,
        dataset: dataset.into(),
        model: String::new(),
        message: message.into(),
        remedy: remedy.into(),
    };
    let mut found: Vec<Warning> =
        data.notes.iter().map(|note| warning(WarningKind::Data, &note.message, &note.remedy)).collect();
    if let Some(classes) = &data.classes
        && let Some(class) = result.tunings().find_map(|tuning| tuning.absent_class)
    {
        let message = format!(
            "the class `{}` is missing from a training fold, where it gets probability 0",
            excerpt(&classes.levels[class].to_string())
        );
        let remedy = "use stratified folds, merge rare classes, or add rows of it";
        found.push(warning(WarningKind::AbsentClass, &message, remedy));
    }
    if pools_auc {
        found.push(warning(
            WarningKind::PooledAuc,
            "`auc` is too low under leave-one-out, most of all for strong penalties, since leaving a row out makes its class rarer",
            "use `scheme = \"kfold\"`, or go by `brier` or `log_loss`",
        ));
    }
    found
}

pub fn model_warnings(
    dataset: &str,
    model: &Model,
    result: &ModelResult,
    metric: Metric,
    rule: Rule,
) -> Vec<Warning> {
    let mut found = Vec::new();
    let mut warn = |kind, message: String, remedy: &str| {
        found.push(Warning {
            kind,
            dataset: dataset.into(),
            model: model.name.clone(),
            message,
            remedy: remedy.into(),
        });
    };
    let unconverged = result.tunings().map(|tuning| tuning.unconverged).max().unwrap_or(0);
    if unconverged > 0 {
        let message = match result.converged() {
            true => format!("{unconverged} of the candidates did not converge and could not be chosen"),
            false => "no candidate converged".to_owned(),
        };
        let (kind, cause, remedy) = match result.tunings().find_map(|tuning| tuning.failure) {
            Some(Failure::Separation) => (
                WarningKind::Separation,
                ": there is separation of the classes, so the coefficients grow without end",
                "penalise every term, as with `penalty = \"l2\"`",
            ),
            Some(Failure::Divergence) => {
                (WarningKind::Diverged, ": the training diverged", "lower `learning_rate`")
            }
            Some(Failure::ZeroVariance) => {
                (WarningKind::NotConverged, ": a term is constant within a class", "raise `var_smoothing`")
            }
            None => (WarningKind::NotConverged, "", "raise `max_iter`, or use a larger `alpha`"),
        };
        warn(kind, message + cause, remedy);
    }
    if result.converged() && result.tunings().any(|tuning| tuning.is_undecided) {
        warn(
            WarningKind::UndefinedScore,
            format!("`{}` is undefined on some fold, so the simplest candidate was taken", metric.name()),
            "use fewer folds, or put another metric first",
        );
    }
    for (message, remedy) in
        grid_edges(model, result, metric, if rule.is_criterion() { rule } else { Rule::Best })
    {
        warn(WarningKind::GridEdge, message, &remedy);
    }
    let deficiency = result.choices().rev().find_map(|choice| choice.candidate.deficiency);
    if result.unstable() {
        // The rank itself is set by round-off here, so it is only approximate.
        let rank = deficiency
            .map_or(String::new(), |Rank { rank, terms }| format!(" (numerical rank {rank} of {terms})"));
        let message = format!(
            "the fit is unstable: its terms are so nearly dependent{rank} that round-off sets its numbers"
        );
        warn(WarningKind::Unstable, message, "lower `degree`, or use a stronger penalty");
    } else if let Some(Rank { rank, terms }) = deficiency {
        let message =
            format!("the {terms} terms that vary have rank {rank}, so the minimum-norm solution is used");
        warn(WarningKind::RankDeficient, message, "drop the redundant columns, or add a penalty");
    }
    if result.choices().any(|choice| choice.candidate.is_tied) {
        let message = "the fit is one of several optima, since on some training rows a term can stand in for others, so held-out scores may depend on the columns' order";
        warn(
            WarningKind::NotUnique,
            message.into(),
            "use an elastic net, which shares among such terms, or drop duplicate and very rare columns",
        );
    }
    if let Some(dominant) = result.last.choice.as_ref().and_then(|choice| choice.candidate.dominant_row) {
        let message = format!(
            "row {} (counting from 0) supplies {:.0}% of the CV loss",
            dominant.row,
            100.0 * dominant.share
        );
        warn(
            WarningKind::DominantRow,
            message,
            "check that row for an error; if it is right, the model extrapolates badly there, so try a simpler one",
        );
    }
    found
}

/// The keys whose best value ends their explicit grid, where going further could do better.
fn grid_edges(model: &Model, result: &ModelResult, metric: Metric, rule: Rule) -> Vec<(String, String)> {
    let entries = &result.last.entries;
    let Some(best) = Ranking::new(entries, &model.paths, metric, rule).choose().map(|index| &entries[index])
    else {
        return Vec::new();
    };
    let path = &model.paths[best.path];
    let degrees: Vec<f64> = model.paths.iter().map(|path| path.terms.degree as f64).collect();
    let mut axes = vec![("degree", path.terms.degree as f64, &degrees[..])];
    // Once every coefficient is zero, a stronger penalty changes nothing.
    let axis = path.axis.as_ref().filter(|axis| best.candidate.nonzero != Some(0) && axis.key != "size");
    axes.extend(axis.map(|axis| (axis.key, best.candidate.point.position, &axis.values[..])));
    let edge = |(key, value, values): (&str, f64, &[f64])| {
        let (has_lower, has_higher) =
            (values.iter().any(|&other| other < value), values.iter().any(|&other| other > value));
        let (end, direction) = match (has_lower, has_higher) {
            (true, false) => ("largest", "above"),
            (false, true) if value > Parameter::of(key).lowest => ("smallest", "below"),
            _ => return None,
        };
        let value = Value::from(value).rounded(4);
        Some((
            format!("the best `{key}`, {value}, is the {end}, at the edge of its grid"),
            format!("extend the grid {direction} {value}"),
        ))
    };
    axes.into_iter().filter_map(edge).collect()
}
