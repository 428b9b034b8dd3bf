//! The models of a first spec, each in versions from the most thorough to the quickest.

use super::page::{Page, quoted};
use crate::data::{Dependence, Feature, Spread, Survey, TargetShape};

const WHY_L1: &str = "Sets some coefficients to 0, and so selects features.";
const WHY_L2: &str = "Shrinks all coefficients. [cv] tunes the penalty's weight, `alpha`.";
const WHY_BOOSTING: &str = "Many small trees, each mending the errors of those before. [cv] tunes how many.";
/// Levels with fewer rows are pooled.
const FEWEST_LEVEL_ROWS: usize = 5;
/// Past so many numbers, a spline of each is more than a table can support.
const MOST_SPLINES: usize = 100;
/// The same for the products of each two.
const MOST_PAIRED: usize = 30;
/// Below this share, a class is rare enough for accuracy to mislead.
const UNBALANCED: f64 = 0.3;

/// The versions of one `[[model]]`. An empty one leaves it out.
pub type Versions = Vec<Page>;

/// The loss with a log link that suits the target, and why.
fn log_link_loss(survey: &Survey) -> Option<(&'static str, &'static str)> {
    let key = survey.companion.as_ref().map(|(key, _)| *key);
    match survey.shape {
        _ if key == Some("event") || survey.terms() == 0 => None,
        TargetShape::Counts => {
            Some(("poisson", "The target looks like counts, so this model never predicts a negative one."))
        }
        TargetShape::Amounts => Some((
            "gamma",
            "The target is positive and skewed, so this model counts errors in proportion to it.",
        )),
        TargetShape::AmountsWithZeros => {
            Some(("tweedie", "The target is skewed, with some zeros, so this model's effects multiply."))
        }
        TargetShape::NotNegative if key.is_some() => {
            Some(("poisson", "Its mean grows in proportion to the exposure."))
        }
        TargetShape::NotNegative | TargetShape::Signed => None,
    }
}

/// These keys come before any table.
pub fn write_metrics(page: &mut Page, survey: &Survey) {
    if survey.companion.is_some() {
        return;
    }
    let rarest = survey.classes.iter().map(|(_, rows)| rows * survey.classes.len()).min();
    page.comment("The first of these ranks the models.");
    let metrics: &[&str] = match rarest {
        None => &["rmse", "mae", "r2"],
        Some(rows) if rows as f64 >= 2.0 * UNBALANCED * survey.rows as f64 => {
            &["log_loss", "accuracy", "brier"]
        }
        Some(_) => {
            page.comment("The classes are unbalanced, so plain accuracy would flatter a model that ignores the rare ones.");
            &["log_loss", "auc", "brier"]
        }
    };
    page.list("metrics", metrics.iter());
}

/// A `[[model]]` with some keys whose values are text, and then some `lines` of TOML.
fn model(why: &str, keys: &[(&str, &str)], lines: &[&str]) -> Page {
    let mut page = Page::default();
    page.table("[[model]]");
    page.comment(why);
    keys.iter().for_each(|(key, value)| page.text(key, value));
    lines.iter().filter(|line| !line.is_empty()).for_each(|line| page.line(line));
    page
}

fn optional(mut versions: Versions) -> Versions {
    versions.push(Page::default());
    versions
}

/// How a linear model gets curved effects.
#[derive(Clone, Copy)]
enum Bend {
    Splines,
    Quadratic,
}

struct Drafter<'a> {
    survey: &'a Survey,
    /// The fewest rows that any fit gets.
    fitted_rows: usize,
    /// A line that pools rare levels, if there are any.
    pooling: String,
}

pub fn draft(survey: &Survey, fitted_rows: usize) -> Vec<Versions> {
    let is_rare = |feature: &Feature| matches!(feature.spread, Spread::Levels { rare_rows } if rare_rows < FEWEST_LEVEL_ROWS);
    let pooling = if survey.features.iter().any(is_rare) {
        format!("features.min_level = {FEWEST_LEVEL_ROWS}")
    } else {
        String::new()
    };
    let (drafter, companion) =
        (Drafter { survey, fitted_rows, pooling }, survey.companion.as_ref().map(|(key, _)| *key));
    let guess = match companion {
        Some("event") => "the Kaplan–Meier curve",
        Some(_) => "the mean rate times the exposure",
        None if survey.classes.is_empty() => "the mean",
        None => "the class frequencies",
    };
    let mut models =
        vec![vec![model(&format!("Predicts {guess}: the score to beat."), &[("kind", "baseline")], &[])]];
    if survey.terms() > 0 {
        models.extend(drafter.linear_models());
    }
    if survey.terms() > 0 && survey.sparse_entries.is_none() && companion != Some("event") {
        models.extend(companion.is_none().then(|| drafter.forest()));
        models.extend(drafter.boosting());
    }
    models
}

impl Drafter<'_> {
    fn linear_models(&self) -> Vec<Versions> {
        let Self { survey, fitted_rows, pooling } = self;
        let (terms, log_link, is_dense) =
            (survey.terms(), log_link_loss(survey), survey.sparse_entries.is_none());
        // Only some losses can honour a column of events or of exposures.
        let own: &[(&str, &str)] = match log_link {
            Some((loss, _)) if survey.companion.is_some() => &[("loss", loss)],
            _ if survey.companion.is_some() => &[("kind", "cox")],
            _ if !survey.classes.is_empty() => &[("kind", "logistic")],
            _ => &[],
        };
        let with = |more: &[(&'static str, &'static str)]| [own, more].concat();
        let mut models = Vec::new();
        // Without a penalty, a rare level's coefficient is noise.
        if own.is_empty() && is_dense && pooling.is_empty() && 2 * terms < *fitted_rows {
            models.push(optional(vec![model(
                "Least squares, without a penalty.",
                &[("penalty", "none")],
                &[],
            )]));
        }
        if is_dense {
            models.push(optional(vec![model(WHY_L2, &with(&[("penalty", "ridge")]), &[pooling])]));
        }
        models.push(self.lasso(WHY_L1, &with(&[("penalty", "lasso")]), pooling));
        if let Some((loss, why)) = log_link.filter(|_| own.is_empty()) {
            models.push(vec![model(why, &[("loss", loss), ("penalty", "lasso")], &[pooling])]);
        }
        let is_plain_number = own.is_empty();
        for bend in [Bend::Splines, Bend::Quadratic] {
            let (name, log_name, why) = match bend {
                Bend::Splines => (
                    "spline-lasso",
                    "log-spline-lasso",
                    "Lets each number's effect bend, by a natural spline.",
                ),
                Bend::Quadratic if is_plain_number => (
                    "quadratic-lasso",
                    "log-quadratic-lasso",
                    "Lets each number's effect depend on the others, by their products.",
                ),
                Bend::Quadratic => continue,
            };
            // A target that is a sum of amounts is straighter in them than in their logarithms.
            let Some(features) = self.features(bend, !is_plain_number) else { continue };
            models.push(optional(self.lasso(why, &with(&[("name", name), ("penalty", "lasso")]), &features)));
            if let Some(features) =
                self.features(bend, true).filter(|_| is_plain_number && survey.shape == TargetShape::Amounts)
            {
                let keys = [("name", log_name), ("penalty", "lasso"), ("target_transform", "log")];
                models.push(optional(vec![model(
                    "The same on logarithms, so that effects multiply.",
                    &keys,
                    &[&features],
                )]));
            }
        }
        models
    }

    /// With classes, its weakest penalties take most of its time.
    fn lasso(&self, why: &str, keys: &[(&str, &str)], features: &str) -> Versions {
        let (mut versions, classes) = (vec![model(why, keys, &[features])], self.survey.classes.len());
        for (count, multiple) in [(30, 0.2), (12, 2.0)].into_iter().filter(|_| classes > 0) {
            // The sd of a useless term's slope is about 1 over this root.
            let weakest = multiple / ((self.fitted_rows * classes) as f64).sqrt();
            let mut short = versions[0].clone();
            short.comment("A short grid, since weaker penalties are slow on a table of this size.");
            short.key("alpha", format!("{{ from = 0.5, to = {weakest:.1e}, count = {count} }}"));
            versions.push(short);
        }
        versions
    }

    /// The lines that bend the numbers with enough values, and perhaps first take logarithms of the skewed ones.
    fn features(&self, bend: Bend, takes_logarithms: bool) -> Option<String> {
        let name = |feature: &Feature| match (&self.survey.dependence, feature.spread) {
            // Every test lies beyond the training rows' times, where a curve in time runs wild.
            (Dependence::Time { column, .. }, _) if column.as_ref() == Some(&feature.name) => None,
            _ if !feature.date_parts.is_empty() => Some(format!("{}.time", feature.name)),
            (_, Spread::Continuous | Spread::Skewed { .. }) => Some(feature.name.clone()),
            (_, Spread::Stepped) if matches!(bend, Bend::Quadratic) => Some(feature.name.clone()),
            _ => None,
        };
        let names: Vec<String> = self.survey.features.iter().filter_map(name).collect();
        let (counts, key, value) = match bend {
            Bend::Splines => (
                1..=MOST_SPLINES,
                "features.splines",
                if self.fitted_rows < 12 * names.len() { 3 } else { 5 },
            ),
            Bend::Quadratic => (2..=MOST_PAIRED, "features.degree", 2),
        };
        if !counts.contains(&names.len()) || self.fitted_rows < 6 * names.len() {
            return None;
        }
        let mut page = Page::default();
        page.line(&self.pooling);
        page.key(key, value);
        if names.len() < self.survey.features.len() {
            page.list("features.expand", names.iter());
        }
        for feature in self.survey.features.iter().filter(|_| takes_logarithms) {
            if let Spread::Skewed { has_zeros } = feature.spread {
                page.text(
                    &format!("features.transform.{}", quoted(&feature.name)),
                    if has_zeros { "log1p" } else { "log" },
                );
            }
        }
        Some(page.into_text().trim().into())
    }

    fn forest(&self) -> Versions {
        let leaves = format!("min_samples_leaf = {}", (self.fitted_rows / 4000).max(5));
        let versions: [&[&str]; 3] =
            [&[], &["trees = 100"], &["trees = 100", &leaves, "max_features = \"sqrt\""]];
        let why = "Averages many deep trees, each grown on resampled rows. It finds interactions by itself.";
        versions.map(|lines| model(why, &[("kind", "forest")], lines)).into()
    }

    fn boosting(&self) -> Vec<Versions> {
        // More rows can bear larger trees.
        let leaves = (self.fitted_rows.isqrt() / 4).clamp(10, 40);
        let (one, two) =
            (format!("max_leaves = {leaves}"), format!("max_leaves = [{}, {}]", 2 * leaves / 5, 2 * leaves));
        let (slow, sampling) = ("learning_rate = 0.05", "subsample = 0.7\nmax_features = \"third\"");
        let versions: [&[&str]; 4] = [
            &[slow, &two, sampling],
            &[slow, &one, sampling],
            &[&one, sampling],
            &["learning_rate = 0.25", &one, sampling],
        ];
        let of = |why: &str, keys: &[(&str, &str)]| versions.map(|lines| model(why, keys, lines)).to_vec();
        match log_link_loss(self.survey) {
            Some((loss, _)) if self.survey.companion.is_some() => {
                vec![of(WHY_BOOSTING, &[("kind", "boosting"), ("loss", loss)])]
            }
            Some((loss, _)) => {
                let multiplying =
                    of("The same with effects that multiply.", &[("kind", "boosting"), ("loss", loss)]);
                vec![of(WHY_BOOSTING, &[("kind", "boosting")]), optional(multiplying)]
            }
            None => vec![of(WHY_BOOSTING, &[("kind", "boosting")])],
        }
    }
}
