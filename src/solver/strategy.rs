//! Picks a method from a problem's shape, loss and penalty. Every threshold of that choice is here.
//!
//! The choice depends on nothing else, so that neither the threads nor the memory change a result.

use super::loss::Form;
use crate::linalg::Storage;

#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    ActiveSet,
    WideActiveSet,
    Direct,
    Kernel,
    NewtonOnRoot,
    InteriorPoint,
    NewtonInStep,
    NewtonInRowSpace,
    Newton,
    NewtonCg,
    CoordinateDescent,
}

/// All that the choice depends on.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub rows: usize,
    pub fewest_training_rows: usize,
    pub folds: usize,
    pub terms: usize,
    /// A bound on the share of the terms' values that are not zero.
    pub density: f64,
    pub form: Form,
    pub is_row_wise: bool,
    pub outputs: usize,
    /// Without limits on the coefficients.
    pub is_elastic_net: bool,
    pub is_bounded: bool,
    /// The statistics that folds share are those of the target itself.
    pub has_offsets: bool,
    pub is_penalised: bool,
    pub has_l1: bool,
    pub has_factors: bool,
    /// Whether the fits are rescaled afterwards, which takes each term's own ridge weight.
    pub is_rescaled: bool,
}

/// Below this share of non-zero values, sparse columns are quicker than dense ones...
const SPARSE_DENSITY: f64 = 0.05;
/// ...if there are more terms than this,
const FEWEST_SPARSE_TERMS: usize = 250;
/// or than this for squared loss on many rows, whose cross-products need no dense copy either.
const FEWEST_SPARSE_TERMS_OF_SQUARES: usize = 1500;
/// Below this share, compressed rows are quicker than either,
const COMPRESSED_DENSITY: f64 = 0.15;
/// if the whole Hessian is small enough for the cache
const MOST_COMPRESSED_TERMS: usize = 1000;
/// and its factor is cheap beside a pass.
const FEWEST_COMPRESSED_ROWS_PER_TERM: usize = 40;
/// The active set tolerates singular cross-products, and gains from them up to twice the rows or this many terms.
const WIDEST_SINGULAR_PRODUCTS: usize = 4000;
/// A smaller design, in values per output, stays in the cache, so that sharing passes gains nothing.
const FEWEST_VALUES_IN_STEP: usize = 400_000;
/// On fewer rows, the folds use too few of the same columns for that.
const FEWEST_ROWS_IN_STEP: usize = 1000;

/// With more unknowns than this, conjugate gradients beat a factored Hessian: for dense and sparse columns.
pub const MOST_FACTORED: [usize; 2] = [1500, 400];
/// The same once conjugate gradients have proved slow, as they are on nearly dependent columns.
pub const MOST_FACTORED_IN_NEED: usize = 2500;
/// Coordinate descent keeps the Hessian of its working set, which for this many unknowns takes 100 MB.
pub const MOST_DESCENDED: usize = 5000;
/// From so many unknowns on, unless the design is tall, it starts on a rough root of the Hessian instead.
pub const FEWEST_ON_ROOT: usize = 100;
/// Up to this many columns, a large ridge problem's outputs share one factor of their cross-products.
pub const MOST_POOLED: usize = 3000;
/// A Hessian on more rows times unknowns than this repays a 16-bit copy of the columns.
pub const FEWEST_QUANTISED_VALUES: usize = 100_000;
/// A step of so many conjugate gradients repays an interleaved copy of the sparse columns.
pub const FEWEST_SLICED_ITERATIONS: usize = 24;
/// From this many ridge weights on, one tridiagonal form is cheaper than a Cholesky factor for each.
pub const FEWEST_TRIDIAGONAL_SHIFTS: usize = 8;
/// With fewer wide folds in step, their pass would wait on memory.
pub const FEWEST_WIDE_IN_STEP: usize = 4;

impl Method {
    /// The special methods first. The last can solve any smooth problem.
    pub const ALL: [Self; 11] = {
        use Method::*;
        [
            ActiveSet,
            WideActiveSet,
            Direct,
            Kernel,
            NewtonOnRoot,
            InteriorPoint,
            NewtonInStep,
            NewtonInRowSpace,
            Newton,
            NewtonCg,
            CoordinateDescent,
        ]
    };

    /// Whether it gives the right answer, however slowly.
    pub fn can_solve(self, profile: &Profile) -> bool {
        let &Profile { form, is_elastic_net, has_l1, has_factors, .. } = profile;
        let (is_squared, is_smooth) =
            (form == Form::Quadratic && !profile.has_offsets, form != Form::Absolute);
        let is_plain = is_elastic_net && !has_factors;
        match self {
            Self::ActiveSet | Self::WideActiveSet => is_squared && is_plain && has_l1,
            Self::Direct | Self::Kernel => is_squared && is_plain && !has_l1,
            Self::NewtonOnRoot => {
                is_squared && (profile.is_penalised || profile.is_bounded) && !profile.is_rescaled
            }
            Self::InteriorPoint => !is_smooth && is_elastic_net,
            Self::NewtonInRowSpace => is_smooth && is_plain && !has_l1,
            Self::Newton | Self::NewtonCg => is_smooth && is_elastic_net,
            Self::NewtonInStep => is_smooth && profile.is_penalised,
            Self::CoordinateDescent => is_smooth,
        }
    }

    /// Whether it beats the methods that follow it.
    fn pays(self, profile: &Profile) -> bool {
        let &Profile { rows, fewest_training_rows: fewest, terms, .. } = profile;
        let is_dense = !profile.stays_sparse();
        match self {
            Self::ActiveSet => {
                is_dense && terms <= fewest.max(WIDEST_SINGULAR_PRODUCTS.min(2 * fewest)).max(rows / 2)
            }
            Self::Direct => is_dense && (terms < fewest || terms <= rows / 2),
            Self::WideActiveSet | Self::Kernel => is_dense,
            // The root is a square matrix, which must be well smaller than the rows that it stands for.
            Self::NewtonOnRoot => is_dense && 2 * terms < fewest,
            // Sparse and wide folds gain memory.
            Self::NewtonInStep => {
                let is_large = rows * (terms + 1) >= FEWEST_VALUES_IN_STEP * profile.outputs;
                let is_tall = fewest >= FEWEST_ROWS_IN_STEP
                    && (!is_dense || is_large && (profile.has_l1 || terms < fewest));
                profile.folds > 1
                    && fewest >= rows / 2
                    && if profile.is_wide() && is_dense { is_large && profile.has_l1 } else { is_tall }
            }
            Self::NewtonInRowSpace => is_dense && terms > fewest,
            Self::InteriorPoint | Self::Newton | Self::NewtonCg | Self::CoordinateDescent => true,
        }
    }
}

/// `None` if no method can solve the problem.
pub fn choose(profile: &Profile) -> Option<Method> {
    Method::ALL.into_iter().find(|method| method.can_solve(profile) && method.pays(profile))
}

impl Profile {
    /// How a method on rows keeps the terms.
    pub fn storage(&self) -> Storage {
        let is_tall =
            self.rows >= FEWEST_COMPRESSED_ROWS_PER_TERM * self.terms && self.terms <= MOST_COMPRESSED_TERMS;
        if self.form == Form::Smooth
            && self.outputs == 1
            && self.is_penalised
            && is_tall
            && self.density < COMPRESSED_DENSITY
        {
            return Storage::CompressedRows;
        }
        let fewest = match self.form {
            Form::Quadratic => self.rows.clamp(FEWEST_SPARSE_TERMS, FEWEST_SPARSE_TERMS_OF_SQUARES),
            Form::Smooth => FEWEST_SPARSE_TERMS,
            Form::Absolute => usize::MAX,
        };
        let is_sparse = self.is_penalised && self.terms > fewest && self.density < SPARSE_DENSITY;
        if is_sparse { Storage::SparseColumns } else { Storage::Dense }
    }

    pub fn stays_sparse(&self) -> bool {
        self.storage() == Storage::SparseColumns
    }

    /// Then each fold uses other columns.
    fn is_wide(&self) -> bool {
        self.terms > 2 * self.fewest_training_rows
    }

    /// More folds in step would lose more by waiting for each other than they gain. They wait longer
    /// under coordinate descent, or if a pass has two stages. A multinomial's classes share passes already,
    /// and sparse or wide passes cannot be shared.
    pub fn folds_in_step(&self) -> usize {
        if self.stays_sparse() || self.is_wide() {
            1
        } else if self.outputs == 1 && self.is_elastic_net && self.is_row_wise {
            6
        } else {
            3
        }
    }
}

/// The same for the wide active set, whose folds each hold working columns. This number changes no result.
pub fn wide_folds_in_step(rows: usize, threads: usize) -> usize {
    if rows <= 1500 { 12 } else { (2 * threads).min(12) }
}

/// The most steps that Lanczos may take. Forming the kernel costs about one step per ten rows, and
/// little at all on few.
pub fn most_lanczos_steps(rows: usize) -> usize {
    if rows >= 150 { rows / 10 } else { 0 }
}
