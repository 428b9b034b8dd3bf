//! Whether what a column holds suits what it is for.

use super::roles::Role;
use super::typing::{Content, Profile, ensure_numbers};
use crate::data::formats::block::word_index;
use crate::data::table::Table;
use crate::data::{Label, Task};
use crate::error::Mistake;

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
        (Role::Target, _) if task == Some(Task::Survival) => {
            ensure_numbers(table, column, "name the column of times in `target`, and the status in `event`")
        }
        (Role::Offset(kind), _) => {
            ensure_numbers(table, column, &format!("name another column in `{}`", kind.key()))
        }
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
        _ => Ok(()),
    }
}
