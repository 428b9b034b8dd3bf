//! Validates `[cv]` and `[test]`.

use serde::Serialize;

use super::raw::{Resampling, SchemeKind};
use super::rules::{all_used, count, either, spelling};
use crate::error::Mistake;
use crate::metrics::{Average, Metric};
use crate::record::Rule;
use crate::resample::{Dealing, HeldOut, Rng, Scheme};

const MOST_REPEATS: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
pub struct Cv {
    pub scheme: Scheme,
    pub rule: Rule,
    pub refit: bool,
    pub average: Average,
}

/// Rows that a test keeps together, or in order, stay so in the folds inside it.
fn inheriting(given: &Resampling, test: Option<&Resampling>) -> Result<Resampling, Mistake> {
    let (mut own, test) = (given.clone(), test.cloned().unwrap_or_default());
    if test.scheme == Some(SchemeKind::TimeSeries)
        && matches!(own.scheme, None | Some(SchemeKind::TimeSeries))
    {
        (own.scheme, own.order, own.gap) = (test.scheme, own.order.or(test.order), own.gap.or(test.gap));
    }
    match own.scheme.unwrap_or_default() {
        SchemeKind::Kfold | SchemeKind::Holdout => own.group = own.group.or(test.group),
        SchemeKind::Loo if test.group.is_some() => {
            return Err(Mistake::new(
                "leave-one-out would split the groups that [test] keeps together",
                "use `kfold`, or `scheme = \"column\"` to leave out one group at a time",
            )
            .at("scheme"));
        }
        _ => {}
    }
    Ok(own)
}

/// `test` is resolved. `metrics` are those that the spec lists.
pub(super) fn cv(
    given: &Resampling,
    test: Option<&Resampling>,
    metrics: &[Metric],
    seed: u64,
) -> Result<(Cv, Resampling), Mistake> {
    let (scheme, mut resolved) = scheme(&inheriting(given, test)?, seed)?;
    let cv = Cv {
        scheme,
        rule: given.rule.unwrap_or_default(),
        refit: given.refit.unwrap_or(true),
        average: given.average.unwrap_or_default(),
    };
    if cv.scheme != Scheme::None {
        (resolved.rule, resolved.refit, resolved.average) = (Some(cv.rule), Some(cv.refit), Some(cv.average));
    } else if cv.rule.is_criterion() {
        resolved.rule = Some(cv.rule);
    }
    all_keys_used(
        given,
        &resolved,
        if given.scheme.is_none() && resolved.scheme == Some(SchemeKind::TimeSeries) {
            "in [cv], which follows [test], "
        } else {
            ""
        },
    )?;
    if !cv.refit && !cv.scheme.is_single_holdout() {
        return Err(Mistake::new(
            "`refit = false` keeps a holdout's own fit, but this scheme makes several fits",
            "remove it, or use a single holdout",
        )
        .at("refit"));
    }
    if let Some(metric) = metrics.first().filter(|metric| cv.rule == Rule::OneSe && !metric.has_row_losses())
        && (cv.scheme.is_single_holdout() || cv.scheme == Scheme::LeaveOneOut)
    {
        return Err(Mistake::new(
            format!("`one_se` needs a standard error, which `{}` lacks under this scheme", metric.name()),
            "use `kfold`, or put another metric first",
        )
        .at("rule"));
    }
    Ok((cv, resolved))
}

pub(super) fn test(given: &Resampling, seed: u64) -> Result<(Scheme, Resampling), Mistake> {
    let (scheme, resolved) = scheme(given, seed)?;
    all_keys_used(given, &resolved, "in [test] ")?;
    Ok((scheme, resolved))
}

fn all_keys_used(given: &Resampling, resolved: &Resampling, table: &str) -> Result<(), Mistake> {
    let scheme = spelling(&resolved.scheme);
    all_used(given, resolved, &format!("{table}with `scheme = \"{scheme}\"`"), |key| match key {
        "gap" | "order" => Some("set `scheme = \"time_series\"`"),
        "folds" | "shuffle" | "repeats" | "stratify" | "group" | "rng" => Some("set `scheme = \"kfold\"`"),
        "fraction" | "rows" => Some("set `scheme = \"holdout\"`"),
        "column" | "holdout" => Some("set `scheme = \"column\"`"),
        _ => table.starts_with("in [test]").then_some("move it to [cv]"),
    })
}

fn scheme(given: &Resampling, seed: u64) -> Result<(Scheme, Resampling), Mistake> {
    let kind = given.scheme.unwrap_or_default();
    let mut resolved = Resampling { scheme: Some(kind), ..Default::default() };
    let folds = count("folds", given.folds.unwrap_or(10), 2, 1_000_000)?;
    let scheme = match kind {
        SchemeKind::Kfold => {
            let (shuffle, dealing) = (given.shuffle.unwrap_or(true), dealing(given, &mut resolved, seed)?);
            let random = [("repeats", dealing.repeats > 1), ("rng", dealing.rng != Rng::default())];
            if let Some((key, _)) = random.into_iter().find(|&(_, is_set)| is_set && !shuffle) {
                return Err(Mistake::new(
                    format!("`{key}` has no effect with `shuffle = false`"),
                    "remove one of them",
                )
                .at(key));
            }
            (resolved.folds, resolved.shuffle) = (Some(folds), Some(shuffle));
            Scheme::KFold { folds, shuffle, dealing }
        }
        SchemeKind::TimeSeries => {
            let gap = count("gap", given.gap.unwrap_or(0), 0, u32::MAX as usize)?;
            (resolved.folds, resolved.gap, resolved.order) =
                (Some(count("folds", folds, 2, MOST_REPEATS)?), Some(gap), given.order.clone());
            Scheme::TimeSeries { folds, gap, order: given.order.clone() }
        }
        SchemeKind::Holdout => {
            let size = match (given.fraction, given.rows) {
                (Some(_), Some(_)) => return Err(either("fraction", "rows")),
                (None, Some(rows)) => HeldOut::Rows(count("rows", rows, 1, u32::MAX as usize)?),
                (fraction, None) => match *resolved.fraction.insert(fraction.unwrap_or(0.2)) {
                    fraction if fraction > 0.0 && fraction < 1.0 => HeldOut::Fraction(fraction),
                    fraction => {
                        return Err(Mistake::new(
                            format!("`fraction` cannot be {fraction}"),
                            "use a share between 0 and 1, such as 0.2, or give `rows`",
                        )
                        .at("fraction"));
                    }
                },
            };
            resolved.rows = given.rows;
            Scheme::Holdout { size, dealing: dealing(given, &mut resolved, seed)? }
        }
        SchemeKind::Column => {
            let missing = || {
                Mistake::new("this scheme needs a `column`", "name the column that holds each row's fold")
                    .at("scheme")
            };
            (resolved.column, resolved.holdout) = (given.column.clone(), given.holdout.clone());
            Scheme::Column {
                column: given.column.clone().ok_or_else(missing)?,
                holdout: given.holdout.clone(),
            }
        }
        SchemeKind::Loo => Scheme::LeaveOneOut,
        SchemeKind::None => Scheme::None,
    };
    Ok((scheme, resolved))
}

fn dealing(given: &Resampling, resolved: &mut Resampling, seed: u64) -> Result<Dealing, Mistake> {
    let (repeats, rng) =
        (count("repeats", given.repeats.unwrap_or(1), 1, MOST_REPEATS)?, given.rng.unwrap_or_default());
    if rng == Rng::Sklearn && given.group.is_some() {
        return Err(Mistake::new(
            "`rng = \"sklearn\"` does not cover groups",
            "remove it, or give scikit-learn's folds in a column",
        )
        .at("rng"));
    }
    if rng == Rng::Sklearn && u32::try_from(seed).is_err() {
        return Err(Mistake::new("scikit-learn takes no seed above 4294967295", "lower `seed`").at("rng"));
    }
    (resolved.repeats, resolved.stratify, resolved.group, resolved.rng) =
        (Some(repeats), given.stratify, given.group.clone(), Some(rng));
    Ok(Dealing { repeats, stratify: given.stratify != Some(false), group: given.group.clone(), rng })
}
