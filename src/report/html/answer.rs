//! What a run found, in a sentence or two.

use maud::{Markup, html};

use crate::error::excerpt;
use crate::report::notes::counted;
use crate::report::standings::{MeanRanks, Standings, Verdict};

const MOST_NAMES: usize = 4;

pub fn overall(standings: &[Standings<'_>], rankings: &[MeanRanks<'_>]) -> Markup {
    html! {
        @for ranking in rankings {
            @let ranks: Vec<[String; 2]> = ranking.cells().collect();
            @let leaders: Vec<&str> = ranks.iter().filter(|[_, rank]| *rank == ranks[0][1]).map(|[name, _]| &name[..]).collect();
            p { (ranking.title()) ": the best is " (ranks[0][1]) ", for " b { (listed(&leaders)) } ". " (ranking.test_description()) }
        }
        @for own in standings.iter().take(MOST_NAMES).filter(|_| rankings.is_empty()) {
            p { @if standings.len() > 1 { (excerpt(&own.data.name)) ": " } (on_dataset(own)) }
        }
    }
}

pub fn on_dataset(standings: &Standings<'_>) -> Markup {
    let named = |verdict: Verdict| {
        let models = standings.order().into_iter().map(|model| &standings.models[model]);
        models.filter(|model| model.verdict == verdict).map(|model| model.name()).collect::<Vec<_>>()
    };
    let (metric, column) = (standings.metric.name(), standings.score_column(standings.metric, true));
    let score = |model: usize| column.as_ref().map(|column| column.cells[model].text());
    let [close, doubtful, worse] = [Verdict::Close, Verdict::Doubtful, Verdict::Worse].map(named);
    html! {
        @match (standings.best, &standings.models[..]) {
            (Some(best), _) => {
                "The best test " (metric) " is " (score(best).unwrap_or_default()) ", from " b { (listed(&named(Verdict::Best))) } ". "
                @if standings.method().is_none() {
                    "These test splits cannot say whether the lead is real."
                } @else if !close.is_empty() {
                    "The test cannot tell it from " (listed(&close)) ". "
                }
                @if !worse.is_empty() { "It beats " (counted(worse.len(), "model")) " significantly. " }
                @if !doubtful.is_empty() {
                    "Its loss is under half that of " (listed(&doubtful)) ", though the test is too weak to confirm it."
                }
            },
            (None, [only]) if standings.stage() == "test" && column.is_some() => {
                b { (excerpt(only.name())) } " has a test " (metric) " of " (score(0).unwrap_or_default()) "."
            },
            _ => { "There is no test score in " (metric) ", so no model is named the best." },
        }
    }
}

/// Such as `a, b and c`.
fn listed(names: &[&str]) -> String {
    let mut shown: Vec<String> = names.iter().take(MOST_NAMES).map(|name| excerpt(name)).collect();
    shown.extend((names.len() > MOST_NAMES).then(|| counted(names.len() - MOST_NAMES, "other")));
    match shown.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}
