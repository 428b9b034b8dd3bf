//! What the plot of a coefficient path needs, so that the path's fits can be dropped.

use std::collections::HashMap;

use super::Entry;
use crate::models::Effect;

const LEADING_TERMS: usize = 24;

/// Keeps, in each of one path's entries, the effects of the terms that are largest along it.
pub fn trace_effects(entries: &mut [Entry]) {
    let mut totals: HashMap<Option<usize>, Vec<f64>> = HashMap::new();
    for (class, fit) in entries
        .iter()
        .filter_map(|entry| entry.candidate.fit.as_ref())
        .flat_map(|fit| fit.model().coefficients())
    {
        let totals = totals.entry(class).or_default();
        totals.resize(totals.len().max(fit.terms.last().map_or(0, |last| last + 1)), 0.0);
        fit.terms
            .iter()
            .zip(fit.coefs.iter().zip(&fit.sds))
            .for_each(|(&term, (b, sd))| totals[term] += (b * sd).abs());
    }
    let mut leading: Vec<_> = totals
        .iter()
        .flat_map(|(&class, totals)| {
            totals
                .iter()
                .enumerate()
                .filter(|(_, total)| **total > 0.0)
                .map(move |(term, &total)| (total, class, term))
        })
        .collect();
    leading.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    leading.truncate(LEADING_TERMS);
    for Entry { candidate, .. } in entries {
        let parts = candidate.fit.as_ref().map_or_default(|fit| fit.model().coefficients());
        let effect = |&(_, class, term): &(f64, Option<usize>, usize)| {
            let (_, fit) = parts.iter().find(|(own, _)| *own == class)?;
            fit.terms.binary_search(&term).ok().map(|at| Effect {
                class,
                term,
                size: (fit.coefs[at] * fit.sds[at]) as f32,
            })
        };
        candidate.effects = leading.iter().filter_map(effect).collect();
    }
}
