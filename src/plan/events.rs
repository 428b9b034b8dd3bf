//! Finds the splits of survival data that have no events on one side.

use super::DatasetPlan;
use crate::data::{Note, Task};
use crate::error::Mistake;
use crate::metrics::Metric;
use crate::spec::Experiment;

/// Nothing can be fitted without events, so that is a mistake. Held-out rows without any only lose
/// their `c_index`, and get a note. The folds inside the test splits are left to the fits.
pub(super) fn check(plan: &DatasetPlan, experiment: &Experiment) -> Result<Vec<Note>, Mistake> {
    let (data, mut notes) = (&plan.data, Vec::new());
    if data.task() != Task::Survival {
        return Ok(notes);
    }
    let cv = experiment.cv.scheme.divide(data, &plan.test.training(None), experiment.seed, "cv");
    for (table, splits) in [("test", &plan.test), ("cv", &cv.map_err(|mistake| mistake.at("cv"))?)] {
        let events = |rows: &[u32]| rows.iter().map(|&row| data.stratum(row)).sum::<usize>();
        let (all, remedy) = (events(&splits.training(None)), "use fewer folds, and keep them stratified");
        if let Some(fold) =
            splits.folds().position(|fold| events(splits.held_out(fold)) + events(splits.unused(fold)) == all)
        {
            let message =
                format!("the training rows of fold {fold} of [{table}], counting from 0, have no events");
            return Err(Mistake::new(message, remedy).at(table));
        }
        if splits.pooled && plan.metrics.contains(&Metric::CIndex) {
            let message =
                format!("`c_index` compares held-out rows, so it is undefined under `loo` in [{table}]");
            if plan.metrics[0] == Metric::CIndex {
                return Err(Mistake::new(message, "use `kfold`, or put another metric first").at(table));
            }
            notes.push(Note { message, remedy: "use `kfold`, or leave it out of `metrics`".into() });
            continue;
        }
        let empty = splits.folds().position(|fold| events(splits.held_out(fold)) == 0);
        notes.extend(empty.filter(|_| plan.metrics.contains(&Metric::CIndex)).map(|fold| Note {
            message: format!(
                "fold {fold} of [{table}], counting from 0, holds out no events, so `c_index` is undefined"
            ),
            remedy: remedy.into(),
        }));
    }
    Ok(notes)
}
