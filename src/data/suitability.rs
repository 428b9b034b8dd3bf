//! Whether what a column holds suits what it is for.

use super::block::word_index;
use super::roles::Role;
use super::table::Table;
use super::typing::{Content, Profile, ensure_numbers, resembles_date};
use super::{Label, Task};
use crate::error::{Mistake, excerpt};

/// `task` is the one that the spec gives.
pub fn check(
    task: Option<Task>,
    table: &Table,
    column: usize,
    profile: &Profile,
    role: Role,
) -> Result<(), Mistake> {
    let is_boolean = |cell: f64| word_index(cell).is_none() || matches!(table.label(cell), Label::Boolean(_));
    match (role, profile.content) {
        (_, Content::Numbers) => Ok(()),
        (Role::Feature | Role::Category, Content::Empty) => {
            profile.check(table, column, "list the column in `drop`")
        }
        (Role::Target, Content::Empty) => profile.check(table, column, "name another `target`"),
        (Role::Feature, _) => profile.check(
            table,
            column,
            "list the column in `drop`, or in `categorical` to use each value as a category",
        ),
        (Role::Target, Content::Text) if task == Some(Task::Regression) => {
            match table.column(column).all(is_boolean) {
                true => Ok(()),
                false => ensure_numbers(table, column, "set `task = \"classification\"`"),
            }
        }
        (Role::Target, _) if task != Some(Task::Classification) => {
            profile.check(table, column, "set `task = \"classification\"` if each value is a class")
        }
        (Role::Weight, _) => ensure_numbers(table, column, "name another column in `weights`"),
        (Role::Label { is_order: true, .. }, Content::SpoiltNumbers) => {
            ensure_numbers(table, column, "name another column in `order`")
        }
        (Role::Label { is_order: true, .. }, Content::Dates) => table.check(column, |cell| {
            let text = word_index(cell).and(table.word(cell)).filter(|text| !sorts_by_time(text))?;
            Some(Mistake::new(
                format!("`{}` would not sort in the order of time", excerpt(text)),
                "write dates as 2024-03-01 or 2024-03-01 09:30, or sort the file and remove `order`",
            ))
        }),
        _ => Ok(()),
    }
}

/// Whether a date has its largest unit first, and leading zeros.
fn sorts_by_time(text: &str) -> bool {
    let mut lengths = text.split(|c: char| !c.is_ascii_digit()).map(str::len);
    let starts_with_hour = text.as_bytes().get(2) == Some(&b':');
    resembles_date(text)
        && !text.ends_with(['M', 'm'])
        && lengths.next() == Some(if starts_with_hour { 2 } else { 4 })
        && lengths.take(if starts_with_hour { 1 } else { 4 }).all(|length| length == 2)
}
