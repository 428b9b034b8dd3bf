//! Elementary functions without branches or tables, so that loops over them vectorise. They give
//! the same bits on every CPU.

/// Adding this rounds to a whole number, which lands in the low bits.
pub const SHIFTER: f64 = 6_755_399_441_055_744.0;

/// `eˣ` for `x ≤ 0`, to about two units in the last place. Results below 1e-300 become 0.
#[inline(always)]
pub fn exp_of_negative(x: f64) -> f64 {
    const LN_2: [f64; 2] = [6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10];
    const INVERSE_FACTORIALS: [f64; 14] = {
        let (mut terms, mut k) = ([1.0; 14], 1);
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let shifted = x.mul_add(std::f64::consts::LOG2_E, SHIFTER);
    let rest = (shifted - SHIFTER).mul_add(-LN_2[1], (shifted - SHIFTER).mul_add(-LN_2[0], x));
    let power = f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52);
    if x < -690.0 { 0.0 } else { power * polynomial(&INVERSE_FACTORIALS, rest) }
}

/// `eˣ` for any `x`. It stops growing at about 1e300.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    exp_of_negative(if x > 690.0 { 690.0 } else { x })
}

/// The natural logarithm of a positive, finite `x`. That of 0 is about −709.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    // Counting from √½ leaves a fraction near 0 for an `x` near 1, which keeps the digits of a small result.
    const START: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - START);
    let exponent = f64::from_bits(SHIFTER.to_bits() | bits >> 52) - (SHIFTER + 1023.0);
    exponent * std::f64::consts::LN_2 + ln_1p_of_fraction(f64::from_bits((bits & FRACTION) + START) - 1.0)
}

/// `ln(1 + x)` for `x` from 0 to 1, as twice the inverse hyperbolic tangent of `x/(2 + x)`.
#[inline(always)]
pub fn ln_1p_of_fraction(x: f64) -> f64 {
    const SERIES: [f64; 16] = {
        let (mut terms, mut k) = ([0.0; 16], 0);
        while k < terms.len() {
            terms[k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    let ratio = x / (2.0 + x);
    ratio * polynomial(&SERIES, ratio * ratio)
}

/// `ln(1 + x)` for a finite `x` that is not far below 0.
#[inline(always)]
pub fn ln_1p(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    let bits = (1.0 + x).to_bits();
    let exponent = f64::from((bits >> 52) as i32 - 1023);
    let fraction = f64::from_bits(bits & FRACTION | 1f64.to_bits()) - 1.0;
    let (exponent, fraction) = if x < 1.0 { (0.0, x) } else { (exponent, fraction) };
    exponent * std::f64::consts::LN_2 + ln_1p_of_fraction(fraction)
}

/// The even and the odd terms apart, which halves the chain of dependent steps.
#[inline(always)]
fn polynomial<const N: usize>(coefs: &[f64; N], x: f64) -> f64 {
    let (square, mut even, mut odd) = (x * x, coefs[N - 2], coefs[N - 1]);
    for k in (0..N / 2 - 1).rev() {
        (even, odd) = (even.mul_add(square, coefs[2 * k]), odd.mul_add(square, coefs[2 * k + 1]));
    }
    odd.mul_add(x, even)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_match_the_standard_library() {
        for x in (0..70_000).map(|i| -0.009_85 * f64::from(i)) {
            let power = x.exp();
            assert!((exp_of_negative(x) / power - 1.0).abs() < 6e-16, "{x}");
            assert!((ln_1p_of_fraction(power) / power.ln_1p() - 1.0).abs() < 8e-16, "{x}");
            assert!((ln_1p(-x + 1e-9) / (1e-9 - x).ln_1p() - 1.0).abs() < 8e-16, "{x}");
            assert!((exp(-x) * power - 1.0).abs() < 1e-15, "{x}");
            for value in [power, 1.0 / power, 1.0 + 1e-9 * x] {
                assert!((ln(value) - value.ln()).abs() <= 8e-16 * value.ln().abs(), "{value}");
            }
        }
        assert_eq!(exp_of_negative(f64::NEG_INFINITY), 0.0);
        assert!(exp_of_negative(f64::NAN).is_nan());
    }
}
