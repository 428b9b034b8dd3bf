//! The comparison for a terminal, or as Markdown.

use super::columns::Column;
use super::standings::{MeanRanks, Standing, Standings};
use super::{Report, Style, TextTable};
use crate::error::excerpt;

/// The width that a terminal's tables aim for.
const WIDTH: usize = 100;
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

fn section(title: &str, tables: &[TextTable], notes: &[String], style: Style) -> String {
    let gap = if style == Style::Markdown { "\n" } else { "" };
    let room = if style == Style::Text { WIDTH } else { usize::MAX };
    let note = |note: &String| wrapped(style.escape(note).split(' '), room).join("\n") + "\n";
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
    let room = if style == Style::Text { WIDTH } else { usize::MAX };
    let room = room.saturating_sub(widest(names.iter().map(String::as_str).chain(["model"])));
    let has_settings = standings.models.iter().any(|model| !model.settings.is_empty());

    let (mut first, mut later) = (standings.main_columns(), standings.other_columns(false));
    let needed = width(&first) + width(&later) + if has_settings { GAP + NARROWEST_SETTINGS } else { 0 };
    if needed <= room {
        first.append(&mut later);
    } else {
        later = standings.other_columns(true);
    }
    let settings_room = room.saturating_sub(width(&first) + GAP).max(NARROWEST_SETTINGS);
    let settings = |model: &Standing<'_>| wrapped(model.settings.iter().map(String::as_str), settings_room);
    let settings: Vec<Vec<String>> = standings.models.iter().filter(|_| has_settings).map(settings).collect();

    let mut tables = vec![table(&names, &settings, &first)];
    for columns in [later, standings.truth_columns()] {
        let mut rest = &columns[..];
        while !rest.is_empty() {
            let fitting =
                (1..=rest.len()).rfind(|&count| width(&rest[..count]) <= room).unwrap_or(rest.len());
            tables.push(table(&names, &[], &rest[..fitting]));
            rest = &rest[fitting..];
        }
    }
    section(
        &format!("{} ({})", standings.data.name, standings.data.shape()),
        &tables,
        &standings.notes(),
        style,
    )
}

/// `settings` has each model's lines, or is empty.
fn table(names: &[String], settings: &[Vec<String>], columns: &[Column]) -> TextTable {
    let first_number = if settings.is_empty() { 1 } else { 2 };
    let keys = ["model", "settings"]
        .into_iter()
        .take(first_number)
        .chain(columns.iter().map(|column| column.key.as_str()));
    let mut grid = TextTable { header: keys.map(String::from).collect(), rows: Vec::new(), first_number };
    for (model, name) in names.iter().enumerate() {
        let mut lines = settings.get(model).into_iter().flatten().cloned();
        let numbers = columns.iter().map(|column| column.cells[model].text());
        grid.rows.push([name.clone()].into_iter().chain(lines.next()).chain(numbers).collect());
        grid.rows.extend(lines.map(|line| vec![String::new(), line]));
    }
    grid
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
