//! Makes a first spec as thorough as is quick, by what the planner says its models would cost.

use super::models::{self, Versions};
use super::page::Page;
use super::splits::Splitting;
use crate::data::{Dataset, Survey};
use crate::error::Result;
use crate::features::Expansion;
use crate::models::Shape;
use crate::spec::Experiment;

/// About how many of the planner's operations two cores do in a second.
const OPERATIONS_PER_SECOND: f64 = 1.5e10;
/// Repeats of the test, folds to tune on or else one holdout, and the seconds that such a run may take.
const LADDER: [(usize, Option<usize>, f64); 6] = [
    (5, Some(5), 3.0),
    (3, Some(5), 3.0),
    (2, Some(5), 3.0),
    (1, Some(5), 8.0),
    (1, Some(3), 12.0),
    (1, None, 15.0),
];
/// On fewer rows, one holdout is too noisy to tune on.
const FEWEST_HOLDOUT_ROWS: usize = 5000;

/// The splits, and one version of each model.
pub fn choose(survey: &Survey) -> Result<(Splitting, Vec<Page>)> {
    let suits =
        |(_, folds, _): &(usize, Option<usize>, f64)| folds.is_some() || survey.rows >= FEWEST_HOLDOUT_ROWS;
    let (data, mut rungs) = (survey.stand_in(), LADDER.into_iter().filter(suits).peekable());
    loop {
        let (repeats, folds, limit) = rungs.next().expect("the last rung is always taken");
        let splitting = Splitting::new(survey, repeats, folds);
        let drafts = models::draft(survey, splitting.fitted_rows);
        let costed = |versions: &Versions, version: usize| {
            seconds(&versions[version], &data, &splitting).map(|own| (version, own))
        };
        let mut chosen: Vec<(usize, f64)> =
            drafts.iter().map(|versions| costed(versions, 0)).collect::<Result<_>>()?;
        // The others need not make up for a model that is slow even at its quickest.
        let total = |chosen: &[(usize, f64)]| -> f64 {
            let counted = |(&(version, seconds), versions): (&(usize, f64), &Versions)| {
                if version > 0 && version + 1 == versions.len() { seconds.min(limit / 3.0) } else { seconds }
            };
            chosen.iter().zip(&drafts).map(counted).sum()
        };
        let is_slow = |chosen: &[(usize, f64)]| total(chosen) > limit;
        if is_slow(&chosen) && rungs.peek().is_some() {
            continue;
        }
        while is_slow(&chosen)
            && let Some(slowest) = (0..drafts.len())
                .filter(|&k| chosen[k].0 + 1 < drafts[k].len() && 20.0 * chosen[k].1 > total(&chosen))
                .max_by(|&a, &b| chosen[a].1.total_cmp(&chosen[b].1))
        {
            chosen[slowest] = costed(&drafts[slowest], chosen[slowest].0 + 1)?;
        }
        let pages =
            drafts.into_iter().zip(chosen).map(|(mut versions, (version, _))| versions.swap_remove(version));
        return Ok((splitting, pages.collect()));
    }
}

/// For one `[[model]]`, over all test splits and the final fit.
fn seconds(model: &Page, data: &Dataset, splitting: &Splitting) -> Result<f64> {
    if model.is_empty() {
        return Ok(0.0);
    }
    let cv = splitting.cv_folds.map_or("scheme = \"holdout\"".into(), |folds| format!("folds = {folds}"));
    let experiment =
        Experiment::for_arrays(&format!("cv = {{ {cv}, stratify = false }}\n{}", model.clone().into_text()))?;
    let rows: Vec<u32> = (0..splitting.tuned_rows.max(6) as u32).collect();
    let (splits, mut total) = (experiment.cv.scheme.divide(data, &rows, 0, "cv")?, 0.0);
    for (model, path) in
        experiment.models.iter().flat_map(|model| model.paths.iter().map(move |path| (model, path)))
    {
        let expansion = Expansion::new(&path.terms, &data.columns)?;
        // Without a choice to make, a test split needs only one fit.
        let share = if model.candidates() > 1 { 1.0 } else { 1.0 / (splits.count() + 1) as f64 };
        total += path.cost(&Shape { data, expansion: &expansion, splits: &splits })
            * (1.25 + share * splitting.test_splits() as f64);
    }
    Ok(total / OPERATIONS_PER_SECOND)
}
