//! Least squares keeps its digits when the terms are ill-conditioned and the residuals are large.
//! All data here is whole numbers whose exact solution is 1 for every coefficient.

use crate::support::*;

/// NIST's Wampler5, for x from 0 to 20.
const WAMPLER5: [i64; 21] = [
    7590001, -20479994, 20480063, -20479636, 25231365, -20476094, 20489331, -20460392, 18417449, -20413570,
    20591111, -20302844, 18651453, -20077766, 21059195, -19666384, 26348481, -18971402, 22480719, -17866340,
    10958421,
];

fn polynomial(x: i64, powers: std::ops::RangeInclusive<u32>) -> i64 {
    powers.map(|power| x.pow(power)).sum()
}

#[track_caller]
fn assert_all_ones(coefs: &[f64], count: usize) {
    assert_all_close(coefs, &vec![1.0; count], 1e-15);
}

#[test]
fn wamplers_fits_are_exact_whatever_the_residuals() {
    // Wampler3 and Wampler4 have the same residuals, 10,000 and 100 times smaller.
    for shrinking in [10_000, 100, 1] {
        let row = |(x, y): (i64, i64)| {
            let fitted = polynomial(x, 0..=5);
            format!("{x},{}\n", fitted + (y - fitted) / shrinking)
        };
        let project =
            Project::with_data(format!("x,y\n{}", (0..).zip(WAMPLER5).map(row).collect::<String>()));
        for keys in ["penalty = 'none'", "penalty = 'l2'\nalpha = 0", "kind = 'subset'\nsize = 5"] {
            for cv in ["scheme = 'none'", "folds = 3"] {
                let spec = format!("{DATA}[[model]]\nname = 'm'\n{keys}\nfeatures.degree = 5\n[cv]\n{cv}");
                assert_all_ones(&project.run(&spec).coefficients("m"), 6);
            }
        }
    }
}

/// The weighted residuals are those of a ninth difference, to which any lower power is orthogonal.
#[test]
fn weights_offsets_and_many_rows_cost_no_digits() {
    const NINTH_DIFFERENCE: [i64; 10] = [1, -9, 36, -84, 126, -126, 84, -36, 9, -1];
    for (degree, first_x, intercept) in [(8, 0, true), (7, 1, false), (3, 2000, true), (1, 1_000_000, true)] {
        let row = |i: usize| {
            let (x, weight) = (first_x + i as i64 % 30, 1 << (i % 3));
            let residual = NINTH_DIFFERENCE[i % 10] * 4_000_000_028 / weight;
            format!("{x},{weight},{}\n", polynomial(x, u32::from(!intercept)..=degree) + residual)
        };
        let project = Project::with_data(format!("x,w,y\n{}", (0..4500).map(row).collect::<String>()));
        let spec = format!(
            "{DATA}weights = 'w'\n[[model]]\npenalty = 'none'\nintercept = {intercept}\nfeatures.degree = {degree}"
        );
        let [one, three] = ["1", "3"].map(|threads| {
            project.run_with(&spec, &["--no-cache", "--threads", threads]).coefficients("ols")
        });
        assert_all_ones(&one[usize::from(!intercept)..], degree as usize + usize::from(intercept));
        assert_eq!(one, three);
    }
}
