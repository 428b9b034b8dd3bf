//! Validates the `[[model]]`s and expands their grids into paths.

mod features;
mod grids;
mod keys;

use std::collections::HashSet;

pub(super) use self::features::features;
pub(super) use self::grids::grid_of;
use self::grids::{Entry, MOST_CANDIDATES, MOST_MODELS, too_large};
pub(super) use self::keys::read as read_keys;
use super::{Cv, raw};
use crate::error::Mistake;
use crate::keys::spelling;
use crate::models::Model;
use crate::resample::Scheme;

/// Each entry's name: its own, or a default that is numbered if it would repeat.
pub(super) fn names(entries: &[raw::Model]) -> Vec<String> {
    let mut taken: HashSet<String> = entries.iter().filter_map(|entry| entry.name.clone()).collect();
    let name = |entry: &raw::Model| {
        let own = read_keys(entry).ok().and_then(|keys| keys.default_name());
        let stem = own.unwrap_or_else(|| spelling(&entry.kind.unwrap_or_default()));
        let stem =
            entry.target_transform.map_or(stem.clone(), |transform| format!("{stem}-{}", transform.name()));
        let mut numbered =
            (1..).map(|number| if number == 1 { stem.clone() } else { format!("{stem}-{number}") });
        entry.name.clone().or_else(|| numbered.find(|name| taken.insert(name.clone()))).unwrap_or_default()
    };
    entries.iter().take(MOST_MODELS).map(name).collect()
}

/// `folder` holds the spec.
pub(super) fn resolve_all(
    entries: &[raw::Model],
    inherited: &raw::Features,
    cv: &Cv,
    seed: u64,
    folder: &std::path::Path,
) -> Result<(Vec<Model>, Vec<raw::Model>), Mistake> {
    if entries.len() > MOST_MODELS {
        return Err(too_large());
    }
    let (mut models, mut resolved, mut candidates) = (Vec::new(), Vec::new(), 0);
    for (entry, (given, name)) in entries.iter().zip(names(entries)).enumerate() {
        let here = |mistake: Mistake| mistake.in_entry("model", entry);
        let (filled, keys) = keys::fill(given, name, inherited).map_err(here)?;
        let expanded =
            Entry { filled: &filled, keys: &*keys, index: entry, seed, folder }.models().map_err(here)?;
        candidates += expanded.iter().map(Model::candidates).sum::<usize>();
        if candidates > MOST_CANDIDATES || models.len() + expanded.len() > MOST_MODELS {
            return Err(here(too_large()));
        }
        expanded.iter().try_for_each(|model| ensure_tunable(model, cv)).map_err(here)?;
        models.extend(expanded);
        resolved.push(filled);
    }
    Ok((models, resolved))
}

fn ensure_tunable(model: &Model, cv: &Cv) -> Result<(), Mistake> {
    let remedy = "give each hyper-parameter one value, list it in `each`, or";
    match cv.rule.is_criterion() {
        _ if model.candidates() == 1 => Ok(()),
        true if !model
            .paths
            .iter()
            .all(|path| path.family.is_least_squares() && path.terms.target_transform.is_none()) =>
        {
            Err(Mistake::new(
                format!(
                    "`rule = \"{}\"` can only choose among subsets and unpenalised least-squares fits of the target itself",
                    spelling(&cv.rule)
                ),
                format!("{remedy} use `rule = \"best\"`"),
            ))
        }
        false if cv.scheme == Scheme::None => Err(Mistake::new(
            "the model has several candidates, but [cv] has `scheme = \"none\"`",
            format!("{remedy} choose another scheme"),
        )),
        _ => Ok(()),
    }
}
