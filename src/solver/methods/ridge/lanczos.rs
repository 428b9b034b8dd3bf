//! Ridge for many shifts without forming the kernel, when that is well conditioned, as it is with
//! far more independent columns than rows. One Krylov space serves every shift (Paige and
//! Saunders 1975).

use crate::linalg::{Matrix, axpy, dot, multiply, norm, solve_tridiagonal};

/// The residual to reach, relative to the right-hand side.
const ACCURACY: f64 = 1e-11;

/// Solves `(K + shift·I)x = rhs` for falling, positive shifts, or gives up as soon as that looks
/// like needing more than `most_steps` products. `apply(v)` returns `K·v`, followed by any further
/// linear functions of `v`. Returns the solutions and those functions of them, as columns.
pub fn solve_by_lanczos(
    apply: impl Fn(&[f64]) -> Vec<f64>,
    rhs: &[f64],
    shifts: &[f64],
    most_steps: usize,
) -> Option<(Matrix, Matrix)> {
    let (size, length, weakest) = (rhs.len(), norm(rhs), shifts[shifts.len() - 1]);
    let mut basis = vec![rhs.iter().map(|x| x / length).collect::<Vec<f64>>()];
    let (mut extras, mut diagonal, mut off_diagonal) = (Vec::new(), Vec::new(), Vec::new());
    let solve = |diagonal: &[f64], off_diagonal: &[f64], shifts: &[f64]| {
        let start: Vec<f64> = (0..diagonal.len()).map(|i| if i == 0 { length } else { 0.0 }).collect();
        solve_tridiagonal(diagonal, off_diagonal, shifts, &start)
    };
    for step in 1..=most_steps {
        crate::cancel::checkpoint();
        let mut next = apply(&basis[step - 1]);
        extras.push(next.split_off(size));
        diagonal.push(dot(&next, &basis[step - 1]));
        for earlier in basis.iter().rev().chain(&basis) {
            let amount = dot(&next, earlier);
            axpy(&mut next, -amount, earlier);
        }
        let rest = norm(&next);
        let residual = rest * solve(&diagonal, &off_diagonal, &[weakest])[(step - 1, 0)].abs() / length;
        if residual <= ACCURACY {
            let solutions = solve(&diagonal, &off_diagonal, shifts);
            let stacked =
                |columns: &[Vec<f64>]| Matrix::from_fn(columns[0].len(), columns.len(), |i, j| columns[j][i]);
            let combine = |columns: &[Vec<f64>]| multiply(stacked(columns).view(), solutions.view());
            // A solution far longer than `rhs` over a typical eigenvalue is ill-conditioned after all.
            let growth = norm(solutions.col(shifts.len() - 1)) * diagonal[0] / length;
            return (growth < 1e4).then(|| (combine(&basis), combine(&extras)));
        }
        if residual.is_nan() || (step >= 4 && residual > ACCURACY.powf(0.8 * step as f64 / most_steps as f64))
        {
            break;
        }
        off_diagonal.push(rest);
        basis.push(next.iter().map(|x| x / rest).collect());
    }
    None
}
