//! Validates `[cv]` and `[test]`.

use serde::Serialize;

use super::raw::{Resampling, SchemeKind};
use crate::error::Mistake;
use crate::keys::{all_used, count, either, spelling};
use crate::metrics::{Average, Metric};
use crate::record::Rule;
use crate::resample::{Dealing, HeldOut, Rng, Scheme};

const MOST_REPEATS: usize = 10_000;
const DEFAULT_FRACTION: f64 = 0.2;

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

/// Rows that `[cv]` keeps together, or in order, stay so in the test. A test that names its own
/// `group` or `column` has said which rows it means.
fn following(given: &Resampling, cv: &Resampling) -> Result<Resampling, Mistake> {
    let (mut own, is_series) = (given.clone(), cv.scheme == Some(SchemeKind::TimeSeries));
    match own.scheme.unwrap_or_default() {
        SchemeKind::Loo if is_series || cv.group.is_some() => {
            let (what, scheme) = if is_series { ("time order", "time_series") } else { ("groups", "kfold") };
            let message =
                format!("leave-one-out would ignore the {what} of [cv], so its scores would be too good");
            return Err(Mistake::new(message, format!("use `scheme = \"{scheme}\"`")).at("scheme"));
        }
        SchemeKind::Loo | SchemeKind::Column | SchemeKind::None => {}
        _ if own.group.is_some() => {}
        scheme if is_series => {
            if scheme == SchemeKind::Holdout && own.rows.is_none() {
                own.fraction.get_or_insert(DEFAULT_FRACTION);
            }
            (own.scheme, own.order, own.gap) =
                (cv.scheme, own.order.or(cv.order.clone()), own.gap.or(cv.gap));
        }
        SchemeKind::TimeSeries => {}
        SchemeKind::Kfold | SchemeKind::Holdout => own.group = cv.group.clone(),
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
    if let Some(metric) = metrics.first().filter(|metric| cv.rule == Rule::OneSe && !metric.has_row_error())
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

/// `cv` is as written.
pub(super) fn test(given: &Resampling, cv: &Resampling, seed: u64) -> Result<(Scheme, Resampling), Mistake> {
    let (scheme, resolved) = scheme(&following(given, cv)?, seed)?;
    if given.scheme.unwrap_or_default() != resolved.scheme.unwrap_or_default() {
        all_used(given, &resolved, "in [test], which follows the time order of [cv]", |_| None)?;
    }
    all_keys_used(given, &resolved, "in [test] ")?;
    Ok((scheme, resolved))
}

fn all_keys_used(given: &Resampling, resolved: &Resampling, table: &str) -> Result<(), Mistake> {
    let scheme = spelling(&resolved.scheme);
    all_used(given, resolved, &format!("{table}with `scheme = \"{scheme}\"`"), |key| match key {
        "gap" | "order" => Some("set `scheme = \"time_series\"`"),
        "folds" if resolved.scheme == Some(SchemeKind::TimeSeries) => Some("remove `fraction` or `rows`"),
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
            (resolved.gap, resolved.order) = (Some(gap), given.order.clone());
            let latest = (given.fraction.is_some() || given.rows.is_some())
                .then(|| held_out(given, &mut resolved))
                .transpose()?;
            if latest.is_none() {
                resolved.folds = Some(count("folds", folds, 2, MOST_REPEATS)?);
            }
            Scheme::TimeSeries { folds: resolved.folds.unwrap_or(1), latest, gap, order: given.order.clone() }
        }
        SchemeKind::Holdout => {
            let size = held_out(given, &mut resolved)?;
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

fn held_out(given: &Resampling, resolved: &mut Resampling) -> Result<HeldOut, Mistake> {
    resolved.rows = given.rows;
    match (given.fraction, given.rows) {
        (Some(_), Some(_)) => Err(either("fraction", "rows")),
        (None, Some(rows)) => Ok(HeldOut::Rows(count("rows", rows, 1, u32::MAX as usize)?)),
        (fraction, None) => match *resolved.fraction.insert(fraction.unwrap_or(DEFAULT_FRACTION)) {
            fraction if fraction > 0.0 && fraction < 1.0 => Ok(HeldOut::Fraction(fraction)),
            fraction => Err(Mistake::new(
                format!("`fraction` cannot be {fraction}"),
                "use a share between 0 and 1, such as 0.2, or give `rows`",
            )
            .at("fraction")),
        },
    }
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
