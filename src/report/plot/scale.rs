//! Maps numbers to an axis, and chooses its ticks.

use crate::value::Value;

#[derive(Clone, Copy)]
pub struct Scale {
    /// On a log scale, the logarithms of the ends.
    low: f64,
    high: f64,
    is_log: bool,
    /// Whether ticks fall on whole numbers only.
    is_whole: bool,
}

/// The values that a scale can hold, in rising order.
fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().filter(|value| value.abs() < 1e300).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

fn power_of_ten(exponent: f64) -> f64 {
    libm::exp10(exponent)
}

impl Scale {
    pub fn exact(low: f64, high: f64, is_log: bool) -> Self {
        let [low, high] = [low, high].map(|end| if is_log { libm::log10(end) } else { end });
        let size = low.abs().max(high.abs());
        let margin = match high - low {
            span if span > 1e-9 * size && span > 1e-290 => 0.0,
            _ if size > 1e-280 => 0.05 * size,
            _ => 1.0,
        };
        Self { low: low - margin, high: high + margin, is_log, is_whole: false }
    }

    fn padded(low: f64, high: f64, is_log: bool) -> Self {
        let scale = Self::exact(low, high, is_log);
        let margin = 0.04 * (scale.high - scale.low);
        Self { low: scale.low - margin, high: scale.high + margin, ..scale }
    }

    /// Holds every finite value.
    pub fn linear(values: impl IntoIterator<Item = f64>) -> Self {
        let values = sorted(values);
        Self::padded(*values.first().unwrap_or(&0.0), *values.last().unwrap_or(&1.0), false)
    }

    /// For a grid's values: logarithmic if that spaces them more evenly.
    pub fn of_grid(values: impl IntoIterator<Item = f64>) -> Self {
        let mut values = sorted(values);
        values.dedup();
        match values[values.partition_point(|&value| value <= 0.0)..] {
            ref positive @ [low, .., high]
                if high >= 8.0 * low && positive[(positive.len() - 1) / 2] < low + 0.3 * (high - low) =>
            {
                Self::padded(low, high, true)
            }
            _ => Self { is_whole: values.iter().all(|value| value.fract() == 0.0), ..Self::linear(values) },
        }
    }

    /// For scores. It leaves out wildly bad ones, which would flatten the rest.
    pub fn of_scores(values: impl IntoIterator<Item = f64>, is_higher_better: bool) -> Self {
        let values = sorted(values);
        let &[low, .., high] = &values[..] else { return Self::linear(values) };
        let median = values[(values.len() - usize::from(!is_higher_better)) / 2];
        if is_higher_better {
            return Self::padded(low.max(median.min(0.5) - 1.0), high, false);
        }
        let ceiling = (30.0 * median).min(1e4 * low).max(3.0 * values[values.len() / 4]);
        let high = if ceiling > 0.0 && low > 0.0 { high.min(ceiling) } else { high };
        Self::padded(low, high, low > 0.0 && high > 8.0 * low)
    }

    /// 0 at the low end and 1 at the high one.
    pub(super) fn share(self, value: f64) -> f64 {
        let value = if self.is_log && !value.is_nan() { libm::log10(value.max(0.0)) } else { value };
        (value - self.low) / (self.high - self.low)
    }

    /// The value halfway between two, as this scale shows them.
    pub fn middle(self, a: f64, b: f64) -> f64 {
        if self.is_log { a.sqrt() * b.sqrt() } else { (a + b) / 2.0 }
    }

    pub fn ends(self) -> [f64; 2] {
        [self.low, self.high].map(|end| if self.is_log { power_of_ten(end) } else { end })
    }

    /// Round values with their labels: about `most` of them, or fewer.
    pub(super) fn ticks(self, most: f64) -> Vec<(f64, String)> {
        let ([low, high], decades) = (self.ends(), self.high - self.low);
        if !self.is_log || decades < 1.0 {
            return linear_ticks(low, high, most, self.is_whole);
        }
        let (stride, mantissas) =
            ((decades / most).ceil(), if decades < 2.5 { &[1.0, 2.0, 5.0][..] } else { &[1.0] });
        let exponents =
            ((self.low / stride).floor() as i32..=(self.high / stride) as i32).map(|i| f64::from(i) * stride);
        let label = |mantissa: f64, exponent: f64| match mantissa * power_of_ten(exponent) {
            value if self.low > -4.0 && self.high < 5.0 => (value, Value::from(value).rounded(1)),
            value => (value, format!("{mantissa}e{exponent}")),
        };
        exponents
            .flat_map(|exponent| mantissas.iter().map(move |&mantissa| label(mantissa, exponent)))
            .filter(|(value, _)| (low..=high).contains(value))
            .collect()
    }
}

fn linear_ticks(low: f64, high: f64, most: f64, is_whole: bool) -> Vec<(f64, String)> {
    let rough = ((high - low) / most).max(if is_whole { 1.0 } else { 0.0 });
    let unit = power_of_ten(libm::log10(rough).floor());
    let step = unit * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * unit >= rough).unwrap_or(10.0);
    let decimals = (-libm::log10(step) - 1e-9).ceil().max(0.0) as usize;
    let label = |value: f64| match low.abs().max(high.abs()) {
        size if (1e-4..1e6).contains(&size) => format!("{value:.decimals$}"),
        _ if value == 0.0 => "0".into(),
        _ => format!("{:e}", format!("{value:.11e}").parse().unwrap_or(value)),
    };
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    multiples.take(20).map(|multiple| multiple as f64 * step).map(|value| (value, label(value))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale) -> String {
        scale.ticks(6.0).into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_at_any_size() {
        assert_eq!(labels(Scale::linear([-0.2, 0.8])), "-0.2 0.0 0.2 0.4 0.6 0.8");
        assert_eq!(labels(Scale::linear([0.0, 3e-9])), "0 1e-9 2e-9 3e-9");
        assert_eq!(labels(Scale::linear([0.0, f64::NAN, f64::INFINITY])), "-1.0 -0.5 0.0 0.5 1.0");
        assert_eq!(labels(Scale::of_grid([1.0, 2.0, 3.0])), "1 2 3");
        assert_eq!(labels(Scale::of_grid([0.0, 0.01, 0.1, 1.0, 10.0])), "0.01 0.1 1 10");
        assert_eq!(labels(Scale::of_grid([1e-8, 1e-4, 1.0])), "1e-8 1e-6 1e-4 1e-2 1e0");
    }

    #[test]
    fn a_wild_score_is_left_off_the_scale() {
        assert!(Scale::of_scores([1.0, 2.0, 3.0, 1e12], false).ends()[1] < 100.0);
        assert!(Scale::of_scores([0.9, 0.8, 0.7, -1e12], true).ends()[0] > -1.0);
    }
}
