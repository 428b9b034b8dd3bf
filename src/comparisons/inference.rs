//! Student's t test, and Holm's adjustment.

use statrs::function::beta::checked_beta_reg;

use crate::metrics::Score;

/// The significance level, and one less the intervals' coverage.
pub const LEVEL: f64 = 0.05;

pub struct Student {
    freedom: f64,
    /// An interval's half-width, in standard errors.
    critical: f64,
}

/// Two-sided.
fn tail(freedom: f64, t: f64) -> f64 {
    checked_beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t * t)).unwrap_or(f64::NAN)
}

impl Student {
    pub fn new(freedom: f64) -> Self {
        // Bisection ends for any degrees of freedom, whole or not.
        let (mut low, mut high) = (1.0, 1e30_f64);
        for _ in 0..60 {
            let middle = (low * high).sqrt();
            if tail(freedom, middle) > LEVEL { low = middle } else { high = middle }
        }
        Self { freedom, critical: high }
    }

    /// The interval, and the p-value against a difference of zero.
    pub fn test(&self, Score { value, se }: Score) -> ([f64; 2], f64) {
        if !(value.is_finite() && se.is_finite() && self.freedom > 0.0) {
            return ([f64::NAN; 2], f64::NAN);
        }
        let p_value = if value == 0.0 { 1.0 } else { tail(self.freedom, value / se) };
        ([value - self.critical * se, value + self.critical * se], p_value)
    }
}

/// An undefined p-value stays so, and does not count as a test.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).filter(|&i| !p_values[i].is_nan()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let (mut adjusted, mut highest) = (p_values.to_vec(), 0.0_f64);
    for (rank, &i) in order.iter().enumerate() {
        highest = highest.max((order.len() - rank) as f64 * p_values[i]);
        adjusted[i] = highest.min(1.0);
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_t_distribution_matches_scipy_at_any_degrees_of_freedom() {
        let reference: serde_json::Value =
            serde_json::from_str(include_str!("../../tests/reference/comparisons.json")).unwrap();
        let cases: Vec<[f64; 4]> = serde_json::from_value(reference["student"].clone()).unwrap();
        assert!(!cases.is_empty());
        for [freedom, t, critical, p_value] in cases {
            let ([_, high], found) = Student::new(freedom).test(Score { value: t, se: 1.0 });
            assert!(((high - t) / critical - 1.0).abs() < 1e-7, "{freedom}: {} for {critical}", high - t);
            assert!((found / p_value - 1.0).abs() < 1e-7, "{freedom}, {t}: {found} for {p_value}");
        }
    }

    #[test]
    fn a_difference_without_variance_takes_its_limit() {
        let test = |value| Student::new(4.0).test(Score { value, se: 0.0 });
        assert_eq!((test(0.0), test(-2.0)), (([0.0; 2], 1.0), ([-2.0; 2], 0.0)));
    }
}
