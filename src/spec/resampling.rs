//! Validates `[cv]` and `[test]`.

use serde::Serialize;

use super::raw::{Resampling, SchemeKind};
use super::{all_used, count};
use crate::error::Mistake;
use crate::metrics::{Average, Metric};
use crate::record::Rule;
use crate::resample::{HeldOut, Scheme};

const MOST_REPEATS: usize = 10_000;

#[derive(Clone, Debug, Serialize)]
pub struct Cv {
    pub scheme: Scheme,
    pub rule: Rule,
    pub refit: bool,
    pub average: Average,
}

pub(super) fn cv(given: &Resampling, tuning_metric: Metric) -> Result<(Cv, Resampling), Mistake> {
    let (scheme, mut resolved) = scheme(given)?;
    let cv = Cv {
        scheme,
        rule: given.rule.unwrap_or_default(),
        refit: given.refit.unwrap_or(true),
        average: given.average.unwrap_or_default(),
    };
    if cv.scheme != Scheme::None {
        (resolved.rule, resolved.refit, resolved.average) = (Some(cv.rule), Some(cv.refit), Some(cv.average));
    }
    all_keys_used(given, &resolved, "")?;
    if !cv.refit && !cv.scheme.is_single_holdout() {
        return Err(Mistake::new(
            "`refit = false` keeps a holdout's own fit, but this scheme makes several fits",
            "remove it, or use a single holdout",
        )
        .at("refit"));
    }
    if cv.rule == Rule::OneSe
        && tuning_metric == Metric::MaxError
        && (cv.scheme.is_single_holdout() || cv.scheme == Scheme::LeaveOneOut)
    {
        return Err(Mistake::new(
            "`one_se` needs a standard error, which `max_error` lacks under this scheme",
            "use `kfold`, or put another metric first",
        )
        .at("rule"));
    }
    Ok((cv, resolved))
}

pub(super) fn test(given: &Resampling) -> Result<(Scheme, Resampling), Mistake> {
    let (scheme, resolved) = scheme(given)?;
    all_keys_used(given, &resolved, "in [test] ")?;
    Ok((scheme, resolved))
}

fn all_keys_used(given: &Resampling, resolved: &Resampling, table: &str) -> Result<(), Mistake> {
    let scheme = toml::Value::try_from(resolved.scheme).map_or(String::new(), |scheme| scheme.to_string());
    all_used(given, resolved, &format!("{table}with `scheme = {scheme}`"), |key| match key {
        "folds" | "shuffle" | "repeats" => Some("set `scheme = \"kfold\"`"),
        "fraction" | "rows" => Some("set `scheme = \"holdout\"`"),
        "column" | "holdout" => Some("set `scheme = \"column\"`"),
        _ => (!table.is_empty()).then_some("move it to [cv]"),
    })
}

fn scheme(given: &Resampling) -> Result<(Scheme, Resampling), Mistake> {
    let kind = given.scheme.unwrap_or_default();
    let mut resolved = Resampling { scheme: Some(kind), ..Default::default() };
    let repeats = count("repeats", given.repeats.unwrap_or(1), 1, MOST_REPEATS)?;
    let scheme = match kind {
        SchemeKind::Kfold => {
            let (folds, shuffle) =
                (count("folds", given.folds.unwrap_or(10), 2, 1_000_000)?, given.shuffle.unwrap_or(true));
            if repeats > 1 && !shuffle {
                return Err(Mistake::new(
                    "`repeats` has no effect with `shuffle = false`",
                    "remove one of them",
                )
                .at("repeats"));
            }
            (resolved.folds, resolved.shuffle, resolved.repeats) =
                (Some(folds), Some(shuffle), Some(repeats));
            Scheme::KFold { folds, repeats, shuffle }
        }
        SchemeKind::Holdout => {
            let size = match (given.fraction, given.rows) {
                (Some(_), Some(_)) => {
                    return Err(Mistake::new(
                        "`fraction` and `rows` cannot both be given",
                        "keep one of them",
                    )
                    .at("rows"));
                }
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
            (resolved.rows, resolved.repeats) = (given.rows, Some(repeats));
            Scheme::Holdout { size, repeats }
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
