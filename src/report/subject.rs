//! One model on one dataset, as the tables and figures read it.

use crate::keys::Params;
use crate::models::Model;
use crate::plan::DatasetPlan;
use crate::record::{Entry, ModelResult};
use crate::value::Value;

#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub dataset: &'a DatasetPlan,
    pub model: &'a Model,
    pub result: &'a ModelResult,
}

impl Subject<'_> {
    pub fn params(&self, entry: &Entry) -> Params {
        self.model.paths[entry.path].params(entry.candidate.point)
    }

    pub fn is_chosen(&self, Entry { path, candidate }: &Entry) -> bool {
        let choice = self.result.last.choice.as_ref();
        choice.is_some_and(|choice| choice.path == *path && choice.candidate.point == candidate.point)
    }

    pub fn term_names(&self, path: usize) -> Vec<String> {
        self.dataset.expansion(&self.model.paths[path]).names(&self.dataset.data.columns)
    }

    pub fn class(&self, class: Option<usize>) -> Value {
        let classes = self.dataset.data.classes();
        classes
            .zip(class)
            .map_or(Value::Empty, |(classes, class)| Value::Text(classes.levels[class].to_string()))
    }

    /// Each term, and how many test splits' fits use it. Empty unless the model selects terms.
    pub fn selections(&self) -> impl Iterator<Item = (String, usize)> {
        let Self { dataset, model, result } = self;
        let widest = (0..model.paths.len()).max_by_key(|&path| dataset.expansion(&model.paths[path]).width());
        let names = widest
            .filter(|_| model.selects_terms() && !result.tests.is_empty())
            .map(|path| self.term_names(path));
        names.into_iter().flatten().zip(result.selections.iter().copied().chain(std::iter::repeat(0)))
    }
}
