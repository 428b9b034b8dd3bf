//! Checks the columns that go with the target, and turns their cells into the numbers that a fit takes.

use super::roles::Role;
use crate::data::Label;
use crate::data::formats::block::is_gap;
use crate::data::table::Table;
use crate::error::{Mistake, excerpt};

/// What a cell means in a column of this `role`.
fn read(table: &Table, cell: f64, role: Role) -> Result<f64, Mistake> {
    match (role, table.label(cell)) {
        (Role::Offset(kind), _) => kind.read(cell),
        (Role::Event, Label::Boolean(has_event)) => Ok(f64::from(has_event)),
        (Role::Event, Label::Number(0.0 | 1.0)) => Ok(cell.abs()),
        (Role::Event, other) => Err(Mistake::new(
            format!("the event is `{}`", excerpt(&other.to_string())),
            "write 1 or true for an event, and 0 or false for a censored time",
        )),
        _ if cell < 0.0 => {
            Err(Mistake::new(format!("the time is negative, {cell}"), "correct it, or remove the row"))
        }
        _ => Ok(cell),
    }
}

/// For the offset, the event or a survival time. Gaps stay as they are.
pub fn settle(table: &mut Table, column: usize, role: Role) -> Result<(), Mistake> {
    for row in 0..table.rows() {
        let place = row * table.width() + column;
        if !is_gap(table.values[place]) {
            table.values[place] =
                read(table, table.values[place], role).map_err(|mistake| table.at(row, column, mistake))?;
        }
    }
    if role == Role::Event && !table.column(column).any(|cell| cell == 1.0) {
        let message = format!("`{}` has no events", excerpt(&table.names[column]));
        return Err(Mistake::new(message, "write 1 or true where a time ends in an event"));
    }
    Ok(())
}
