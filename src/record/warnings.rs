//! Things in a result that deserve a second look, each with its remedy.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ModelResult, Ranking, Rule};
use crate::data::Dataset;
use crate::error::{excerpt, list};
use crate::keys::Parameter;
use crate::metrics::Metric;
use crate::models::{FEATURE_PARAMETERS, Failure, Model, Path, Rank};
use crate::value::Value;

const ALL_DIVERGE: &str =
    "penalise every term, as with `penalty = \"l2\"`, or merge a rare level with another";
const SOME_DIVERGE: &str =
    "use a larger `alpha`, or a penalty that keeps growing, as the lasso's does and MCP's and SCAD's do not";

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
    /// A leading term of an L1 fit has a copy, which could take its place.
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
    /// The tuning metric has no value, so it could not choose freely.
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
    /// Further models that have the same warning for the same cause.
    #[serde(default)]
    pub other_models: Vec<String>,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
}

impl Warning {
    /// The models that it is about, such as `ols, lasso`.
    pub fn models(&self) -> String {
        [std::slice::from_ref(&self.model), &self.other_models].concat().join(", ")
    }
}

/// `result` is that of any model on the dataset. `pools_auc` is whether leave-one-out gives an `auc`.
pub fn data_warnings(dataset: &str, data: &Dataset, result: &ModelResult, pools_auc: bool) -> Vec<Warning> {
    let warning = |kind, message: &str, remedy: &str| Warning {
        kind,
        dataset: dataset.into(),
        model: String::new(),
        other_models: Vec::new(),
        message: message.into(),
        remedy: remedy.into(),
    };
    let mut found: Vec<Warning> =
        data.notes.iter().map(|note| warning(WarningKind::Data, &note.message, &note.remedy)).collect();
    if let Some(classes) = data.classes()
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

/// One for each cause, however many of a dataset's models it shows in.
pub fn model_warnings(
    dataset: &str,
    models: &[Arc<Model>],
    results: &[ModelResult],
    first: Metric,
    tuning_metric: impl Fn(&Model) -> Option<Metric>,
    rule: Rule,
) -> Vec<Warning> {
    let (mut found, mut places) = (Vec::<Warning>::new(), HashMap::<String, usize>::new());
    for (model, result) in models.iter().zip(results) {
        for warning in of_model(dataset, model, result, first, tuning_metric(model), rule) {
            // A model that failed keeps its own, since that explains the run's exit status.
            match places.get(&warning.message).filter(|_| result.converged()) {
                Some(&place) => found[place].other_models.push(warning.model),
                None => {
                    places.insert(warning.message.clone(), found.len());
                    found.push(warning);
                }
            }
        }
    }
    found.extend(dominant_rows(dataset, models, results));
    found
}

/// One for each row that supplies most of some models' CV loss.
fn dominant_rows(dataset: &str, models: &[Arc<Model>], results: &[ModelResult]) -> Vec<Warning> {
    let mut by_row: BTreeMap<usize, (f64, Vec<String>)> = BTreeMap::new();
    for (model, result) in models.iter().zip(results) {
        if let Some(dominant) = result.last.choice.as_ref().and_then(|choice| choice.candidate.dominant_row) {
            let (least, names) = by_row.entry(dominant.row).or_insert((dominant.share, Vec::new()));
            *least = least.min(dominant.share);
            names.push(model.name.clone());
        }
    }
    let warning = |(row, (least, mut names)): (usize, (f64, Vec<String>))| {
        Warning {
        kind: WarningKind::DominantRow,
        dataset: dataset.into(),
        message: format!(
            "row {row} (counting from 0) supplies {:.0}%{} of the CV loss",
            100.0 * least,
            if names.len() > 1 { " or more" } else { "" }
        ),
        model: names.remove(0),
        other_models: names,
        remedy: "check that row for an error; if it is right, the model extrapolates badly there, so try a simpler one".into(),
    }
    };
    by_row.into_iter().map(warning).collect()
}

/// The `first` metric ranks the models. Without a `tuning` metric, the model's own loss has tuned it.
fn of_model(
    dataset: &str,
    model: &Model,
    result: &ModelResult,
    first: Metric,
    tuning: Option<Metric>,
    rule: Rule,
) -> Vec<Warning> {
    let mut found = Vec::new();
    let mut warn = |kind, message: String, remedy: &str| {
        found.push(Warning {
            kind,
            dataset: dataset.into(),
            model: model.name.clone(),
            other_models: Vec::new(),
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
        let against_divergence = if result.converged() { SOME_DIVERGE } else { ALL_DIVERGE };
        let (kind, cause, remedy) = match result.tunings().find_map(|tuning| tuning.failure.as_ref()) {
            Some(Failure::Separation(terms)) => (
                WarningKind::Separation,
                &format!(
                    ": there is separation of the classes by {terms} on some training rows, so the coefficients grow without end"
                )[..],
                against_divergence,
            ),
            Some(Failure::Unbounded(terms)) => (
                WarningKind::Separation,
                &format!(
                    ": on some training rows the loss falls without end along {terms}, as when a level has no counts or no events"
                )[..],
                against_divergence,
            ),
            Some(Failure::NoEvents) => (
                WarningKind::NotConverged,
                ": some training rows have no events",
                "use fewer folds, and keep them stratified",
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
    let is_undecided = result.converged() && result.tunings().any(|tuning| tuning.is_undecided);
    let (metric, unscored) =
        (tuning.unwrap_or(first), if rule.is_criterion() { 0 } else { unscored_candidates(result) });
    let candidates = match (unscored, result.last.entries.len()) {
        _ if tuning.is_none() || !metric.needs_positive_predictions() => None,
        (1.., 1) => Some("this model, which predicts".into()),
        (1.., all) => Some(format!("{unscored} of the {all} candidates, which predict")),
        (0, _) => is_undecided.then(|| "the candidates of some test split, which predict".into()),
    };
    let lacks_first = first.needs_positive_predictions() && result.lacks_first_score();
    let undefined = candidates
        .map(|which| (metric, which))
        .or(lacks_first.then(|| (first, "this model, which predicts".into())));
    if let Some((metric, which)) = undefined {
        warn(
            WarningKind::UndefinedScore,
            format!("`{}` is undefined for {which} 0 or less for some row", metric.name()),
            "put another metric first, or use a model whose predictions stay positive, such as `loss = \"poisson\"`",
        );
    } else if is_undecided {
        warn(
            WarningKind::UndefinedScore,
            format!("`{}` is undefined on some fold, so the simplest candidate was taken", metric.name()),
            "use fewer folds, or put another metric first",
        );
    }
    for (message, remedy) in grid_edges(model, result, if rule.is_criterion() { rule } else { Rule::Best }) {
        warn(WarningKind::GridEdge, message, &remedy);
    }
    let deficiency = result.choices().rev().find_map(|choice| choice.candidate.deficiency);
    if result.unstable() {
        // The rank itself is set by round-off here, so it is only approximate.
        let rank =
            deficiency.map_or_default(|Rank { rank, terms }| format!(" (numerical rank {rank} of {terms})"));
        let message = format!(
            "the fit is unstable: its terms are so nearly dependent{rank} that round-off sets its numbers"
        );
        warn(
            WarningKind::Unstable,
            message,
            "drop columns that others imply, lower any `degree`, or use a stronger penalty",
        );
    } else if let Some(Rank { rank, terms }) = deficiency {
        let message =
            format!("the {terms} terms that vary have rank {rank}, so the minimum-norm solution is used");
        warn(WarningKind::RankDeficient, message, "drop the redundant columns, or add a penalty");
    }
    if let Some(pairs @ [_, ..]) = result.last.choice.as_ref().map(|choice| &choice.copied_terms[..]) {
        let [used, copies] = [0, 1].map(|k| list(&pairs.iter().map(|pair| &pair[k]).collect::<Vec<_>>()));
        let message = format!(
            "the fit could as well use {copies} as {used}: they are equal on its rows, apart from units"
        );
        warn(
            WarningKind::NotUnique,
            message,
            "drop one of each pair, or use an elastic net, which shares among such terms",
        );
    }
    found
}

/// How many of the final model's candidates were cross-validated, and yet have no tuning score.
fn unscored_candidates(result: &ModelResult) -> usize {
    let has_folds = result.cross_validated().is_some();
    let candidates = result.last.entries.iter().map(|entry| &entry.candidate);
    candidates
        .filter(|candidate| has_folds && candidate.converged && candidate.tuning_loss.value.is_nan())
        .count()
}

/// The keys whose best value ends their explicit grid, where going further could do better.
fn grid_edges(model: &Model, result: &ModelResult, rule: Rule) -> Vec<(String, String)> {
    let entries = &result.last.entries;
    let best = Ranking::new(entries, &model.paths, rule).choose().map(|index| &entries[index]);
    let Some(best) = best.filter(|_| !result.last.is_undecided) else {
        return Vec::new();
    };
    let path = &model.paths[best.path];
    let setting = |path: &Path, key: &str| path.settings.iter().find(|(own, _)| *own == key)?.1.as_number();
    let grids = FEATURE_PARAMETERS
        .each_ref()
        .map(|own| model.paths.iter().filter_map(|path| setting(path, own.key())).collect::<Vec<_>>());
    let features = FEATURE_PARAMETERS.iter().zip(&grids);
    let mut axes: Vec<_> =
        features.filter_map(|(own, values)| Some((own, setting(path, own.key())?, &values[..]))).collect();
    // Once every coefficient is zero, a stronger penalty changes nothing.
    let axis = path
        .axis
        .as_ref()
        .filter(|axis| best.candidate.nonzero != Some(0) && axis.parameter.key() != "size" && !axis.grows);
    axes.extend(axis.map(|axis| (axis.parameter, best.candidate.point.value, &axis.values[..])));
    let edge = |(parameter, value, values): (&Parameter, f64, &[f64])| {
        let key = parameter.key();
        let (has_lower, has_higher) =
            (values.iter().any(|&other| other < value), values.iter().any(|&other| other > value));
        let (end, direction) = match (has_lower, has_higher) {
            (true, false) => ("largest", "above"),
            (false, true) if value > parameter.domain.lowest => ("smallest", "below"),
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
