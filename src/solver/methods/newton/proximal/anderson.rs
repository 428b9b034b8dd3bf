//! Anderson's (1965) acceleration of the sweeps, as Bertrand and Massias (2021) use it.

use std::collections::VecDeque;

use super::model::Point;
use crate::linalg::{Cholesky, Matrix, dot, vectorised};

const MEMORY: usize = 8;

/// The latest sweeps: where each ended, and how far it moved.
#[derive(Default)]
pub(super) struct Anderson(VecDeque<(Point, Vec<f64>)>);

impl Anderson {
    /// Notes a sweep from `before` to `point`. Returns the mix of the latest ends whose moves cancel best.
    pub fn extrapolate(&mut self, before: &[f64], point: &Point) -> Option<Point> {
        let sweeps = &mut self.0;
        sweeps.truncate(MEMORY - 1);
        sweeps.push_front((
            point.clone(),
            point.coefs.iter().zip(before).map(|(now, then)| now - then).collect(),
        ));
        let count = Some(sweeps.len()).filter(|&count| count > 1)?;
        let products =
            Matrix::from_fn(count, count, |i, j| if i < j { 0.0 } else { dot(&sweeps[i].1, &sweeps[j].1) });
        let (mut factor, mut shares) = (Cholesky::default(), vec![1.0; count]);
        factor.factor_shifted(&products, |j| 1e-12 * products[(j, j)]).then_some(())?;
        factor.solve(&mut shares);
        let (total, mut mix) = (shares.iter().sum::<f64>(), point.clone());
        // By differences, so that a coefficient that stands at zero or at a limit stays exactly there.
        let add = |mix: &mut [f64], share: f64, earlier: &[f64], latest: &[f64]| {
            vectorised!(for ((mix, earlier), latest) in mix.iter_mut().zip(earlier).zip(latest) {
                *mix += share * (earlier - latest);
            })
        };
        for ((earlier, _), share) in sweeps.iter().zip(shares).skip(1) {
            add(&mut mix.coefs, share / total, &earlier.coefs, &point.coefs);
            add(&mut mix.partial_slopes, share / total, &earlier.partial_slopes, &point.partial_slopes);
            let (entries, share) =
                (mix.image.iter_mut().zip(&earlier.image).zip(&point.image), (share / total) as f32);
            vectorised!(entries.for_each(|((mix, earlier), latest)| *mix += share * (earlier - latest)));
        }
        Some(mix)
    }
}
