//! Naive Bayes on categories and two-valued terms: each class's shares of the levels, with Laplace
//! smoothing.

use serde::{Deserialize, Serialize};

use crate::features::{Category, Scratch};
use crate::models::job::TrainingRows;

/// Where a row's level is found.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Category(Category),
    /// A new value counts as the nearer of the two.
    TwoValued {
        term: usize,
        middle: f64,
    },
}

impl Source {
    fn terms(&self) -> std::ops::Range<usize> {
        match self {
            Self::Category(category) => category.terms.clone(),
            &Self::TwoValued { term, .. } => term..term.saturating_add(1),
        }
    }

    /// The level after those with a term is the reference.
    fn level(&self, row: &[f64]) -> Option<usize> {
        match self {
            Self::Category(Category { terms, has_reference }) => row[terms.clone()]
                .iter()
                .position(|&value| value == 1.0)
                .or(has_reference.then_some(terms.len())),
            &Self::TwoValued { term, middle } => Some(usize::from(row[term] <= middle)),
        }
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Counts {
    source: Source,
    /// By level, then class. A level that no training row has is empty, and so says nothing.
    log_shares: Vec<Vec<f64>>,
}

impl Counts {
    /// One for each category, and for each other term that has two values.
    pub fn learn_all(training: &TrainingRows<'_>) -> Vec<Self> {
        let (design, totals) = (training.work.design, training.class_weights());
        let mut sources: Vec<Source> = design.expansion.categories().map(Source::Category).collect();
        let mut is_level = vec![false; design.width()];
        sources.iter().for_each(|source| is_level[source.terms()].fill(true));
        let others = design.two_valued(&training.rows).into_iter().filter(|&(term, _)| !is_level[term]);
        sources
            .extend(others.map(|(term, [low, high])| Source::TwoValued { term, middle: low.midpoint(high) }));

        let mut tables: Vec<_> =
            sources.iter().map(|source| vec![Vec::new(); source.terms().len() + 1]).collect();
        let mut scratch = Scratch::default();
        for &position in training.rows.iter().filter(|_| !sources.is_empty()) {
            let row = design.row(position, &mut scratch);
            for (source, table) in sources.iter().zip(&mut tables) {
                if let Some(level) = source.level(row) {
                    table[level].resize(totals.len(), 0.0);
                    table[level][design.target(position) as usize] += design.weight(position);
                }
            }
        }
        // Weights count as rows, but the added row must not outweigh an average one.
        let added = (totals.iter().sum::<f64>() / training.rows.len() as f64).min(1.0);
        let smoothed = |(source, mut table): (Source, Vec<Vec<f64>>)| {
            let levels = table.iter().filter(|counts| !counts.is_empty()).count() as f64;
            for (count, total) in table.iter_mut().flat_map(|counts| counts.iter_mut().zip(&totals)) {
                *count = ((*count + added) / (total + levels * added)).ln();
            }
            Self { source, log_shares: table }
        };
        sources.into_iter().zip(tables).map(smoothed).collect()
    }

    pub fn terms(&self) -> std::ops::Range<usize> {
        self.source.terms()
    }

    /// By class, the log likelihood of a row's level. Empty if that is unknown.
    pub fn of(&self, row: &[f64]) -> &[f64] {
        self.source.level(row).and_then(|level| self.log_shares.get(level)).map_or(&[], Vec::as_slice)
    }

    /// False if a stored one has been damaged.
    pub fn is_intact(&self, width: usize) -> bool {
        !self.terms().is_empty() && self.terms().end <= width
    }
}
