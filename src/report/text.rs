//! The comparison for a terminal, or as Markdown.

use super::columns::Column;
use super::standings::{MeanRanks, Standing, Standings};
use super::{Report, Style, TextTable};
use crate::error::excerpt;

/// The width that a terminal's tables aim for.
const WIDTH: usize = 80;
/// Long names make a table wider, since a table for each column would be harder to read.
const LEAST_ROOM: usize = 50;
/// Settings wrap, but to no less than this.
const NARROWEST_SETTINGS: usize = 16;
const GAP: usize = 2;

impl Report {
    /// The tables of each dataset, with the notes needed to read them, then the mean ranks.
    pub fn render(&self, style: Style) -> String {
        let title =
            self.description().map_or(self.name().to_owned(), |text| format!("{}: {text}", self.name()));
        let mut sections: Vec<String> =
            self.standings().iter().map(|standings| dataset(standings, style)).collect();
        sections.extend(self.rankings().iter().map(|ranking| ranks(ranking, style)));
        format!("{}\n{}", style.heading(&title), sections.join("\n"))
    }
}

fn line_width(style: Style) -> usize {
    if style == Style::Text { WIDTH } else { usize::MAX }
}

fn section(title: &str, tables: &[TextTable], notes: &[String], style: Style) -> String {
    let gap = if style == Style::Markdown { "\n" } else { "" };
    let note = |note: &String| wrapped(style.escape(note).split(' '), line_width(style)).join("\n") + "\n";
    let mut blocks: Vec<String> = tables.iter().map(|table| table.render(style)).collect();
    blocks.extend((!notes.is_empty()).then(|| notes.iter().map(note).collect::<Vec<_>>().join(gap)));
    format!("{}\n{gap}{}", style.escape(title), blocks.join("\n"))
}

fn ranks(ranking: &MeanRanks<'_>, style: Style) -> String {
    let header = vec!["model".into(), "mean_rank".into()];
    let table = TextTable { header, rows: ranking.cells().map(Vec::from).collect(), first_number: 1 };
    section(&ranking.title(), &[table], &[ranking.test_description()], style)
}

fn dataset(standings: &Standings<'_>, style: Style) -> String {
    let name = |model: &Standing<'_>| {
        format!("{} {}", excerpt(model.name()), model.verdict.mark()).trim_end().to_owned() + model.caveat()
    };
    let names: Vec<String> = standings.models.iter().map(name).collect();
    let room = line_width(style)
        .saturating_sub(widest(names.iter().map(String::as_str).chain(["model"])))
        .max(LEAST_ROOM);
    let settings_width = narrowest_settings(standings);

    let (mut main, mut others) = (standings.main_columns(), standings.other_columns(false));
    if width(&main) + width(&others) + settings_width <= room {
        main.append(&mut others);
    } else {
        others = standings.other_columns(true);
    }
    // The settings join the first table that has room for them, or else get one of their own.
    let mut groups = [runs_within(&main, room), runs_within(&others, room)].concat();
    let has_room = |columns: &&[Column]| settings_width == 0 || width(columns) + settings_width <= room;
    let home = groups.iter().position(has_room).unwrap_or(groups.len());
    groups.resize(groups.len().max(home + 1), &[]);
    let settings_room = room.saturating_sub(width(groups[home])).max(settings_width).saturating_sub(GAP);
    let lines = |model: &Standing<'_>| wrapped(model.settings.iter().map(String::as_str), settings_room);
    let settings: Vec<Vec<String>> =
        standings.models.iter().filter(|_| settings_width > 0).map(lines).collect();

    let truth = standings.truth_columns();
    groups.extend(runs_within(&truth, room));
    let tables: Vec<TextTable> = groups
        .iter()
        .enumerate()
        .map(|(index, columns)| table(&names, if index == home { &settings } else { &[] }, columns))
        .collect();
    section(
        &format!("{} ({})", standings.data.name, standings.data.shape()),
        &tables,
        &standings.notes(),
        style,
    )
}

/// The least room that the column of settings takes; 0 if there is none.
fn narrowest_settings(standings: &Standings<'_>) -> usize {
    let models = standings.models.iter();
    match widest(
        models.flat_map(|model| wrapped(model.settings.iter().map(String::as_str), NARROWEST_SETTINGS)),
    ) {
        0 => 0,
        longest => GAP + longest.max("settings".len()),
    }
}

/// Divides columns into runs that fit. Where not even one does, dividing would not help.
fn runs_within(mut columns: &[Column], room: usize) -> Vec<&[Column]> {
    let mut runs = Vec::new();
    while !columns.is_empty() {
        let count = (1..=columns.len()).rfind(|&count| width(&columns[..count]) <= room);
        let (run, rest) = columns.split_at(count.unwrap_or(columns.len()));
        runs.push(run);
        columns = rest;
    }
    runs
}

/// `settings` has each model's lines, or is empty.
fn table(names: &[String], settings: &[Vec<String>], columns: &[Column]) -> TextTable {
    let first_number = if settings.is_empty() { 1 } else { 2 };
    let keys = ["model", "settings"]
        .into_iter()
        .take(first_number)
        .chain(columns.iter().map(|column| column.key.as_str()));
    let mut table = TextTable { header: keys.map(String::from).collect(), rows: Vec::new(), first_number };
    for (model, name) in names.iter().enumerate() {
        let mut lines = settings.get(model).into_iter().flatten().cloned();
        let numbers = columns.iter().map(|column| column.cells[model].text());
        table.rows.push([name.clone()].into_iter().chain(lines.next()).chain(numbers).collect());
        table.rows.extend(lines.map(|line| vec![String::new(), line]));
    }
    table
}

fn widest(texts: impl Iterator<Item = impl AsRef<str>>) -> usize {
    texts.map(|text| text.as_ref().chars().count()).max().unwrap_or(0)
}

fn width(columns: &[Column]) -> usize {
    columns
        .iter()
        .map(|column| GAP + widest(column.cells.iter().map(|cell| cell.text())).max(column.key.len()))
        .sum()
}

/// At least one line.
fn wrapped<'a>(words: impl Iterator<Item = &'a str>, room: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for word in words {
        if !line.is_empty() && line.chars().count() + word.chars().count() >= room {
            lines.push(std::mem::take(&mut line));
        }
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    lines.push(line);
    lines
}
