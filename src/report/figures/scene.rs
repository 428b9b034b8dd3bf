//! What the figures of one dataset are drawn from.

use crate::engine::Results;
use crate::plan::{DatasetPlan, Plan};
use crate::report::notes::omitted;
use crate::report::standings::Standings;
use crate::report::subject::Subject;

/// One dataset's models, in the spec's order.
pub(super) struct Scene<'a> {
    pub plan: &'a Plan,
    pub index: usize,
    pub dataset: &'a DatasetPlan,
    pub subjects: Vec<Subject<'a>>,
    pub standings: &'a Standings<'a>,
    /// Best first.
    pub order: Vec<usize>,
}

impl<'a> Scene<'a> {
    pub fn new(results: &'a Results, index: usize, standings: &'a Standings<'a>) -> Self {
        let dataset = &results.plan.datasets[index];
        let subjects = dataset.models.iter().zip(&results.models[index]).map(|(model, result)| Subject {
            dataset,
            model,
            result,
        });
        Self {
            plan: &results.plan,
            index,
            dataset,
            subjects: subjects.collect(),
            standings,
            order: standings.order(),
        }
    }

    /// The best few of the models that qualify, in the spec's order, and a caption's note on the rest.
    pub fn leading(&self, most: usize, qualifies: impl Fn(Subject<'a>) -> bool) -> (Vec<usize>, String) {
        let mut models: Vec<usize> =
            self.order.iter().copied().filter(|&model| qualifies(self.subjects[model])).collect();
        let note = omitted(most, models.len(), "models");
        models.truncate(most);
        models.sort();
        (models, note)
    }

    pub fn name(&self, model: usize) -> String {
        self.subjects[model].model.name.clone()
    }

    /// A model's name and its test score, to stand above its panel.
    pub fn heading(&self, model: usize) -> Vec<String> {
        let (standing, metric) = (&self.standings.models[model], self.standings.metric.name());
        let scores = self.standings.column(&format!("test_{metric}"), false);
        let score = scores.map(|scores| format!("test {metric} {}", scores.cells[model].value));
        [self.name(model) + standing.caveat()].into_iter().chain(score).collect()
    }
}
