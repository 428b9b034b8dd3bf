//! Finds the columns that the target was computed from, or that were computed from it.

use foldhash::{HashMap, HashSet};

use crate::data::table::Table;
use crate::linalg::{axpy, dot, norm, weighted_median};

const MOST_ROWS: usize = 1000;
/// Fewer rows than this for each column of a formula prove nothing.
const ROWS_PER_PART: usize = 8;
const MOST_PARTS: usize = 64;
/// No measurement is explained so well: the residuals' sd is under this share of the target's.
const EXACT: f64 = 3e-4;

/// Evenly spread rows that have all `columns`.
fn complete_rows(table: &Table, columns: &[usize]) -> Vec<usize> {
    let spread = (0..table.rows()).step_by(table.rows().div_ceil(MOST_ROWS));
    spread.filter(|&row| columns.iter().all(|&column| table.value(row, column).is_some())).collect()
}

fn values_at(table: &Table, rows: &[usize], column: usize) -> Vec<f64> {
    rows.iter().filter_map(|&row| table.value(row, column)).collect()
}

fn centred(mut values: Vec<f64>) -> Vec<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|value| *value -= mean);
    values
}

fn half_range(values: &[f64]) -> f64 {
    let (low, high) = values
        .iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), &own| (low.min(own), high.max(own)));
    (high - low) / 2.0
}

/// Of the finite values, or 0.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<(f64, f64)> =
        values.filter(|value| value.is_finite()).map(|value| (value, 1.0)).collect();
    weighted_median(&mut values)
}

/// The `rows` but for up to one in fifty whose residuals are far beyond all others'.
fn without_typos(rows: &[usize], residuals: Vec<f64>) -> Vec<usize> {
    let centre = median(residuals.iter().copied());
    let sizes: Vec<f64> = residuals.iter().map(|residual| (residual - centre).abs()).collect();
    let mut sorted = sizes.clone();
    sorted.sort_by(f64::total_cmp);
    let limit = 4.0 * sorted[rows.len() - 1 - rows.len().div_ceil(50).min(rows.len() - 1)];
    rows.iter().zip(sizes).filter(|&(_, size)| size <= limit).map(|(&row, _)| row).collect()
}

/// The least difference of two values, and how many different ones there are.
fn resolution(values: &[f64]) -> (f64, usize) {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.dedup();
    (sorted.array_windows().map(|[a, b]| b - a).fold(f64::INFINITY, f64::min), sorted.len())
}

/// Whether `coarse` is a linear function of `fine`, exactly or but for rounding. Rounding errors
/// fill one step evenly and never leave it, as noise would.
fn is_rounded_from(coarse: &[f64], fine: &[f64]) -> bool {
    let (x, mut residuals) = (centred(fine.to_vec()), centred(coarse.to_vec()));
    let (length, slope) = (norm(&residuals), dot(&x, &residuals) / dot(&x, &x));
    axpy(&mut residuals, -slope, &x);
    let (left, root) = (norm(&residuals), (x.len() as f64).sqrt());
    if !(left.is_finite() && left < 0.5 * length) {
        return false;
    }
    let (step, distinct) = resolution(coarse);
    distinct >= 4
        && (left < EXACT * length
            || (x.len() >= 30
                && half_range(&residuals) < (0.5 + 1.0 / root) * step
                && left / root > 0.24 * step))
}

/// Whether a column is the target plus a constant in nearly all rows, as after a few corrections.
fn is_mostly_equal(x: &[f64], y: &[f64]) -> bool {
    let tolerance = 1e-9 * half_range(y);
    let most_common_share = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        let runs = values.chunk_by(|a, b| b - a <= tolerance).map(<[f64]>::len);
        runs.max().unwrap_or(0) as f64 / y.len() as f64
    };
    let agrees = |sign: f64| most_common_share(x.iter().zip(y).map(|(x, y)| y + sign * x).collect()) >= 0.9;
    y.len() >= 30 && (agrees(1.0) || agrees(-1.0)) && most_common_share(y.to_vec()) < 0.3
}

/// Whether a column's few levels, or just its gaps, give the class of every row.
pub(super) fn decides_class(table: &Table, column: usize, target: usize) -> bool {
    let decides = |key: &dyn Fn(Option<f64>) -> Option<u64>| {
        let mut classes: HashMap<Option<u64>, (u64, usize)> = HashMap::default();
        let rows = (0..table.rows())
            .filter_map(|row| Some((key(table.value(row, column)), table.value(row, target)?.to_bits())));
        for (level, class) in rows {
            let (first, count) = classes.entry(level).or_insert((class, 0));
            *count += 1;
            // Many levels that each have one class are subjects.
            if *first != class || classes.len() >= 10 {
                return false;
            }
        }
        let mut common = classes.values().filter(|(_, count)| *count >= 10).map(|(class, _)| class);
        common.next().is_some_and(|first| common.any(|other| other != first))
    };
    decides(&|cell| cell.map(f64::to_bits)) || decides(&|cell| cell.map(|_| 0))
}

/// Whether each class is one stretch of a column's values, with no room between them. Classes
/// that are merely far apart have such room.
pub(super) fn is_cut_into_classes(table: &Table, column: usize, target: usize) -> bool {
    let mut pairs: Vec<(f64, u64)> = complete_rows(table, &[column, target])
        .into_iter()
        .filter_map(|row| Some((table.value(row, column)?, table.value(row, target)?.to_bits())))
        .collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let runs: Vec<&[(f64, u64)]> = pairs.chunk_by(|a, b| a.1 == b.1).collect();
    let classes: HashSet<u64> = runs.iter().map(|run| run[0].1).collect();
    let values: Vec<f64> = pairs.iter().map(|pair| pair.0).collect();
    let widest = (half_range(&values) / 5.0).max(1.5 * resolution(&values).0);
    let touch = |[below, above]: &[&[(f64, u64)]; 2]| {
        let gap = above[0].0 - below[below.len() - 1].0;
        gap > 0.0 && gap <= widest
    };
    pairs.len() >= 30
        && runs.len() == classes.len()
        && runs.iter().filter(|run| run.len() >= 8).count() >= 2
        && runs.array_windows().all(touch)
}

/// Whether the first of the `columns` is the third over the second, perhaps in other units or rounded.
pub(super) fn is_rate(table: &Table, columns: [usize; 3]) -> bool {
    let rows = complete_rows(table, &columns);
    let [x, exposures, targets] = columns.map(|column| values_at(table, &rows, column));
    let rates: Vec<f64> = targets.iter().zip(exposures).map(|(target, exposure)| target / exposure).collect();
    rows.len() >= ROWS_PER_PART && is_rounded_from(&x, &rates)
}

/// Whether a column is the target in other units or on a log scale, and perhaps rounded.
pub(super) fn is_rounded_copy(table: &Table, column: usize, target: usize) -> bool {
    let rows = complete_rows(table, &[column, target]);
    if rows.len() < ROWS_PER_PART {
        return false;
    }
    let [x, y] = [column, target].map(|column| values_at(table, &rows, column));
    let half = rows.len() / 2;
    let slope = median((0..half).map(|i| (y[i + half] - y[i]) / (x[i + half] - x[i])));
    let sound = without_typos(&rows, x.iter().zip(&y).map(|(x, y)| y - slope * x).collect());
    let [sound_x, sound_y] = [column, target].map(|column| values_at(table, &sound, column));
    let logs =
        |values: &[f64], shift: f64| values.iter().map(|value| (value + shift).ln()).collect::<Vec<_>>();
    let follows = |a: &[f64], b: &[f64]| {
        is_rounded_from(a, b)
            || (b.iter().all(|&own| own >= 0.0)
                && [0.0, 1.0].iter().any(|&shift| is_rounded_from(a, &logs(b, shift))))
    };
    let are_copies = |x: &[f64], y: &[f64]| follows(x, y) || follows(y, x);
    are_copies(&x, &y)
        || (sound.len() < rows.len() && are_copies(&sound_x, &sound_y))
        || is_mostly_equal(&x, &y)
}

/// Some of the numeric `columns` whose sum, or other linear formula, is the target. Empty if none is.
pub(super) fn parts_of_target(table: &Table, columns: &[usize], target: usize) -> Vec<usize> {
    let sampled = complete_rows(table, &[target]);
    let lacking = |column: usize| sampled.iter().filter(|&&row| table.value(row, column).is_none()).count();
    let mut columns: Vec<usize> = columns.to_vec();
    columns.sort_by_cached_key(|&column| lacking(column));
    // Columns join, the fullest first, while a quarter of the rows still have them all.
    let mut rows = sampled.clone();
    columns.retain(|&column| {
        let full: Vec<usize> =
            rows.iter().copied().filter(|&row| table.value(row, column).is_some()).collect();
        (4 * full.len() >= sampled.len()).then(|| rows = full).is_some()
    });
    formula_on(table, &rows, &columns, target, true)
}

fn formula_on(
    table: &Table,
    rows: &[usize],
    columns: &[usize],
    target: usize,
    allows_typos: bool,
) -> Vec<usize> {
    let (y, x) = (values_at(table, rows, target), |k: usize| values_at(table, rows, columns[k]));
    let most =
        MOST_PARTS.min(rows.len() / ROWS_PER_PART).min(1 + 200_000_000 / (1 + rows.len() * columns.len()));
    let Some((chosen, coefs, unexplained)) = forward_selection((0..columns.len()).map(x).collect(), &y, most)
    else {
        return Vec::new();
    };

    let mut residuals = y.clone();
    chosen.iter().zip(&coefs).for_each(|(&k, b)| axpy(&mut residuals, -b, &x(k)));
    let sound = without_typos(rows, residuals);
    if allows_typos && unexplained >= EXACT && sound.len() < rows.len() {
        return formula_on(table, &sound, columns, target, false);
    }

    let spread = norm(&centred(y.clone()));
    let matters =
        |(k, b): &(usize, f64)| b.abs() * norm(&centred(x(*k))) > 10.0 * unexplained.max(1e-9) * spread;
    let mut parts: Vec<(usize, f64)> = chosen.into_iter().zip(coefs).collect();
    if unexplained < EXACT {
        parts.retain(matters);
    } else {
        // A plain sum or mean may still be off by the rounding of each part and of itself.
        let rounded_sum = |count: usize| {
            let is_alike = |(_, b): &&(usize, f64)| (b.abs() * count as f64 - 1.0).abs() < 0.1;
            let (own, mut residuals): (Vec<_>, _) =
                (parts.iter().filter(is_alike).copied().collect(), y.clone());
            own.iter().for_each(|&(k, b)| axpy(&mut residuals, -b.signum() / count as f64, &x(k)));
            let slack = resolution(&y).0 * (own.len() as f64 / count as f64 + 1.0) / 2.0;
            (unexplained < 0.1 && half_range(&residuals) <= 1.001 * slack).then_some(own)
        };
        parts = (1..=parts.len()).find_map(rounded_sum).unwrap_or_default();
    }
    let mut found: Vec<usize> = parts.iter().map(|&(k, _)| columns[k]).filter(|_| parts.len() > 1).collect();
    found.sort_unstable();
    found
}

/// Least squares on up to `most` columns, each time adding the one that helps most. Returns them,
/// their coefficients, and the residuals' length over the target's.
fn forward_selection(columns: Vec<Vec<f64>>, y: &[f64], most: usize) -> Option<(Vec<usize>, Vec<f64>, f64)> {
    let mut left: Vec<Vec<f64>> = columns.into_iter().map(centred).collect();
    let (lengths, mut residuals): (Vec<f64>, _) =
        (left.iter().map(|column| norm(column)).collect(), centred(y.to_vec()));
    let spread = norm(&residuals);
    // For each step, its column and everything's projections on that: Gram–Schmidt.
    let mut steps: Vec<(usize, Vec<f64>, f64)> = Vec::new();
    while steps.len() < most && norm(&residuals) > 1e-9 * spread {
        let gains = left.iter().zip(&lengths).enumerate().filter_map(|(k, (column, length))| {
            let own = norm(column);
            (own > 1e-6 * length).then(|| (k, dot(column, &residuals).abs() / own))
        });
        let Some((best, _)) = gains.max_by(|a, b| a.1.total_cmp(&b.1)) else { break };
        let length = norm(&left[best]);
        let direction: Vec<f64> = left[best].iter().map(|value| value / length).collect();
        let remove = |values: &mut Vec<f64>| {
            let projection = dot(values, &direction);
            axpy(values, -projection, &direction);
            projection
        };
        steps.push((best, left.iter_mut().map(remove).collect(), remove(&mut residuals)));
    }
    let (chosen, mut coefs): (Vec<usize>, _) =
        (steps.iter().map(|step| step.0).collect(), vec![0.0; steps.len()]);
    for (i, (own, projections, target)) in steps.iter().enumerate().rev() {
        let later: f64 = chosen.iter().zip(&coefs).skip(i + 1).map(|(&k, b)| projections[k] * b).sum();
        coefs[i] = (target - later) / projections[*own];
    }
    (!steps.is_empty()).then(|| (chosen, coefs, norm(&residuals) / spread))
}
