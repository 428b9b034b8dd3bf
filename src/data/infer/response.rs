//! Checks the columns that go with the target, and turns their cells into the numbers that a fit takes.

use crate::data::formats::block::is_gap;
use crate::data::table::Table;
use crate::data::{Label, labels};
use crate::error::{Mistake, excerpt, list};

/// Replaces each cell of a column by what `read` makes of it. Gaps stay as they are.
pub fn settle(
    table: &mut Table,
    column: usize,
    read: impl Fn(f64) -> Result<f64, Mistake>,
) -> Result<(), Mistake> {
    for row in 0..table.rows() {
        let place = row * table.width() + column;
        if !is_gap(table.values[place]) {
            table.values[place] =
                read(table.values[place]).map_err(|mistake| table.at(row, column, mistake))?;
        }
    }
    Ok(())
}

pub fn time(cell: f64) -> Result<f64, Mistake> {
    if cell < 0.0 {
        Err(Mistake::new(format!("the time is negative, {cell}"), "correct it, or remove the row"))
    } else {
        Ok(cell)
    }
}

/// Whether a column's 1 may well mean that there was no event.
fn is_named_for_survivors(name: &str) -> bool {
    ["censored", "alive", "survived"].iter().any(|word| name.to_lowercase().contains(word))
}

/// Makes the events 1 and the censored times 0. `option` is the way to give the events' `value`.
pub fn settle_events(
    table: &mut Table,
    column: usize,
    value: Option<&Label>,
    option: &str,
) -> Result<(), Mistake> {
    let mut cells: Vec<f64> = table.distinct(&[column]).concat().into_iter().map(|(cell, _)| cell).collect();
    cells.retain(|&cell| !is_gap(cell));
    let (levels, codes) = labels::levels_of(cells.iter().map(|&cell| table.label(cell)).collect());
    let name = excerpt(&table.names[column]);
    let spellings: Vec<String> = levels.iter().map(Label::to_string).collect();
    let remedy = format!("say which value is an event with {option}: {}", list(&spellings));
    let is_event = |level: &Label| matches!(level, Label::Boolean(true) | Label::Number(1.0));
    let is_plain = |level: &Label| matches!(level, Label::Boolean(_) | Label::Number(0.0 | 1.0));
    let events: Vec<bool> = match value {
        Some(value) => {
            let missing =
                || Mistake::new(format!("no row of `{name}` has `{}`", excerpt(&value.to_string())), &remedy);
            let place = value.position_in(&levels).ok_or_else(missing)?;
            (0..levels.len()).map(|level| level == place).collect()
        }
        None if is_named_for_survivors(&name) => {
            return Err(Mistake::new(format!("the name `{name}` suggests that its 1 is no event"), remedy));
        }
        None => {
            let stray =
                |cell: f64| (!is_gap(cell)).then(|| table.label(cell)).filter(|label| !is_plain(label));
            let message =
                |label: Label| format!("the event is `{}`, not 0 or 1", excerpt(&label.to_string()));
            table.check(column, |cell| Some(Mistake::new(message(stray(cell)?), &remedy)))?;
            levels.iter().map(is_event).collect()
        }
    };
    if !events.contains(&true) {
        return Err(Mistake::new(
            format!("`{name}` has no events"),
            "write 1 or true where a time ends in an event",
        ));
    }
    let meanings: foldhash::HashMap<u64, bool> =
        cells.iter().zip(codes).map(|(cell, code)| (cell.to_bits(), events[code])).collect();
    settle(table, column, |cell| Ok(f64::from(meanings.get(&cell.to_bits()) == Some(&true))))
}
