//! Penalties. Each is the part of the objective that `l1` weights; the solvers add the ridge part.

mod bounds;
mod elastic_net;
mod folded_concave;
mod sparse_group;

pub use self::elastic_net::ElasticNet;
pub use self::folded_concave::FoldedConcave;
pub use self::sparse_group::SparseGroup;

/// A sum over groups of unknowns. The methods get one group's coefficients `b` at a time, and an `l1`
/// that already has the penalty factor of the group's first member in it. `slopes` are the negative
/// gradient of the rest of the objective. A group whose `l1` is 0 is free, and never reaches them.
pub trait Penalty: Send + Sync {
    fn value(&self, l1: f64, b: &[f64]) -> f64;

    /// The proximal operator: moves `b` to the `x` that minimises `½‖x − b‖² + step·value(l1, x)`.
    fn prox(&self, l1: f64, step: f64, b: &mut [f64]);

    /// What a step of coordinate descent does with `b`. A penalty that is not convex may go only part of the
    /// way from the present coefficients, so as not to jump to another valley.
    fn descend(&self, l1: f64, step: f64, _present: &[f64], b: &mut [f64]) {
        self.prox(l1, step, b);
    }

    /// The derivatives by the coefficients that are not zero. The others' entries are not read.
    fn gradient(&self, l1: f64, b: &[f64]) -> Vec<f64>;

    /// Calls `add(i, j, value)` for the second derivatives that are not zero.
    fn hessian(&self, _l1: f64, _b: &[f64], _add: &mut dyn FnMut(usize, usize, f64)) {}

    /// The distance from `slopes` to the subdifferential at `b`, which is 0 where the KKT conditions hold.
    fn violation(&self, l1: f64, b: &[f64], slopes: &[f64]) -> f64;

    /// The smallest `l1` at which these slopes leave the group at zero. Of a norm, the dual norm.
    fn threshold(&self, slopes: &[f64]) -> f64;

    /// What multiplies the length of `b`, if the penalty is no more than that.
    fn weight_of_length(&self, _l1: f64, _members: usize) -> Option<f64> {
        None
    }

    /// The unknowns of a group in increasing order, given any of them.
    fn group<'a>(&'a self, unknown: &'a usize) -> &'a [usize] {
        std::slice::from_ref(unknown)
    }

    /// Whether it is convex, and doubles when `b` does. If not, there is no duality gap: only a KKT check.
    fn is_norm_like(&self) -> bool {
        true
    }

    /// Whether the methods that are written for the elastic net may solve it.
    fn is_elastic_net(&self) -> bool {
        false
    }
}

/// The groups that start among some `unknowns`.
#[inline(always)]
pub fn groups<'a>(
    penalty: &'a (impl Penalty + ?Sized),
    unknowns: &'a [usize],
) -> impl Iterator<Item = &'a [usize]> {
    unknowns.iter().filter_map(|unknown| Some(penalty.group(unknown)).filter(|group| group[0] == *unknown))
}

/// Lends `use_them` a value for each unknown of a group.
#[inline(always)]
pub fn with_values<T>(
    group: &[usize],
    value: impl Fn(usize) -> f64,
    use_them: impl FnOnce(&mut [f64]) -> T,
) -> T {
    const FEW: usize = 8;
    let mut few;
    let values: &mut [f64] = match group {
        &[only] => &mut [value(only)],
        _ if group.len() <= FEW => {
            few = [0.0; FEW];
            few.iter_mut().zip(group).for_each(|(out, &unknown)| *out = value(unknown));
            &mut few[..group.len()]
        }
        _ => &mut group.iter().map(|&unknown| value(unknown)).collect::<Vec<_>>(),
    };
    use_them(values)
}
