//! Fits paths on one sample, for both its path jobs and its tuning jobs.

use std::collections::HashMap;

use tracing::Level;

use crate::metrics::Scorer;
use crate::models::{Needs, Point, Request, Shared};
use crate::plan::{PathJob, Sample};
use crate::record::Entry;
use crate::resample::Fold;

pub(super) struct Fitter<'a> {
    pub sample: &'a Sample<'a>,
    scorer: Scorer<'a>,
    folds: Vec<Fold>,
    /// Statistics that a model's `refine` may need again.
    pub kept: HashMap<(usize, Needs), Shared<'a>>,
}

impl<'a> Fitter<'a> {
    pub fn new(sample: &'a Sample<'a>) -> Self {
        let scorer = Scorer::new(
            &sample.dataset.metrics,
            sample.dataset.metric_settings,
            &sample.cv,
            sample.data(),
            Some(&sample.rows),
        );
        let scorer = if sample.id.is_final { scorer } else { scorer.only_to_tune() };
        Self { sample, scorer, folds: sample.cv.folds().collect(), kept: HashMap::new() }
    }

    /// Builds what some jobs with equal terms and needs have in common.
    pub fn share(&self, jobs: &[&PathJob<'_>]) -> Shared<'a> {
        let (sample, job) = (self.sample, jobs[0]);
        let folds = if jobs.iter().any(|job| job.extras.cv_scores) { &self.folds[..] } else { &[] };
        let shape = sample.shape(job.path);
        let shared = Shared::new(shape, &sample.rows, job.path.needs(&shape), folds, jobs.len());
        tracing::debug!(dataset = ?sample.dataset.name, degree = job.path.terms.degree, "shared statistics ready");
        shared
    }

    /// The job's dataset and model. Where several models have its path, it is one of them.
    fn label(&self, job: &PathJob<'_>) -> String {
        let dataset = self.sample.dataset;
        let owner =
            dataset.models.iter().find(|model| model.paths.iter().any(|path| std::ptr::eq(path, job.path)));
        format!("{}/{}", dataset.name, owner.map_or("", |model| &model.name))
    }

    fn request(&self, job: &PathJob<'_>) -> Request<'_> {
        let sample = self.sample;
        Request {
            label: if tracing::enabled!(Level::DEBUG) { self.label(job) } else { String::new() },
            scorer: self.scorer.for_model(job.path.scoring(), job.path.family.estimator(sample.data())),
            average: sample.experiment.cv.average,
            folds: if job.extras.cv_scores { &self.folds } else { &[] },
            kept_fold: sample.kept_fold(),
            wants_fold_scores: job.extras.is_final && sample.keeps_fold_scores(job.path),
            training_variance: job
                .extras
                .training_scores
                .then(|| sample.data().target_variance(sample.fitted_rows().into_iter())),
        }
    }

    /// One candidate's, where its path kept none.
    pub fn fold_scores(&self, job: &PathJob<'_>, point: Point) -> Vec<f64> {
        let request = Request { wants_fold_scores: true, ..self.request(job) };
        self.with_shared(job, |shared| job.path.fit(shared, &request, Some(&[point.value])))
            .into_iter()
            .find(|candidate| candidate.point == point)
            .map_or_default(|candidate| candidate.fold_scores)
    }

    /// The job's candidates, or those at `values`, as entries of path 0.
    pub fn fit(&self, job: &PathJob<'_>, shared: &Shared<'_>, values: Option<&[f64]>) -> Vec<Entry> {
        let candidates = job.path.fit(shared, &self.request(job), values);
        tracing::debug!(
            job = self.label(job),
            degree = job.path.terms.degree,
            candidates = candidates.len(),
            "path fitted"
        );
        candidates.into_iter().map(|candidate| Entry { path: 0, candidate }).collect()
    }

    /// Fits further values of a path whose job is done.
    pub fn fit_more(&self, job: &PathJob<'_>, values: &[f64]) -> Vec<Entry> {
        self.with_shared(job, |shared| self.fit(job, shared, Some(values)))
    }

    /// Lends what the job's group of paths shares, which is made again only if it was not kept.
    fn with_shared<T>(&self, job: &PathJob<'_>, work: impl FnOnce(&Shared<'_>) -> T) -> T {
        match self.kept.get(&self.sample.group_of(job.path)) {
            Some(shared) => work(shared),
            None => work(&self.share(&[job])),
        }
    }
}
