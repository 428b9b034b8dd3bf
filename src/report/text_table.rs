//! Rows of text, laid out for a terminal or as Markdown.

use comfy_table::{CellAlignment, LineStyle, presets};

use crate::error::printable;

/// How to lay out text for people.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// Aligned columns, for a terminal.
    Text,
    /// GitHub's Markdown.
    Markdown,
}

impl Style {
    /// Makes a user's text mean nothing but itself.
    pub fn escape(self, text: &str) -> String {
        let text = printable(text);
        if self == Self::Text {
            return text;
        }
        let mut escaped = String::with_capacity(text.len());
        let mut previous = ' ';
        for (at, character) in text.char_indices() {
            // An underscore inside a word is no markup, and is too common to clutter.
            let inside_word = character == '_'
                && previous.is_alphanumeric()
                && text[at + 1..].starts_with(char::is_alphanumeric);
            if "\\`*_[]<>|&~$#!@".contains(character) && !inside_word {
                escaped.push('\\');
            }
            escaped.push(character);
            previous = character;
        }
        escaped
    }

    pub(crate) fn heading(self, text: &str) -> String {
        let marker = if self == Self::Markdown { "### " } else { "" };
        format!("{marker}{}\n", self.escape(text))
    }
}

/// A header and rows of text.
pub struct TextTable {
    /// The columns' titles.
    pub header: Vec<String>,
    /// The cells, row by row.
    pub rows: Vec<Vec<String>>,
    /// Columns from this one on hold numbers, and are aligned to the right.
    pub first_number: usize,
}

impl TextTable {
    /// Escapes every cell. The result ends with a line end.
    pub fn render(&self, style: Style) -> String {
        let escaped = |row: &[String]| row.iter().map(|cell| style.escape(cell)).collect::<Vec<_>>();
        if style == Style::Markdown {
            let rule = (0..self.header.len())
                .map(|j| String::from(if j < self.first_number { "---" } else { "--:" }))
                .collect();
            let lines =
                [escaped(&self.header), rule].into_iter().chain(self.rows.iter().map(|row| escaped(row)));
            return lines.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
        }
        let mut table = comfy_table::Table::new();
        table
            .load_style(presets::NOTHING.header_separator(LineStyle::none().fill('─')))
            .set_header(escaped(&self.header))
            .add_rows(self.rows.iter().map(|row| escaped(row)));
        for (j, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if j == 0 { 0 } else { 2 }, 0));
            column.set_cell_alignment(if j < self.first_number {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
        }
        table.trim_fmt() + "\n"
    }
}
