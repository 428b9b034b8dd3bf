//! `report.html`: one offline page, and its figures as files.

mod answer;
mod tables;
mod text;

use std::path::Path;
use std::{fs, io};

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rayon::prelude::*;

use self::text::{note, prose};
use super::Report;
use super::figures::{Figure, Gallery, sweeps};
use super::notes::{counted, omitted};
use super::standings::Standings;
use crate::engine::Results;
use crate::error::{excerpt, printable};

const MOST_DATASETS: usize = 20;
const MOST_GALLERIES: usize = 4;
/// Over all galleries.
const MOST_TUNED_MODELS: usize = 8;
const MOST_WARNINGS: usize = 50;
const MOST_SPEC_LINES: usize = 1000;

/// `spec` is the text of `spec.toml`.
pub(super) fn write(folder: &Path, results: &Results, report: &Report, spec: &str) -> io::Result<()> {
    let standings = report.standings();
    let count = standings.len().clamp(1, MOST_GALLERIES);
    let gallery = |(index, own)| Gallery::new(results, index, own, MOST_TUNED_MODELS / count);
    let galleries: Vec<Gallery> = standings.par_iter().take(count).enumerate().map(gallery).collect();
    let (sweeps, sweeps_note) = sweeps(results, &standings);
    let (mut files, rankings) = (Files::default(), report.rankings());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (excerpt(report.name())) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { (excerpt(report.name())) }
                @if let Some(description) = report.description() { p.question { (printable(&description)) } }
                div.answer {
                    (answer::overall(&standings, &rankings))
                    @if !report.warnings.is_empty() {
                        p.note { a href="#warnings" { (counted(report.warnings.len(), "warning")) } " below." }
                    }
                }
                @if !rankings.is_empty() || !sweeps.is_empty() {
                    h2 { "Over the datasets" }
                    @for ranking in &rankings { (tables::ranks(ranking)) }
                    (files.show(&sweeps)) (note(&sweeps_note))
                }
                @for (index, own) in standings.iter().enumerate().take(MOST_DATASETS) {
                    (dataset(own, standings.len() > 1, galleries.get(index), &mut files))
                }
                (note(&(omitted(MOST_GALLERIES, standings.len(), "datasets with figures")
                    + &omitted(MOST_DATASETS, standings.len(), "datasets with tables; summary.csv has all"))))
                (warnings(report))
                (provenance(report, spec))
            }
        }
    };
    fs::write(folder.join("report.html"), page.into_string())?;
    files.write(folder)
}

/// The figures on the page, each with its path in the run's folder.
#[derive(Default)]
struct Files<'a>(Vec<(String, &'a str)>);

impl<'a> Files<'a> {
    fn show(&mut self, figures: &'a [Figure]) -> Markup {
        let show = |figure: &'a Figure| {
            let path = format!("figures/{:02}-{}.svg", self.0.len() + 1, figure.kind);
            self.0.push((path.clone(), &figure.svg));
            html! {
                figure.wide[figure.is_wide] {
                    div.scroll { (PreEscaped(&figure.svg)) }
                    figcaption { (figure.caption) " " a href=(path) { "SVG" } }
                }
            }
        };
        html! { div.figures { @for figure in figures.iter().map(show) { (figure) } } }
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir(folder.join("figures"))?;
        self.0.iter().try_for_each(|(path, svg)| fs::write(folder.join(path), svg))
    }
}

fn dataset<'a>(
    standings: &Standings<'_>,
    is_one_of_many: bool,
    gallery: Option<&'a Gallery>,
    files: &mut Files<'a>,
) -> Markup {
    html! {
        h2 { (excerpt(&standings.data.name)) " " small { (standings.data.shape()) } }
        @if is_one_of_many { p { (answer::on_dataset(standings)) } }
        (tables::comparison(standings))
        @if let Some(gallery) = gallery {
            (files.show(&gallery.overview))
            @if !gallery.tuning.is_empty() {
                h3 { "How the final models were tuned" }
                (note(&gallery.omission)) (files.show(&gallery.tuning))
            }
        }
    }
}

fn warnings(report: &Report) -> Markup {
    html! {
        @if !report.warnings.is_empty() {
            h2 #warnings { "Warnings" }
            ul {
                @for warning in report.warnings.iter().take(MOST_WARNINGS) {
                    li {
                        b { (excerpt(&warning.dataset)) @if !warning.model.is_empty() { "/" (excerpt(&warning.models())) } }
                        ": " (prose(&warning.message)) "." br; span.note { "Help: " (prose(&warning.remedy)) "." }
                    }
                }
            }
            (note(&omitted(MOST_WARNINGS, report.warnings.len(), "warnings; report.json has all")))
        }
    }
}

fn provenance(report: &Report, spec: &str) -> Markup {
    html! {
        h2 { "Spec" }
        p { "Hash " code { (report.hash) } ", which covers the spec's meaning and the data." }
        details {
            summary { "The spec, with every default spelt out" }
            pre { @for line in spec.lines().take(MOST_SPEC_LINES) { (printable(line)) "\n" } }
            (note(&omitted(MOST_SPEC_LINES, spec.lines().count(), "lines; spec.toml has all")))
        }
    }
}
