//! The page's tables.

use maud::{Markup, html};

use super::text::note;
use crate::error::excerpt;
use crate::report::columns::Column;
use crate::report::notes::omitted;
use crate::report::standings::{MeanRanks, Standings, Verdict};

const MOST_ROWS: usize = 40;

/// Best first, and with the scores that judge first, so that a phone shows them without scrolling.
pub fn comparison(standings: &Standings<'_>) -> Markup {
    let (order, mut columns) = (standings.order(), standings.main_columns());
    let order = &order[..order.len().min(MOST_ROWS)];
    columns.reverse();
    let after_first = columns.len().min(1);
    columns.splice(after_first..after_first, standings.other_columns(true));
    let (truth, has_settings) =
        (standings.truth_columns(), standings.models.iter().any(|model| !model.settings.is_empty()));
    html! {
        (table(standings, order, &columns, has_settings))
        @if !truth.is_empty() { (table(standings, order, &truth, false)) }
        (note(&(standings.notes().join(" ") + &omitted(MOST_ROWS, standings.models.len(), "models; summary.csv has all"))))
    }
}

fn table(standings: &Standings<'_>, order: &[usize], columns: &[Column], has_settings: bool) -> Markup {
    html! {
        div.scroll { table {
            thead { tr {
                th.text { "model" }
                @for column in columns { th { (column.key.replace('_', " ")) } }
                @if has_settings { th.text { "final settings" } }
            } }
            tbody {
                @for &index in order {
                    @let model = &standings.models[index];
                    tr.best[model.verdict == Verdict::Best] {
                        td.text { (excerpt(model.name())) " " (model.verdict.mark()) small { (model.caveat()) } }
                        @for cell in columns.iter().map(|column| &column.cells[index]) {
                            td { (cell.value) @if !cell.se.is_empty() { small { " ± " (cell.se) } } }
                        }
                        @if has_settings { td.text.settings { small { (model.settings.join(", ")) } } }
                    }
                }
            }
        } }
    }
}

pub fn ranks(ranking: &MeanRanks<'_>) -> Markup {
    html! {
        div.scroll { table {
            thead { tr { th.text { "model" } th { "mean rank" } } }
            tbody { @for [name, rank] in ranking.cells().take(MOST_ROWS) { tr { td.text { (excerpt(&name)) } td { (rank) } } } }
        } }
        (note(&format!("{}; 1 is best.{}", ranking.title(), omitted(MOST_ROWS, ranking.rows.len(), "models; ranks.csv has all"))))
    }
}
