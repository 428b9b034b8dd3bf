//! Reads a `[[model]]`'s keys through its family, and explains those that it does not have.

use super::features;
use crate::error::{Mistake, Step, excerpt, nearest};
use crate::keys::{all_used, spelling};
use crate::models::{Keys, Kind};
use crate::spec::raw::{Features, Model};
use crate::spec::wording::{misplaced, reworded};

pub fn read(entry: &Model) -> Result<Box<dyn Keys>, Mistake> {
    let kind = entry.kind.unwrap_or_default();
    let keys = kind.read(entry.own.clone()).map_err(|error| {
        let mistake = reworded(&error);
        match &mistake.place[..] {
            [Step::Key(key)] if !own_keys(kind).contains(key) => foreign(kind, key),
            _ => mistake,
        }
    })?;
    entry.own.keys().find(|key| !keys.takes(key)).map_or(Ok(()), |key| Err(foreign(kind, key)))?;
    Ok(keys)
}

fn own_keys(kind: Kind) -> Vec<String> {
    kind.properties(&mut Default::default()).into_iter().map(|(key, _)| key).collect()
}

/// For a key that the kind does not have. It lists all those that it does.
fn foreign(kind: Kind, key: &str) -> Mistake {
    let (blank, own) = (kind.blank(), own_keys(kind));
    let common = if blank.has_terms() {
        &["name", "kind", "each", "features", "target_transform"][..]
    } else {
        &["name", "kind"]
    };
    let known: Vec<&str> = common.iter().copied().chain(own.iter().map(String::as_str)).collect();
    let setting = |kind: &Kind| format!("`kind = \"{}\"`", spelling(kind));
    let owners = Kind::ALL.iter().filter(|&&other| own_keys(other).iter().any(|known| known == key));
    let owners = owners.map(setting).collect::<Vec<_>>().join(" or ");
    let (message, remedy) = if owners.is_empty() {
        let meant =
            nearest(key, &known).map_or("remove it".into(), |meant| format!("did you mean `{meant}`?"));
        (format!("unknown key `{}`", excerpt(key)), misplaced(key).map_or(meant, String::from))
    } else {
        let other_way = blank.counterpart(key).map_or(format!("set {owners}"), |own| format!("use `{own}`"));
        (format!("`{key}` has no effect with {}", setting(&kind)), format!("remove it, or {other_way}"))
    };
    let keys = textwrap::fill(&format!("{} takes `{}`", setting(&kind), known.join("`, `")), 90);
    Mistake::new(message, format!("{remedy}\n{keys}")).at(key)
}

/// The entry with exactly the keys that apply to it, and its kind's own among them.
pub(super) fn fill(
    given: &Model,
    name: String,
    inherited: &Features,
) -> Result<(Model, Box<dyn Keys>), Mistake> {
    let (kind, mut keys) = (given.kind.unwrap_or_default(), read(given)?);
    let mut filled = Model { name: Some(name), kind: Some(kind), ..Default::default() };
    if keys.has_terms() {
        let each = filled.each.insert(given.each.clone().unwrap_or_default());
        each.extend(keys.untunable_key().map(String::from).filter(|key| !each.contains(key)));
        filled.target_transform = given.target_transform;
        filled.features = Some(
            features(&given.features.clone().unwrap_or_default(), inherited)
                .map_err(|mistake| mistake.at("features"))?,
        );
    }
    keys.fill(given.each.as_deref().unwrap_or_default())?;
    filled.own = keys.as_table();
    all_used(given, &filled, &format!("with `kind = \"{}\"`", spelling(&kind)), |_| None)?;
    Ok((filled, keys))
}
