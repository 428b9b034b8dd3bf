//! A spec's text, with any `--set` overrides, and messages that point into it.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use toml::de::{DeTable, DeValue};

use super::wording::reworded;
use super::{model, overrides, raw};
use crate::error::{Error, Mistake, Result, Step, printable};

const LARGEST_SPEC: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    text: String,
    /// Each `--set` argument, and the key it replaced.
    overrides: Vec<(String, Vec<Step>)>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read =
            std::fs::File::open(path).and_then(|file| file.take(LARGEST_SPEC + 1).read_to_end(&mut bytes));
        if read.map_err(|cause| Error::unreadable(path, cause))? as u64 > LARGEST_SPEC {
            return Err(Error::unreadable(
                path,
                "a spec is at most 1 MiB\nhelp: pass a TOML spec, which names its data in `path`",
            ));
        }
        let (text, _, invalid) = encoding_rs::UTF_8.decode(&bytes);
        let source = Self::new(path, &text);
        match text.find(char::REPLACEMENT_CHARACTER).filter(|_| invalid) {
            Some(at) => {
                Err(source
                    .render(Some(at..at), Mistake::new("the spec is not valid UTF-8", "save it as UTF-8")))
            }
            None => Ok(source),
        }
    }

    /// `path` names the experiment and anchors its data paths.
    pub fn new(path: &Path, text: &str) -> Self {
        Self { path: path.to_owned(), text: text.to_owned(), overrides: Vec::new() }
    }

    pub(super) fn parse(&mut self, settings: &[String]) -> Result<raw::Spec> {
        let syntax = |error: toml::de::Error| {
            let remedy = "mend the TOML here; text goes in straight quotes, as in name = \"lasso\"";
            self.render(error.span(), Mistake::new(error.message(), remedy))
        };
        let mut table: toml::Table = self.text.parse().map_err(syntax)?;
        for setting in settings {
            let spec = self.typed(&table)?;
            let place = overrides::apply(&mut table, &spec, setting)
                .map_err(|mistake| in_override(setting, mistake))?;
            self.overrides.push((setting.clone(), place));
        }
        self.typed(&table)
    }

    fn typed(&self, table: &toml::Table) -> Result<raw::Spec> {
        let spec: raw::Spec = serde_path_to_error::deserialize(table.clone())
            .map_err(|error| self.explain(reworded(&error)))?;
        for (entry, given) in spec.model.iter().flatten().enumerate() {
            model::read_keys(given).map_err(|mistake| self.explain(mistake.in_entry("model", entry)))?;
        }
        Ok(spec)
    }

    /// Whether the key at `place` is written in the spec or set on the command line.
    pub fn has(&self, place: &[Step]) -> bool {
        self.overrides.iter().any(|(_, set)| place.starts_with(set))
            || self.locate(place).is_some_and(|(depth, _)| depth == place.len())
    }

    /// The span of the longest written prefix of `place`, and that prefix's length.
    fn locate(&self, place: &[Step]) -> Option<(usize, Range<usize>)> {
        let root = DeValue::Table(DeTable::parse(&self.text).ok()?.into_inner());
        let (mut value, mut found) = (&root, None);
        for (depth, step) in place.iter().enumerate() {
            let next = match step {
                Step::Key(key) => value
                    .as_table()
                    .and_then(|table| table.get_key_value(key.as_str()))
                    .map(|(key, next)| (key.span().start, next)),
                Step::Index(index) => value.get(*index).map(|next| (next.span().start, next)),
            };
            let Some((start, next)) = next else { break };
            let line_end = self.text[start..].find(['\r', '\n']).map_or(self.text.len(), |at| start + at);
            found = Some((depth + 1, start..next.span().end.clamp(start, line_end)));
            value = next.get_ref();
        }
        found
    }

    pub fn explain(&self, mistake: Mistake) -> Error {
        let is_behind = |set: &[Step]| {
            mistake.place.starts_with(set) || (set.starts_with(&mistake.place) && !self.has(&mistake.place))
        };
        match self.overrides.iter().rfind(|(_, set)| is_behind(set)) {
            Some((setting, _)) => in_override(setting, mistake),
            None => self.render(self.locate(&mistake.place).map(|(_, span)| span), mistake),
        }
    }

    fn render(&self, span: Option<Range<usize>>, mistake: Mistake) -> Error {
        let path = printable(&self.path.display().to_string());
        let Some(span) = span.filter(|span| self.text.get(span.clone()).is_some()) else {
            return Mistake { message: format!("{path}: {}", mistake.message), ..mistake }.into();
        };
        let snippet = Snippet::source(&self.text).path(&path).annotation(AnnotationKind::Primary.span(span));
        let report = [Level::ERROR
            .no_name()
            .primary_title(&mistake.message)
            .element(snippet)
            .element(Level::HELP.message(&mistake.remedy))];
        mistake.worded(Renderer::plain().render(&report))
    }
}

fn in_override(setting: &str, mistake: Mistake) -> Error {
    Mistake { message: format!("in `--set {}`: {}", printable(setting), mistake.message), ..mistake }.into()
}
