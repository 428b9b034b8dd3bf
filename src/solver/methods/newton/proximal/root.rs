//! A rough square root of the Hessian: the columns in 16 bits, each row times the root of its curvature. With
//! about as many unknowns as rows, a sweep over it costs less than one over the Hessian, and it costs
//! almost nothing to make. Its errors steer the steps, but do not move the optimum.

use foldhash::HashMap;

use super::small_group::SmallGroup;
use crate::linalg::{FewColumns, Matrix, dot, indices_where};
use crate::solver::Problem;

pub(in crate::solver) struct Root {
    /// The rows that have any curvature, and its root there.
    rows: Vec<usize>,
    roots: Vec<f64>,
    /// By their first unknowns.
    groups: HashMap<usize, RootGroup>,
}

pub(super) struct RootGroup {
    pub columns: FewColumns,
    /// Their part of the Hessian.
    pub hessian: Matrix,
    pub small: Option<SmallGroup>,
}

impl Root {
    pub fn at(curvature: &[f64]) -> Self {
        let rows = indices_where(curvature.len(), |i| curvature[i] > 0.0);
        Self { roots: rows.iter().map(|&i| curvature[i].sqrt()).collect(), rows, groups: HashMap::default() }
    }

    /// The length of its columns.
    pub fn height(&self) -> usize {
        FewColumns::padded(self.rows.len().max(1))
    }

    /// Holds just these groups from now on.
    pub fn hold<'g>(&mut self, problem: &Problem<'_>, groups: impl Iterator<Item = &'g [usize]>) {
        let mut known = std::mem::take(&mut self.groups);
        let column = |&j: &usize| {
            let (whole, unit, mut own) = (problem.x.column(j), problem.unit(j), vec![0.0; self.height()]);
            for ((entry, &i), root) in own.iter_mut().zip(&self.rows).zip(&self.roots) {
                *entry = whole[i] * unit * root;
            }
            own
        };
        let make = |group: &[usize]| {
            let columns: Vec<Vec<f64>> = group.iter().map(column).collect();
            let hessian = Matrix::from_fn(group.len(), group.len(), |i, j| dot(&columns[i], &columns[j]));
            RootGroup { columns: FewColumns::new(&columns), small: SmallGroup::new(&hessian), hessian }
        };
        self.groups =
            groups.map(|group| (group[0], known.remove(&group[0]).unwrap_or_else(|| make(group)))).collect();
    }

    pub(super) fn group(&self, first: usize) -> &RootGroup {
        &self.groups[&first]
    }
}
