//! Crosses an entry's grids into models and their paths.

use super::method::{Context, method};
use crate::error::Mistake;
use crate::features::{Encoding, Terms};
use crate::models::knn::LARGEST_DEFAULT_K;
use crate::models::linear::PenaltyKind;
use crate::models::tree::DEEPEST_DEFAULT;
use crate::models::{Axis, Model, Parameter, Path};
use crate::spec::grid::{Axes, Domain, Grid, cross, labelled};
use crate::spec::raw::{self, Kind};
use crate::value::Value;

pub(super) const MOST_CANDIDATES: usize = 1_000_000;
pub(super) const MOST_MODELS: usize = 10_000;

/// The keys whose values one job fits: along its path, and derived from each of those fits.
const ALONG: [&str; 7] = ["alpha", "C", "size", "k", "max_depth", "epochs", "var_smoothing"];
const DERIVED: [&str; 2] = ["relax", "ccp_alpha"];

/// Every key that takes a grid of numbers, outermost first.
pub fn numeric_grids(model: &mut raw::Model) -> impl Iterator<Item = (&'static str, &mut Grid)> {
    let degree = model.features.as_mut().and_then(|features| features.degree.as_mut());
    let grids = [
        ("l1_ratio", &mut model.l1_ratio),
        ("min_samples_split", &mut model.min_samples_split),
        ("min_samples_leaf", &mut model.min_samples_leaf),
        ("weight_decay", &mut model.weight_decay),
        ("dropout", &mut model.dropout),
        ("learning_rate", &mut model.learning_rate),
        ("alpha", &mut model.alpha),
        ("C", &mut model.c),
        ("size", &mut model.size),
        ("k", &mut model.k),
        ("max_depth", &mut model.max_depth),
        ("epochs", &mut model.epochs),
        ("var_smoothing", &mut model.var_smoothing),
        ("relax", &mut model.relax),
        ("ccp_alpha", &mut model.ccp_alpha),
    ];
    [("degree", degree)]
        .into_iter()
        .chain(grids.map(|(key, grid)| (key, grid.as_mut())))
        .filter_map(|(key, grid)| Some((key, grid?)))
}

/// What `"auto"` starts from, for a key whose grid grows while its last value is the best.
pub fn starting_grid(key: &str) -> Option<Grid> {
    match key {
        "k" => Some(Grid::up_to(LARGEST_DEFAULT_K)),
        "max_depth" => Some(Grid::up_to(DEEPEST_DEFAULT)),
        _ => None,
    }
}

fn axes(filled: &raw::Model) -> Result<Axes, Mistake> {
    let mut axes = Axes::new();
    for (key, grid) in numeric_grids(&mut filled.clone())
        .filter(|(key, grid)| !matches!((*key, &grid), ("alpha", Grid::Auto)))
    {
        let start = starting_grid(key).filter(|_| matches!(grid, Grid::Auto));
        axes.push((
            key,
            start
                .as_ref()
                .unwrap_or(grid)
                .values(Domain::of(key))?
                .into_iter()
                .map(|value| Parameter::of(key).value(value))
                .collect(),
        ));
    }
    macro_rules! choices { ($($key:ident),*) => { $(if let Some(choices) = &filled.$key { axes.push((stringify!($key), choices.values(stringify!($key))?)); })* }; }
    choices!(method, weighting, criterion, hidden, activation, optimizer, batch_size);
    Ok(axes)
}

/// One model, or one for each combination of the keys in `each`.
pub(super) fn expand(filled: &raw::Model, entry: usize, context: Context<'_>) -> Result<Vec<Model>, Mistake> {
    let (axes, each, refine) =
        (axes(filled)?, filled.each.as_deref().unwrap_or_default(), filled.refine.unwrap_or(0));
    if let Some(i) = each.iter().position(|key| axes.iter().all(|(known, _)| known != key)) {
        let key = each[i].as_str();
        let automatic = || {
            Mistake::new(
                format!("`each` needs explicit values of `{key}`"),
                format!("give `{key}` a list or a range"),
            )
        };
        return Err(if automatic_key(filled) == Some(key) {
            automatic()
        } else {
            Mistake::unknown("grid key", key, axes.iter().map(|(key, _)| *key))
        }
        .in_entry("each", i));
    }
    let is_each = |key: &str| each.iter().any(|listed| listed == key);
    if axes.iter().map(|(_, values)| values.len()).fold(1, usize::saturating_mul) > MOST_CANDIDATES {
        return Err(too_large());
    }
    if let Some((key, _)) = axes
        .iter()
        .find(|(key, values)| refine > 0 && ALONG.contains(key) && (values.len() == 1 || is_each(key)))
    {
        return Err(Mistake::new(
            format!("`refine` has no effect with a single `{key}`"),
            format!("remove it, or give `{key}` a grid"),
        )
        .at("refine"));
    }
    let model = |axes: Axes| {
        let fixed = each
            .iter()
            .filter_map(|key| axes.iter().find(|(known, _)| known == key))
            .map(|(key, values)| (*key, values[0].clone()));
        let name = labelled(filled.name.as_deref().unwrap_or_default(), &fixed.collect::<Vec<_>>());
        let paths = cross(axes, |key| !ALONG.contains(&key) && !DERIVED.contains(&key))
            .iter()
            .map(|axes| path(filled, axes, context))
            .collect();
        Model { name, entry, paths, refine }
    };
    Ok(cross(axes, is_each).into_iter().map(model).collect())
}

/// The key whose values the data decides, unless they are given.
fn automatic_key(filled: &raw::Model) -> Option<&'static str> {
    if filled.kind == Some(Kind::Subset) { Some("size") } else { filled.alpha.as_ref().map(|_| "alpha") }
}

fn path(filled: &raw::Model, axes: &Axes, context: Context<'_>) -> Path {
    let is_automatic = [&filled.k, &filled.max_depth].iter().any(|grid| matches!(grid, Some(Grid::Auto)));
    let axis = |keys: &[&str]| {
        axes.iter().find(|(key, _)| keys.contains(key)).map(|(key, values)| Axis {
            key,
            values: values.iter().filter_map(Value::as_number).collect(),
            grows: is_automatic && values.len() > 1 && starting_grid(key).is_some(),
        })
    };
    let settings: Vec<_> = axes
        .iter()
        .filter(|(key, _)| !ALONG.contains(key) && !DERIVED.contains(key))
        .map(|(key, values)| (*key, values[0].clone()))
        .collect();
    // Without a penalty, a term for every level would leave the fit undecided.
    let needs_full_rank = filled.kind == Some(Kind::Subset) || filled.penalty == Some(PenaltyKind::None);
    let terms = filled.features.as_ref().map_or(Terms::NONE, |features| Terms {
        degree: axis(&["degree"]).map_or(1, |degree| degree.values[0] as usize),
        interactions: features.interactions != Some(false),
        powers: features.powers != Some(false),
        expand: features.expand.clone(),
        encoding: match features.encoding.unwrap_or_default() {
            Encoding::Auto if needs_full_rank => Encoding::Reference,
            encoding => encoding,
        },
    });
    Path {
        terms,
        method: method(filled, &settings, context),
        settings,
        axis: axis(&ALONG).or(automatic_key(filled).map(|key| Axis {
            key,
            values: Vec::new(),
            grows: false,
        })),
        variants: axis(&DERIVED),
    }
}

pub(super) fn too_large() -> Mistake {
    Mistake::new(
        format!("the spec has more than {MOST_CANDIDATES} candidates or {MOST_MODELS} models"),
        "use coarser grids, and `refine` to look closer at the best",
    )
}
