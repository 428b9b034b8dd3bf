//! `--set KEY=VALUE`.

use toml::{Table, Value};

use super::{dataset, model, raw};
use crate::error::{Mistake, Step};

/// Changes `table`, whose typed form is `spec`, and returns the key that was set.
pub(super) fn apply(mut table: &mut Table, spec: &raw::Spec, setting: &str) -> Result<Vec<Step>, Mistake> {
    let malformed =
        || Mistake::new("this is not KEY=VALUE", "write it as in `cv.folds=5` or `model.lasso.alpha=0.1`");
    let (key, text) = setting.split_once('=').ok_or_else(malformed)?;
    // The shell has usually eaten the quotes around text.
    let value = text.trim().parse().unwrap_or_else(|_| Value::from(text.trim()));
    let (mut key, mut place) = (key.trim(), Vec::new());
    let lists = [
        ("model", model::names(spec.model.as_deref().unwrap_or_default())),
        ("dataset", spec.dataset.iter().flatten().map(dataset::name).collect()),
    ];
    for (list, names) in lists {
        let Some(rest) =
            key.strip_prefix(list).and_then(|rest| rest.strip_prefix('.')).filter(|_| place.is_empty())
        else {
            continue;
        };
        // Names may contain dots, so the longest that fits wins.
        let fitting = names
            .iter()
            .enumerate()
            .filter_map(|(index, name)| Some((index, rest.strip_prefix(name.as_str())?.strip_prefix('.')?)));
        let Some((index, inner)) = fitting.min_by_key(|(_, inner)| inner.len()) else {
            return Err(match rest.split_once('.') {
                Some((name, _)) => Mistake::unknown(list, name, names.iter().map(String::as_str)),
                None => Mistake::new(
                    format!("the key must name a {list}"),
                    format!("write `{list}.NAME.KEY=VALUE`"),
                ),
            });
        };
        table = table
            .get_mut(list)
            .and_then(|entries| entries.get_mut(index)?.as_table_mut())
            .ok_or_else(malformed)?;
        (key, place) = (inner, vec![Step::Key(list.into()), Step::Index(index)]);
    }
    let mut steps: Vec<&str> = key.splitn(4, '.').collect();
    place.extend(steps.iter().map(|&step| Step::Key(step.into())));
    let last = steps.pop().filter(|last| !last.is_empty()).ok_or_else(malformed)?;
    for step in steps {
        let inner = table.entry(step).or_insert_with(|| Table::new().into()).as_table_mut();
        table = inner.ok_or_else(|| {
            Mistake::new(format!("`{step}` is not a table"), format!("set `{step}` as a whole"))
        })?;
    }
    table.insert(last.into(), value);
    Ok(place)
}
