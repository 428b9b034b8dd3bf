//! Validates the keys of a generated `[[dataset]]`.

use super::raw::{self, CorrelationKind, Distribution, Generator, Pattern};
use crate::data::{Correlation, Inputs, Noise, Simulation, Task};
use crate::error::Mistake;
use crate::keys::{self, Axes, Choices, Domain, Grid, Params, chosen, count, cross, either};

const MOST_ROWS: f64 = 1e8;
const MOST_SWEPT: usize = 10_000;

/// One simulation per combination of swept values, each after those values.
pub(super) fn simulations(
    given: &raw::Dataset,
    has_test_table: bool,
    named: raw::Dataset,
) -> Result<(Vec<(Params, Simulation)>, raw::Dataset), Mistake> {
    let resolved = fill(given, has_test_table, named)?;
    let (whole, real) = (
        |key, lowest, highest| Domain { key, lowest, highest, whole: true },
        |key, lowest, highest| Domain { key, lowest, highest, whole: false },
    );
    let grids = [
        (whole("rows", 1.0, MOST_ROWS), &resolved.rows),
        (whole("features", 1.0, 1e6), &resolved.features),
        (whole("nonzero", 0.0, 1e6), &resolved.nonzero),
        (real("rho", -1.0, 1.0), &resolved.rho),
        (real("noise", 0.0, 1e70), &resolved.noise),
        (real("snr", 1e-30, 1e30), &resolved.snr),
        (real("censoring", 1e-30, 1e30), &resolved.censoring),
        (whole("test_rows", 1.0, MOST_ROWS), &resolved.test_rows),
        (whole("replicates", 1.0, 1e6), &resolved.replicates),
    ];
    let (mut axes, mut swept) = (Axes::new(), Vec::new());
    for (domain, grid) in grids.into_iter().filter_map(|(domain, grid)| Some((domain, grid.as_ref()?))) {
        axes.push((
            domain.key,
            grid.values(domain)?
                .into_iter()
                .map(|value| if domain.whole { (value as usize).into() } else { value.into() })
                .collect(),
        ));
        swept.extend((!matches!(grid, Grid::One(_))).then_some(domain.key));
    }
    let choices = [
        ("pattern", resolved.pattern.as_ref().map(|choices| choices.values("pattern"))),
        ("correlation", resolved.correlation.as_ref().map(|choices| choices.values("correlation"))),
    ];
    for (key, values) in choices.into_iter().filter_map(|(key, values)| Some((key, values?))) {
        axes.push((key, values?));
        swept.extend((axes[axes.len() - 1].1.len() > 1).then_some(key));
    }
    let widest = axes
        .iter()
        .filter(|(key, _)| *key == "features")
        .flat_map(|(_, values)| values)
        .filter_map(chosen)
        .fold(resolved.coefficients.as_ref().map_or(0, Vec::len), usize::max);
    let datasets = axes.iter().map(|(_, values)| values.len()).fold(1, usize::saturating_mul);
    if datasets > MOST_SWEPT || datasets * widest > 10_000_000 {
        return Err(Mistake::new(
            format!("the sweep makes {datasets} datasets, which is too many"),
            "list fewer values",
        ));
    }
    let simulation = |axes: Axes| {
        let mut values: Params = axes.into_iter().map(|(key, mut values)| (key, values.remove(0))).collect();
        let simulation = simulation(&resolved, &values)?;
        values.retain(|(key, _)| swept.contains(key));
        Ok((values, simulation))
    };
    Ok((cross(axes, |_| true).into_iter().map(simulation).collect::<Result<_, Mistake>>()?, resolved))
}

/// The entry with exactly the keys that apply to it.
fn fill(given: &raw::Dataset, has_test_table: bool, named: raw::Dataset) -> Result<raw::Dataset, Mistake> {
    let or = |grid: &Option<Grid>, default: f64| grid.clone().or(Some(Grid::one(default)));
    let mut filled = raw::Dataset {
        generator: given.generator,
        distribution: given.distribution.filter(|_| given.task.is_none_or(|task| task == Task::Regression)),
        coefficients: given.coefficients.clone(),
        rows: or(&given.rows, 100.0),
        replicates: or(&given.replicates, 1.0),
        test_rows: or(&given.test_rows, 1000.0).filter(|_| !has_test_table),
        ..named
    };
    match (&given.noise, &given.snr) {
        _ if given.task == Some(Task::Classification) => {}
        _ if given.task == Some(Task::Survival) => filled.censoring = or(&given.censoring, 2.0),
        _ if given.distribution == Some(Distribution::Poisson) => {}
        (Some(_), Some(_)) => return Err(either("noise", "snr")),
        (None, Some(_)) => filled.snr = given.snr.clone(),
        (noise, None) => filled.noise = or(noise, 1.0),
    }
    if given.generator == Some(Generator::Polynomial) {
        let range = filled.range.insert(given.range.unwrap_or([-1.0, 1.0]));
        if !(range[0] < range[1] && (range[1] - range[0]).is_finite()) {
            return Err(Mistake::new(
                "`range` must rise from one finite number to another",
                "write it as [low, high]",
            )
            .at("range"));
        }
        return Ok(filled);
    }
    match (&given.coefficients, &given.features) {
        (Some(_), Some(_)) => return Err(either("coefficients", "features")),
        (None, None) => {
            return Err(Mistake::new(
                "the linear generator needs `coefficients` or `features`",
                "list the true coefficients, or give `features` and `nonzero`",
            ));
        }
        (None, Some(_)) => {
            (filled.features, filled.nonzero, filled.pattern) = (
                given.features.clone(),
                given.nonzero.clone(),
                given.pattern.clone().or(Some(Choices::one(Pattern::Leading))),
            )
        }
        (Some(_), None) => {}
    }
    let correlation = given.correlation.clone().unwrap_or(Choices::one(if given.blocks.is_some() {
        CorrelationKind::Blocks
    } else {
        CorrelationKind::Ar1
    }));
    if correlation.0.contains(&CorrelationKind::Blocks) {
        filled.blocks = Some(given.blocks.clone().ok_or_else(|| {
            Mistake::new("this correlation needs `blocks`", "list their sizes, as in blocks = [5, 5]")
                .at("correlation")
        })?);
    }
    (filled.rho, filled.correlation) = (or(&given.rho, 0.0), Some(correlation));
    Ok(filled)
}

fn simulation(filled: &raw::Dataset, values: &Params) -> Result<Simulation, Mistake> {
    let value = |key: &str| values.iter().find(|(known, _)| *known == key).map(|(_, value)| value);
    let (number, whole) =
        (|key| value(key).and_then(chosen::<f64>), |key| value(key).and_then(chosen::<usize>));
    let coefficients = match whole("features") {
        Some(width) => patterned(
            width,
            count("nonzero", whole("nonzero").unwrap_or(width), 0, width)?,
            value("pattern").and_then(chosen),
        ),
        None => filled.coefficients.clone().unwrap_or_default(),
    };
    if coefficients.is_empty()
        || coefficients.iter().any(|c| !c.is_finite())
        || (filled.range.is_some() && coefficients.len() > 1001)
    {
        let remedy =
            "list them, as in coefficients = [15, 1, -1]; a polynomial has up to 1001, constant first";
        return Err(Mistake::new("the generator needs finite `coefficients`", remedy).at("coefficients"));
    }
    let (rho, width) = (number("rho").unwrap_or(0.0), coefficients.len());
    let inputs = match (filled.range, value("correlation").and_then(chosen)) {
        (Some(range), _) => Inputs::Polynomial(range),
        (_, Some(CorrelationKind::Ar1) | None) => Inputs::Linear(Correlation::Ar1(rho)),
        (_, Some(kind)) => {
            let sizes =
                filled.blocks.clone().filter(|_| kind == CorrelationKind::Blocks).unwrap_or(vec![width]);
            if sizes.iter().copied().fold(0, usize::saturating_add) > width {
                return Err(Mistake::new(
                    format!("the blocks have more than the {width} columns"),
                    "use smaller ones",
                )
                .at("blocks"));
            }
            Inputs::Linear(Correlation::Blocks(keys::number("rho", rho, 0.0, 1.0)?, sizes))
        }
    };
    let normal = number("noise").map(Noise::Sd).or(number("snr").map(Noise::Ratio));
    let others = if filled.distribution.is_some() { Noise::Poisson } else { Noise::Logistic };
    let noise = normal.or(number("censoring").map(Noise::Censored)).unwrap_or(others);
    let [rows, fresh_rows, replicates] =
        ["rows", "test_rows", "replicates"].map(|key| whole(key).unwrap_or(0));
    Ok(Simulation { inputs, coefficients, noise, rows, fresh_rows, replicates })
}

/// Types 2, 1 and 5 of Hastie, Tibshirani and Tibshirani (2020).
fn patterned(width: usize, ones: usize, pattern: Option<Pattern>) -> Vec<f64> {
    let mut coefficients = vec![0.0; width];
    for k in 0..ones {
        let spaced = 1.0 + (k * (width - 1)) as f64 / (ones - 1).max(1) as f64;
        let place = if pattern == Some(Pattern::Spaced) { spaced.round_ties_even() as usize - 1 } else { k };
        coefficients[place] = 1.0;
    }
    if pattern == Some(Pattern::Decaying) {
        coefficients[ones..].iter_mut().zip(1..).for_each(|(b, step)| *b = 0.5f64.powi(step));
    }
    coefficients
}
