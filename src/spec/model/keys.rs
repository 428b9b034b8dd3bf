//! Which keys each kind of model has, and their defaults.

use super::grids::starting_grid;
use crate::error::Mistake;
use crate::models::linear::{Convention, LEAST_SQUARES, PenaltyKind};
use crate::models::mlp::Optimizer;
use crate::spec::choices::Choices;
use crate::spec::grid::{Domain, Grid};
use crate::spec::raw::{BatchSize, Features, Kind, Layers, Loss, Model};
use crate::spec::rules::{all_used, count, either, number, spelling};

/// `given`, with what it leaves open taken from `inherited` or the defaults.
pub fn features(given: &Features, inherited: &Features) -> Result<Features, Mistake> {
    let degree = given.degree.clone().or(inherited.degree.clone()).unwrap_or(Grid::one(1.0));
    degree.values(Domain::of("degree"))?;
    Ok(Features {
        degree: Some(degree),
        interactions: given.interactions.or(inherited.interactions).or(Some(true)),
        powers: given.powers.or(inherited.powers).or(Some(true)),
        expand: given.expand.clone().or(inherited.expand.clone()),
        scale: Some(given.scale.or(inherited.scale).unwrap_or_default()),
        encoding: Some(given.encoding.or(inherited.encoding).unwrap_or_default()),
    })
}

fn or<T: Clone>(given: &Option<T>, default: T) -> Option<T> {
    given.clone().or(Some(default))
}

fn or_one<T: Clone + Default + serde::Serialize>(given: &Option<Choices<T>>) -> Option<Choices<T>> {
    or(given, Choices::one(T::default()))
}

/// Under `each`, every value is a model of its own, so the grid cannot grow.
fn default_grid(given: &Model, key: &str) -> Option<Grid> {
    if given.each.iter().flatten().any(|listed| listed == key) {
        starting_grid(key)
    } else {
        Some(Grid::Auto)
    }
}

/// The entry with exactly the keys that apply to it.
pub(super) fn fill(given: &Model, name: String, inherited: &Features) -> Result<Model, Mistake> {
    let kind = given.kind.unwrap_or_default();
    let mut filled = Model { name: Some(name), kind: Some(kind), ..Default::default() };
    if !matches!(kind, Kind::Baseline | Kind::Predictions) {
        filled.each = or(&given.each, Vec::new());
        filled.features = Some(
            features(&given.features.clone().unwrap_or_default(), inherited)
                .map_err(|mistake| mistake.at("features"))?,
        );
    }
    match kind {
        Kind::Linear | Kind::Logistic => linear(given, &mut filled, kind)?,
        Kind::Subset => {
            filled.method = or_one(&given.method);
            (filled.size, filled.keep, filled.intercept) =
                (given.size.clone(), or(&given.keep, Vec::new()), or(&given.intercept, true));
        }
        Kind::Knn => {
            (filled.k, filled.weighting) =
                (given.k.clone().or_else(|| default_grid(given, "k")), or_one(&given.weighting))
        }
        Kind::Tree => {
            let limits =
                [&given.max_depth, &given.min_samples_split, &given.min_samples_leaf, &given.ccp_alpha];
            [filled.max_depth, filled.min_samples_split, filled.min_samples_leaf, filled.ccp_alpha] =
                limits.map(Clone::clone);
            if limits.iter().all(|limit| limit.is_none()) {
                filled.max_depth = default_grid(given, "max_depth");
            }
            filled.criterion = given.criterion.clone();
        }
        Kind::Mlp => network(given, &mut filled)?,
        Kind::NaiveBayes => filled.var_smoothing = or(&given.var_smoothing, Grid::one(1e-9)),
        Kind::Predictions => {
            filled.path = Some(given.path.clone().ok_or_else(|| {
                Mistake::new("these predictions have no `path`", "name the CSV file that holds them")
            })?)
        }
        Kind::Baseline => {}
    }
    let context = match (kind, filled.penalty, filled.loss) {
        (Kind::Linear, Some(penalty), Some(Loss::Squared)) => {
            format!("with `penalty = \"{}\"`", spelling(&penalty))
        }
        (Kind::Linear, Some(penalty), _) => {
            format!("with `loss = \"absolute\"` and `penalty = \"{}\"`", spelling(&penalty))
        }
        (_, Some(penalty), _) => {
            format!("with `kind = \"logistic\"` and `penalty = \"{}\"`", spelling(&penalty))
        }
        _ => format!("with `kind = \"{}\"`", spelling(&kind)),
    };
    all_used(given, &filled, &context, |key| match key {
        "l1_ratio" | "rescale"
            if filled.penalty.is_some_and(|penalty| penalty != PenaltyKind::ElasticNet) =>
        {
            Some("set `penalty = \"elasticnet\"`")
        }
        "alpha" | "penalty_factor" | "refine" if filled.penalty.is_some() => Some("choose a penalty"),
        "alpha" if kind == Kind::Mlp => Some("use `weight_decay`"),
        "C" | "class_weight" if kind != Kind::Logistic => Some("set `kind = \"logistic\"`"),
        "momentum" if kind == Kind::Mlp => Some("set `optimizer = \"sgd\"`"),
        _ => None,
    })?;
    Ok(filled)
}

fn linear(given: &Model, filled: &mut Model, kind: Kind) -> Result<(), Mistake> {
    let missing = || {
        Mistake::new(
            format!("a {} model needs a `penalty`", spelling(&kind)),
            "set it to \"none\", \"l1\", \"l2\" or \"elasticnet\"",
        )
    };
    let penalty = *filled.penalty.insert(given.penalty.ok_or_else(missing)?);
    filled.intercept = or(&given.intercept, true);
    if kind == Kind::Logistic {
        filled.class_weight = given.class_weight
    } else {
        filled.loss = or(&given.loss, Loss::Squared)
    }
    let is_squared = filled.loss == Some(Loss::Squared);
    if penalty != PenaltyKind::None || !is_squared {
        filled.tol = Some(number("tol", given.tol.unwrap_or(LEAST_SQUARES.tol), 0.0, 0.5)?);
        filled.max_iter =
            Some(count("max_iter", given.max_iter.unwrap_or(LEAST_SQUARES.max_iter), 1, 1_000_000_000_000)?);
    }
    if penalty == PenaltyKind::None {
        return Ok(());
    }
    match (&given.alpha, given.c.as_ref().filter(|_| kind == Kind::Logistic)) {
        (Some(_), Some(_)) => return Err(either("alpha", "C")),
        (None, Some(grid)) => filled.c = Some(grid.clone()),
        (alpha, None) => filled.alpha = or(alpha, Grid::Auto),
    }
    filled.refine = Some(count("refine", given.refine.unwrap_or(0), 0, 10)?);
    filled.penalty_factor = given.penalty_factor.clone();
    for (term, &factor) in given.penalty_factor.iter().flatten().filter(|(_, factor)| **factor != 0.0) {
        number("penalty_factor", factor, 1e-30, 1e30).map_err(|mistake| {
            Mistake::new(mistake.message, format!("{}, or 0", mistake.remedy)).at(term).at("penalty_factor")
        })?;
    }
    // Under scikit-learn's convention, an elastic net's mix of penalties depends on the target's units.
    // So it is the default only where the spec gives a number that must mean what it does there.
    let is_net = penalty == PenaltyKind::ElasticNet && kind == Kind::Linear;
    let has_numbers = given.l1_ratio.is_some() || !matches!(filled.alpha, Some(Grid::Auto));
    let convention = given.convention.unwrap_or(if is_net && !has_numbers {
        Convention::Glmnet
    } else {
        Convention::Sklearn
    });
    filled.convention = (is_squared || (is_net && convention != Convention::Textbook)).then_some(convention);
    if is_squared {
        filled.relax = given.relax.clone().filter(|_| penalty != PenaltyKind::L2);
    }
    if penalty == PenaltyKind::ElasticNet {
        filled.l1_ratio = or(&given.l1_ratio, Grid::one(0.5));
        filled.rescale = or(&given.rescale, false).filter(|_| is_squared);
    }
    Ok(())
}

/// The defaults are scikit-learn's.
fn network(given: &Model, filled: &mut Model) -> Result<(), Mistake> {
    let hidden = filled.hidden.insert(given.hidden.clone().unwrap_or(Choices::one(Layers::Many(vec![100]))));
    for layers in &mut hidden.0 {
        *layers = Layers::Many(layers.sizes());
        count("hidden", layers.sizes().len(), 0, 100)
            .map_err(|mistake| Mistake { message: "a network has too many layers".into(), ..mistake })?;
        layers.sizes().into_iter().try_for_each(|size| count("hidden", size, 1, 1_000_000).map(drop))?;
    }
    for size in
        &filled.batch_size.insert(given.batch_size.clone().unwrap_or(Choices::one(BatchSize::Rows(200)))).0
    {
        if let &BatchSize::Rows(rows) = size {
            Domain::of("batch_size").check(rows as f64)?;
        }
    }
    (filled.activation, filled.optimizer) = (or_one(&given.activation), or_one(&given.optimizer));
    (filled.weight_decay, filled.dropout) =
        (or(&given.weight_decay, Grid::one(0.0)), or(&given.dropout, Grid::one(0.0)));
    (filled.learning_rate, filled.epochs) =
        (or(&given.learning_rate, Grid::one(1e-3)), or(&given.epochs, Grid::one(200.0)));
    if filled.optimizer.iter().any(|choices| choices.0.contains(&Optimizer::Sgd)) {
        filled.momentum = Some(number("momentum", given.momentum.unwrap_or(0.9), 0.0, 0.9999)?);
    }
    Ok(())
}
