//! Information criteria for least-squares fits.

use super::{Entry, Rule};

/// The target on the rows of the kept fit.
#[derive(Clone, Copy, serde::Deserialize, serde::Serialize)]
pub struct Target {
    pub weight: f64,
    pub variance: f64,
}

/// Gives each entry its value of the rule's criterion, if it has one.
pub fn apply_criterion(entries: &mut [Entry], rule: Rule, Target { weight: rows, variance }: Target) {
    let summaries = entries
        .iter()
        .flat_map(|entry| entry.candidate.fit_summary.into_iter().chain(entry.candidate.full_summary));
    let Some((full_mse, full_size)) = summaries.max_by_key(|&(_, size)| size).filter(|_| rule.is_criterion())
    else {
        return;
    };
    let noise = rows * full_mse / (rows - full_size as f64);
    for Entry { candidate, .. } in entries {
        candidate.criterion = candidate.fit_summary.map(|(mse, size)| {
            // A perfect fit's logarithm is set by round-off, so all such fits tie.
            let (size, fit) = (size as f64, rows * mse.max(1e-24 * variance).max(f64::MIN_POSITIVE).ln());
            match rule {
                Rule::Aic => fit + 2.0 * size,
                Rule::Bic => fit + size * rows.ln(),
                Rule::Cp => rows * mse / noise - rows + 2.0 * size,
                _ => 1.0 - mse / variance * (rows - 1.0) / (rows - size),
            }
        });
    }
}
