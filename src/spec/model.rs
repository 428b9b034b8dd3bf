//! Validates the `[[model]]`s and expands their grids into paths.

use super::grid::{Domain, Grid};
use super::raw::{self, Kind};
use super::{all_used, count, number};
use crate::error::Mistake;
use crate::features::Terms;
use crate::models::linear::{self, PenaltyKind};
use crate::models::{Method, Model, Path};
use crate::value::Value;

const MOST_CANDIDATES: usize = 1_000_000;
const MOST_MODELS: usize = 10_000;

pub(super) const DEGREE: Domain = Domain { key: "degree", lowest: 1.0, highest: 1000.0, whole: true };
pub(super) const ALPHA: Domain = Domain { key: "alpha", lowest: 0.0, highest: 1e100, whole: false };
pub(super) const L1_RATIO: Domain = Domain { key: "l1_ratio", lowest: 0.0, highest: 1.0, whole: false };

/// Each entry's name: its own, or a default that is numbered if it would repeat.
pub(super) fn names(entries: &[raw::Model]) -> Vec<String> {
    let mut taken: std::collections::HashSet<String> =
        entries.iter().filter_map(|entry| entry.name.clone()).collect();
    let name = |entry: &raw::Model| {
        let stem = match (entry.kind.unwrap_or_default(), entry.penalty) {
            (Kind::Baseline, _) => "baseline",
            (Kind::Linear, Some(PenaltyKind::L1)) => "lasso",
            (Kind::Linear, Some(PenaltyKind::L2)) => "ridge",
            (Kind::Linear, Some(PenaltyKind::ElasticNet)) => "elasticnet",
            (Kind::Linear, _) => "ols",
        };
        let mut numbered =
            (1..).map(|number| if number == 1 { stem.into() } else { format!("{stem}-{number}") });
        entry.name.clone().or_else(|| numbered.find(|name| taken.insert(name.clone()))).unwrap_or_default()
    };
    entries.iter().take(MOST_MODELS).map(name).collect()
}

/// `given`, with what it leaves open taken from `inherited` or the defaults.
pub(super) fn features(given: &raw::Features, inherited: &raw::Features) -> Result<raw::Features, Mistake> {
    let degree = given.degree.clone().or(inherited.degree.clone()).unwrap_or(Grid::one(1.0));
    degree.values(DEGREE)?;
    Ok(raw::Features {
        degree: Some(degree),
        interactions: given.interactions.or(inherited.interactions).or(Some(true)),
        powers: given.powers.or(inherited.powers).or(Some(true)),
        expand: given.expand.clone().or(inherited.expand.clone()),
        scale: Some(given.scale.or(inherited.scale).unwrap_or_default()),
    })
}

pub(super) fn resolve_all(
    entries: &[raw::Model],
    inherited: &raw::Features,
    can_tune: bool,
) -> Result<(Vec<Model>, Vec<raw::Model>), Mistake> {
    if entries.len() > MOST_MODELS {
        return Err(too_large());
    }
    let (mut models, mut resolved, mut candidates) = (Vec::new(), Vec::new(), 0);
    for (entry, (given, name)) in entries.iter().zip(names(entries)).enumerate() {
        let here = |mistake: Mistake| mistake.in_entry("model", entry);
        let filled = fill(given, name, inherited).map_err(here)?;
        let expanded = expand(&filled, entry).map_err(here)?;
        candidates += expanded.iter().map(Model::candidates).sum::<usize>();
        if candidates > MOST_CANDIDATES || models.len() + expanded.len() > MOST_MODELS {
            return Err(here(too_large()));
        }
        if let Some(model) = expanded.iter().find(|model| model.candidates() > 1 && !can_tune) {
            let message =
                format!("the model has {} candidates, but [cv] has `scheme = \"none\"`", model.candidates());
            return Err(here(Mistake::new(
                message,
                "give each hyper-parameter one value, list it in `each`, or choose another scheme",
            )));
        }
        models.extend(expanded);
        resolved.push(filled);
    }
    Ok((models, resolved))
}

fn too_large() -> Mistake {
    Mistake::new(
        format!("the spec has more than {MOST_CANDIDATES} candidates or {MOST_MODELS} models"),
        "use coarser grids, and `refine` to look closer at the best",
    )
}

/// The entry with exactly the keys that apply to it.
fn fill(given: &raw::Model, name: String, inherited: &raw::Features) -> Result<raw::Model, Mistake> {
    let kind = given.kind.unwrap_or_default();
    let mut filled = raw::Model { name: Some(name), kind: Some(kind), ..Default::default() };
    if kind == Kind::Baseline {
        return all_used(given, &filled, "on a baseline", |_| None).map(|()| filled);
    }
    let missing = || {
        Mistake::new(
            "a linear model needs a `penalty`",
            "set it to \"none\", \"l1\", \"l2\" or \"elasticnet\"",
        )
    };
    let penalty = *filled.penalty.insert(given.penalty.ok_or_else(missing)?);
    let defaults = linear::Path::LEAST_SQUARES;
    filled.intercept = given.intercept.or(Some(defaults.intercept));
    filled.each = Some(given.each.clone().unwrap_or_default());
    filled.features = Some(
        features(&given.features.clone().unwrap_or_default(), inherited)
            .map_err(|mistake| mistake.at("features"))?,
    );
    if penalty != PenaltyKind::None {
        filled.alpha = given.alpha.clone().or(Some(Grid::Auto));
        filled.convention = Some(given.convention.unwrap_or_default());
        filled.tol = Some(number("tol", given.tol.unwrap_or(defaults.tol), 0.0, 0.5)?);
        filled.max_iter =
            Some(count("max_iter", given.max_iter.unwrap_or(defaults.max_iter), 1, 1_000_000_000_000)?);
        filled.refine = Some(count("refine", given.refine.unwrap_or(0), 0, 10)?);
    }
    if penalty == PenaltyKind::ElasticNet {
        filled.l1_ratio = given.l1_ratio.clone().or(Some(Grid::one(0.5)));
    }
    let context =
        toml::Value::try_from(penalty).map_or(String::new(), |penalty| format!("with `penalty = {penalty}`"));
    all_used(given, &filled, &context, |key| {
        Some(if key == "l1_ratio" { "set `penalty = \"elasticnet\"`" } else { "choose a penalty" })
    })?;
    Ok(filled)
}

/// Values for some grid keys.
type Axes = Vec<(&'static str, Vec<f64>)>;

/// The cross product of the axes for which `splits` holds; each result has one value on them.
fn cross(axes: Axes, splits: impl Fn(&str) -> bool) -> Vec<Axes> {
    let mut products = vec![Axes::new()];
    for (key, values) in axes {
        let options: Vec<Vec<f64>> =
            if splits(key) { values.into_iter().map(|value| vec![value]).collect() } else { vec![values] };
        products = products
            .iter()
            .flat_map(|axes| options.iter().map(|option| [&axes[..], &[(key, option.clone())]].concat()))
            .collect();
    }
    products
}

/// One model, or one for each combination of the keys in `each`.
fn expand(filled: &raw::Model, entry: usize) -> Result<Vec<Model>, Mistake> {
    let (name, refine) = (filled.name.clone().unwrap_or_default(), filled.refine.unwrap_or(0));
    let Some(features) = &filled.features else {
        return Ok(vec![Model {
            name,
            entry,
            paths: vec![Path { terms: Terms::NONE, method: Method::Baseline }],
            refine,
        }]);
    };
    let alpha = filled.alpha.as_ref().filter(|alpha| !matches!(alpha, Grid::Auto));
    let grids = [(DEGREE, features.degree.as_ref()), (L1_RATIO, filled.l1_ratio.as_ref()), (ALPHA, alpha)];
    let axes: Axes = grids
        .into_iter()
        .filter_map(|(domain, grid)| Some(grid?.values(domain).map(|values| (domain.key, values))))
        .collect::<Result<_, _>>()?;
    let each = filled.each.as_deref().unwrap_or_default();
    if let Some(i) = each.iter().position(|key| axes.iter().all(|(known, _)| known != key)) {
        let mistake = Mistake::unknown("grid key", &each[i], axes.iter().map(|(key, _)| *key));
        let automatic =
            || Mistake::new("`each` needs explicit values of `alpha`", "give `alpha` a list or a range");
        return Err(if each[i] == "alpha" && filled.alpha.is_some() { automatic() } else { mistake }
            .in_entry("each", i));
    }
    let is_each = |key: &str| each.iter().any(|listed| listed == key);
    if axes.iter().map(|(_, values)| values.len()).product::<usize>() > MOST_CANDIDATES {
        return Err(too_large());
    }
    if refine > 0 && axes.iter().any(|(key, values)| *key == "alpha" && (values.len() == 1 || is_each(key))) {
        return Err(Mistake::new(
            "`refine` has no effect with a single `alpha`",
            "remove it, or give `alpha` a grid",
        )
        .at("refine"));
    }
    let model = |axes: Axes| {
        let fixed = each.iter().filter_map(|key| axes.iter().find(|(known, _)| known == key));
        let labels: Vec<String> =
            fixed.map(|(key, values)| format!("{key}={}", Value::from(values[0]))).collect();
        let name = if labels.is_empty() { name.clone() } else { format!("{name}[{}]", labels.join(",")) };
        let paths = cross(axes, |key| key != "alpha")
            .iter()
            .map(|axes| linear_path(filled, features, axes))
            .collect();
        Model { name, entry, paths, refine }
    };
    Ok(cross(axes, is_each).into_iter().map(model).collect())
}

fn linear_path(filled: &raw::Model, features: &raw::Features, axes: &Axes) -> Path {
    let values = |key: &str| axes.iter().find(|(known, _)| *known == key).map(|(_, values)| values);
    let defaults = linear::Path::LEAST_SQUARES;
    let penalty = filled.penalty.unwrap_or(defaults.penalty);
    let terms = Terms {
        degree: values("degree").map_or(1, |degree| degree[0] as usize),
        interactions: features.interactions != Some(false),
        powers: features.powers != Some(false),
        expand: features.expand.clone(),
    };
    let path = linear::Path {
        penalty,
        l1_ratio: values("l1_ratio").map_or(f64::from(penalty == PenaltyKind::L1), |ratio| ratio[0]),
        alphas: values("alpha").cloned(),
        convention: filled.convention.unwrap_or_default(),
        scale: features.scale.unwrap_or_default(),
        intercept: filled.intercept.unwrap_or(defaults.intercept),
        tol: filled.tol.unwrap_or(defaults.tol),
        max_iter: filled.max_iter.unwrap_or(defaults.max_iter),
    };
    Path { terms, method: Method::Linear(path) }
}
