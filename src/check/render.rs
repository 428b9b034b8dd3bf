//! A comparison as text, Markdown or JUnit XML.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::{Comparison, Move};
use crate::report::{Style, TextTable};

/// The outcome of checking one spec.
#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Verdict {
    /// Everything is within tolerance.
    Ok(Comparison),
    /// Something is not.
    Drift(Comparison),
    /// There is nothing to compare with.
    NoBaseline {
        /// Where it was looked for, and what to do.
        message: String,
    },
    /// The spec could not be run.
    Error {
        /// Why not.
        message: String,
    },
}

impl Verdict {
    fn headline(&self) -> &'static str {
        match self {
            Self::Ok(_) => "ok",
            Self::Drift(_) => "drift",
            Self::NoBaseline { .. } => "no baseline",
            Self::Error { .. } => "error",
        }
    }

    /// A section about the experiment called `name`.
    pub fn render(&self, name: &str, style: Style) -> String {
        let body = match self {
            Self::Ok(comparison) => comparison.render(style),
            Self::Drift(comparison) => format!(
                "{}\nIf this is intended, run `runexp accept` on the spec and commit the baseline.\n",
                comparison.render(style)
            ),
            // Indented, it is a code block in Markdown.
            Self::NoBaseline { message } | Self::Error { message } => {
                message.lines().map(|line| format!("    {}\n", Style::Text.escape(line))).collect()
            }
        };
        let gap = if style == Style::Markdown && !body.is_empty() { "\n" } else { "" };
        format!("{}{gap}{body}", style.heading(&format!("{name}: {}", self.headline())))
    }
}

impl Comparison {
    /// The causes, the rows that came or went, and the largest moves. Empty if nothing differs.
    pub fn render(&self, style: Style) -> String {
        let hash =
            (self.old_hash != self.new_hash).then(|| format!("hash {} → {}", self.old_hash, self.new_hash));
        let label = if self.has_drift() { "cause" } else { "changed without effect" };
        let unstable = (!self.unstable.is_empty()).then(|| {
            format!("unstable, so scores and coefficients are not compared: {}", self.unstable.join(", "))
        });
        let notes = self
            .causes
            .iter()
            .map(|cause| format!("{label}: {cause}"))
            .chain(hash)
            .chain(first_of(&self.rows))
            .chain(unstable);
        let bullet = if style == Style::Markdown { "- " } else { "  " };
        let notes: String = notes.map(|note| format!("{bullet}{}\n", style.escape(&note))).collect();
        if self.moves.is_empty() {
            return notes;
        }
        // Each table gets a share, so that a long grid cannot crowd out the headline numbers.
        let largest = |(table, count): (&'static str, usize)| {
            self.moves.iter().filter(move |moved| moved.table == table).take(count)
        };
        let shown: Vec<&Move> =
            [("summary", 12), ("tests", 3), ("coefficients", 4), ("predictions", 3), ("grid", 3)]
                .into_iter()
                .flat_map(largest)
                .collect();
        let table = table_of(&shown, style);
        let more = match self.moves.len() - shown.len() {
            0 => String::new(),
            more => format!("\nand {more} smaller moves; --json lists them all\n"),
        };
        format!("{notes}\n{table}{more}")
    }
}

/// In a terminal, each row's name gets a line of its own, so that the numbers fit.
fn table_of(moves: &[&Move], style: Style) -> String {
    let skipped = if style == Style::Text { 2 } else { 0 };
    let cells = |moved: &&Move| {
        let change = moved.change.map_or_default(|change| format!("{change:.1e}"));
        [
            moved.table.into(),
            moved.row.clone(),
            moved.column.clone(),
            moved.old.rounded(9),
            moved.new.rounded(9),
            change,
        ][skipped..]
            .to_vec()
    };
    let header = ["table", "row", "column", "old", "new", "change"].map(String::from)[skipped..].to_vec();
    let table = TextTable { header, rows: moves.iter().map(cells).collect(), first_number: 3 - skipped }
        .render(style);
    if style == Style::Markdown {
        return table;
    }
    let lines: Vec<String> = table.lines().map(|line| format!("    {line}\n")).collect();
    let (head, mut sections) = (lines.len() - moves.len(), Vec::<(String, String)>::new());
    for (moved, line) in moves.iter().zip(&lines[head..]) {
        let title = format!("  {}: {}\n", moved.table, style.escape(&moved.row));
        match sections.iter_mut().find(|(known, _)| *known == title) {
            Some((_, body)) => body.push_str(line),
            None => sections.push((title, line.clone())),
        }
    }
    lines[..head].concat() + &sections.into_iter().map(|(title, body)| title + &body).collect::<String>()
}

fn first_of(lines: &[String]) -> impl Iterator<Item = String> {
    const SHOWN: usize = 20;
    lines
        .iter()
        .take(SHOWN)
        .cloned()
        .chain((lines.len() > SHOWN).then(|| format!("and {} more changes to the rows", lines.len() - SHOWN)))
}

/// A JUnit XML report with one test case per experiment, given each one's name and verdict.
pub fn junit(verdicts: &[(String, Verdict)]) -> String {
    let case = |(name, verdict): &(String, Verdict)| {
        let mut status = match verdict {
            Verdict::Ok(_) => TestCaseStatus::success(),
            Verdict::Drift(_) | Verdict::NoBaseline { .. } => {
                TestCaseStatus::non_success(NonSuccessKind::Failure)
            }
            Verdict::Error { .. } => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        status.set_message(verdict.headline()).set_description(verdict.render(name, Style::Text));
        let mut case = TestCase::new(Style::Text.escape(name), status);
        case.set_classname("runexp");
        case
    };
    let mut suite = TestSuite::new("runexp check");
    suite.add_test_cases(verdicts.iter().map(case));
    let mut report = quick_junit::Report::new("runexp");
    report.add_test_suite(suite);
    report.to_string().expect("writing to a string cannot fail")
}
