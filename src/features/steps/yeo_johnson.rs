//! The power transform of Yeo and Johnson (2000), and the power that makes a column likeliest to be normal.

/// Past this, a power would overflow...
const LARGEST_EXPONENT: f64 = 100.0;
/// ...and below this it would round a column to a constant.
const SMALLEST_EXPONENT: f64 = -12.0;
const LARGEST_POWER: f64 = 50.0;

pub fn apply(x: f64, power: f64) -> f64 {
    of_logarithm(libm::log1p(x.abs()).copysign(x), power)[0]
}

/// The transform and its derivative by the power, given ln(1 + |x|) with the sign of x.
fn of_logarithm(signed: f64, power: f64) -> [f64; 2] {
    let exponent = if signed < 0.0 { (power - 2.0) * signed } else { power * signed };
    let ratio = if exponent == 0.0 { 1.0 } else { libm::expm1(exponent) / exponent };
    let slope = if exponent.abs() < 1e-5 { 0.5 + exponent / 3.0 } else { ratio - (ratio - 1.0) / exponent };
    [signed * ratio, signed * signed * slope]
}

/// 1 for a column that does not vary. Gaps take no part.
pub fn likeliest_power(values: &[f64], weights: &[f64]) -> f64 {
    let known = values.iter().zip(weights).filter(|(x, _)| !x.is_nan());
    let rows: Vec<[f64; 2]> = known.map(|(&x, &weight)| [libm::log1p(x.abs()).copysign(x), weight]).collect();
    if rows.iter().all(|[signed, _]| *signed == rows[0][0]) {
        return 1.0;
    }
    let total: f64 = rows.iter().map(|[_, weight]| weight).sum();
    let mean_of =
        |term: &dyn Fn(usize) -> f64| (0..rows.len()).map(|i| rows[i][1] * term(i)).sum::<f64>() / total;
    let mean = mean_of(&|i| rows[i][0]);
    // The derivative of the log-likelihood per row, which falls as the power rises.
    let slope = |power: f64| {
        let found: Vec<[f64; 2]> = rows.iter().map(|&[signed, _]| of_logarithm(signed, power)).collect();
        let [centre, drift] = [0, 1].map(|k| mean_of(&|i| found[i][k]));
        mean - mean_of(&|i| (found[i][0] - centre) * (found[i][1] - drift))
            / mean_of(&|i| (found[i][0] - centre).powi(2))
    };
    let [mut low, mut high] = [-LARGEST_POWER, LARGEST_POWER];
    for &[signed, _] in rows.iter().filter(|[signed, _]| *signed != 0.0) {
        if signed > 0.0 {
            high = high.min(LARGEST_EXPONENT / signed)
        } else {
            low = low.max(2.0 + LARGEST_EXPONENT / signed)
        }
    }
    if mean > 0.0 {
        low = low.max(SMALLEST_EXPONENT / mean)
    } else {
        high = high.min(2.0 + SMALLEST_EXPONENT / -mean.abs())
    }
    if low < high { root_of_falling(slope, low, high) } else { 1.0 }
}

/// By the Illinois method (Dowell and Jarratt 1971). It is an end if the function has no root between them.
fn root_of_falling(function: impl Fn(f64) -> f64, low: f64, high: f64) -> f64 {
    let [mut kept, mut latest] = [low, high].map(|x| (x, function(x)));
    if kept.1 <= 0.0 || latest.1 >= 0.0 {
        return if kept.1 <= 0.0 { low } else { high };
    }
    for _ in 0..100 {
        let x = latest.0 - latest.1 * (latest.0 - kept.0) / (latest.1 - kept.1);
        if x.is_nan() || (x - latest.0).abs() < 1e-12 {
            break;
        }
        let found = (x, function(x));
        kept = if found.1 * latest.1 < 0.0 { latest } else { (kept.0, kept.1 / 2.0) };
        latest = found;
    }
    latest.0
}
