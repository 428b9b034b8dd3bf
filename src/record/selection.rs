//! Picks one candidate by its cross-validated score.

use serde::{Deserialize, Serialize};

use crate::models::{Candidate, Path};

/// Losses this close, relatively, differ by round-off alone.
const TIE: f64 = 1e-10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    #[default]
    Best,
    /// The simplest candidate within one standard error of the best.
    OneSe,
    Aic,
    Bic,
    Cp,
    AdjustedR2,
}

impl Rule {
    /// Whether it judges the fit on all rows, and not held-out ones.
    pub fn is_criterion(self) -> bool {
        !matches!(self, Self::Best | Self::OneSe)
    }
}

/// A candidate, and the index of its path.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Entry {
    pub path: usize,
    pub candidate: Candidate,
}

/// The converged entries that could be chosen, simplest first, with their losses.
pub struct Ranking<'a> {
    entries: &'a [Entry],
    ranked: Vec<(usize, f64)>,
    rule: Rule,
}

impl<'a> Ranking<'a> {
    /// Simplest means the least flexible terms, then strongest regularisation, fewest terms and grid order.
    pub fn new(entries: &'a [Entry], paths: &[Path], rule: Rule) -> Self {
        Self::with_slack(entries, paths, rule, |_| 0.0)
    }

    /// For losses that could each move by `slack(loss)`.
    pub fn with_slack(entries: &'a [Entry], paths: &[Path], rule: Rule, slack: impl Fn(f64) -> f64) -> Self {
        let complexity = |Entry { path, candidate }: &Entry| {
            (
                paths[*path].terms.flexibility(),
                paths[*path].strengths(candidate.point).map(|strength| -strength),
                candidate.nonzero,
            )
        };
        let loss = |candidate: &Candidate| match candidate.criterion {
            Some(value) if value.is_nan() => f64::INFINITY,
            Some(value) if rule == Rule::AdjustedR2 => 1.0 - value,
            Some(value) => value,
            // An undefined loss is the worst.
            None => candidate.tuning_loss.value.min(f64::INFINITY),
        };
        let converged = entries.iter().enumerate().filter(|(_, entry)| entry.candidate.converged);
        let mut ranking = Self {
            entries,
            ranked: converged.map(|(index, entry)| (index, loss(&entry.candidate))).collect(),
            rule,
        };
        // Sorting all entries would take longer than a small fit, and only those near the best matter.
        if rule != Rule::OneSe {
            let ceiling = ranking.threshold();
            ranking.ranked.retain(|&(_, loss)| loss <= ceiling + slack(ceiling));
        }
        let mut keyed: Vec<_> =
            ranking.ranked.iter().map(|&(index, loss)| (complexity(&entries[index]), index, loss)).collect();
        keyed.sort_by(|a, b| a.partial_cmp(b).expect("settings are finite"));
        Self { ranked: keyed.into_iter().map(|(_, index, loss)| (index, loss)).collect(), ..ranking }
    }

    fn simplest_within(&self, loss: f64) -> Option<usize> {
        self.ranked.iter().find(|(_, other)| *other <= loss).map(|&(index, _)| index)
    }

    /// The highest loss that the rule accepts.
    fn threshold(&self) -> f64 {
        let lowest = self.ranked.iter().map(|&(_, loss)| loss).fold(f64::INFINITY, f64::min);
        let tied = lowest + TIE * lowest.abs();
        let se = self.simplest_within(tied).map(|best| self.entries[best].candidate.tuning_loss.se);
        tied + se.filter(|se| self.rule == Rule::OneSe && se.is_finite()).unwrap_or(0.0)
    }

    pub fn choose(&self) -> Option<usize> {
        self.simplest_within(self.threshold())
    }

    /// Whether the rule would choose `index` if each loss could move by `slack(loss)`.
    pub fn could_choose(&self, index: usize, slack: impl Fn(f64) -> f64) -> bool {
        let threshold = self.threshold();
        let Some(at) = self.ranked.iter().position(|&(other, _)| other == index) else { return false };
        let slack = slack(threshold);
        self.ranked[at].1 <= threshold + slack
            && self.ranked[..at].iter().all(|&(_, loss)| loss >= threshold - slack)
    }

    /// The entries that the rule might still choose once other paths' entries are added.
    pub fn contenders(&self) -> Vec<usize> {
        let ceiling = if self.rule == Rule::Best { self.threshold() } else { f64::INFINITY };
        let mut lowest: Option<f64> = None;
        let sets_record = |&&(_, loss): &&(usize, f64)| {
            let is_record = lowest.is_none_or(|lowest| loss < lowest);
            lowest = if is_record { Some(loss) } else { lowest };
            is_record && loss <= ceiling
        };
        self.ranked.iter().filter(sets_record).map(|&(index, _)| index).collect()
    }
}

/// Positions that divide the gaps on both sides of `best` in five.
pub fn finer_values(entries: &[Entry], best: usize) -> Vec<f64> {
    let centre = entries[best].candidate.point.value;
    let on_path = || {
        entries
            .iter()
            .filter(|entry| entry.path == entries[best].path)
            .map(|entry| entry.candidate.point.value)
    };
    let above = on_path().filter(|&position| position > centre).reduce(f64::min);
    let below = on_path().filter(|&position| position < centre).reduce(f64::max);
    let gaps = [above.map(|above| (above, centre)), below.map(|below| (centre, below))];
    let inside = |(high, low): (f64, f64)| {
        let at = move |share: f64| {
            if low > 0.0 { high * libm::pow(low / high, share) } else { high * (1.0 - share) }
        };
        [0.2, 0.4, 0.6, 0.8].map(at).into_iter().filter(move |_| high - low > 1e-12 * high)
    };
    gaps.into_iter().flatten().flat_map(inside).collect()
}
