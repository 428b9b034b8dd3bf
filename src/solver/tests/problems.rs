//! Seeded problems, every method's way into them, and their duality gap from the textbook's formulas.

use ndarray_rand::rand::Rng;

use super::ElasticNet;
use crate::data::Observed;
use crate::linalg::{Matrix, RowBlocks, SparseColumns, dot, largest_size, multiply};
use crate::solver::loss::Link;
use crate::solver::strategy::Method;
use crate::solver::*;

pub struct Case<'a> {
    pub x: Matrix,
    pub response: Observed,
    pub loss: &'a dyn Loss,
    pub penalty: &'a dyn Penalty,
    pub is_sparse: bool,
    pub rows: Vec<u32>,
    pub ones: Vec<f64>,
    pub factors: Vec<f64>,
}

impl<'a> Case<'a> {
    pub fn draw(seed: u64, rows: usize, columns: usize, loss: &'a dyn Loss) -> Self {
        let (mut random, mut x) = (crate::random::stream(seed, "solver", 0), Matrix::zeros(rows, columns));
        let mut draw = || random.random_range(-1.0..1.0);
        for (i, j) in (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j))) {
            x[(i, j)] = if draw() < -0.4 { 0.0 } else { draw() + 0.5 * x[(i, j.saturating_sub(1))] };
        }
        let target = |i: usize| match (2.0 * x[(i, 0)] - x[(i, 1)] + 1.5 * draw(), loss.link()) {
            (y, Link::Identity) => y,
            (y, _) => (y + 1.0).floor().clamp(0.0, (loss.outputs() - 1).max(1) as f64),
        };
        let (response, rows) =
            (Observed::unweighted((0..rows).map(target).collect()), (0..rows as u32).collect());
        let ones = vec![1.0; columns];
        Self { x, response, loss, penalty: &ElasticNet, is_sparse: false, rows, factors: ones.clone(), ones }
    }

    pub fn unknowns(&self) -> usize {
        self.x.cols() * self.loss.outputs()
    }

    /// From nearly the top of the path down two decades.
    pub fn strengths(&self, l1_ratio: f64) -> Vec<Strength> {
        let top =
            largest_size(&self.gradient(&self.residuals(&vec![0.0; self.unknowns()]).1)) / l1_ratio.max(0.02);
        let at = |k: i32| 0.9 * top * 0.6f64.powi(k);
        (0..10).map(|k| Strength { l1: l1_ratio * at(k), l2: (1.0 - l1_ratio) * at(k) }).collect()
    }

    pub fn solve(&self, method: Method, strengths: &[Strength], tol: f64) -> Vec<Solution> {
        let &Self { ref x, ref response, ref factors, loss, penalty, .. } = self;
        let (rows, width) = (x.rows(), x.cols());
        let request =
            PathRequest { strengths, start: None, limits: Limits { tol, max_iter: 10_000, polish: false } };
        let data =
            Matrix::from_fn(rows, width + 1, |i, j| if j < width { x[(i, j)] } else { response.targets[i] });
        let shifts: Vec<f64> = strengths.iter().map(|strength| strength.l2).collect();
        let direct = |coefs: Matrix| {
            let solution = |k: usize| Solution::new(strengths[k], coefs.col(k).iter().copied().enumerate());
            (0..coefs.cols()).map(|k| Solution { status: Status::SOLVED, ..solution(k) }).collect()
        };
        let (blocks, limits) = (&self.blocks(), request.limits);
        let problem =
            Problem { x: blocks, units: None, response, loss, penalty, factors, bounds: &[], limits };
        match method {
            Method::ActiveSet => {
                let gram = Gram::new(Matrix::outer_products(data.view().transpose()), rows);
                gram_path(gram, request, || panic!("the cross-products should do"))
            }
            Method::WideActiveSet => {
                let design = QuantisedDesign::new(rows, width, |j, out| out.copy_from_slice(x.col(j)));
                wide_paths(&design, &[(self, request), (self, request)]).remove(1)
            }
            Method::Direct => direct(Orthogonal::new(data, &self.ones, rows).solve(&shifts)),
            Method::Kernel => {
                let duals =
                    solve_shifted(&Matrix::outer_products(x.view()), &response.targets, &shifts).solutions;
                direct(multiply(x.view().transpose(), duals.view()))
            }
            Method::NewtonInStep => {
                Newton::paths_in_step([(); 3].map(|()| (Newton::new(method, problem), request))).remove(1)
            }
            _ => row_solver(method, problem).path(request),
        }
    }

    fn blocks(&self) -> RowBlocks {
        let (x, rows) = (&self.x, self.x.rows());
        if !self.is_sparse {
            return RowBlocks::dense(rows, |own| Matrix::copy_of(x.view().subrows(own.start, own.len())));
        }
        let nonzero = |j: usize| (0..).zip(x.col(j).iter().copied()).filter(|&(_, value)| value != 0.0);
        let (indices, values) = (0..x.cols()).flat_map(nonzero).unzip();
        let starts = (0..=x.cols()).map(|end| (0..end).flat_map(nonzero).count()).collect();
        RowBlocks::sparse(SparseColumns { rows, starts, indices, values })
    }

    /// The summed loss, and each row's target or class indicators less their means.
    pub fn residuals(&self, b: &[f64]) -> (f64, Vec<Vec<f64>>) {
        let mut loss = 0.0;
        let of_row = |(i, &y): (usize, &f64)| {
            let offset = self.response.offsets.as_ref().map_or(0.0, |offsets| offsets[i]);
            let score = |b: &[f64]| offset + (0..b.len()).map(|j| self.x[(i, j)] * b[j]).sum::<f64>();
            let mut scores: Vec<f64> = b.chunks(self.x.cols()).map(score).collect();
            if self.loss.link() == Link::Identity {
                loss += 0.5 * (y - scores[0]).powi(2);
                return vec![y - scores[0]];
            }
            scores.splice(..0, (scores.len() == 1).then_some(0.0));
            let total: f64 = scores.iter().map(|score| score.exp()).sum();
            loss += total.ln() - scores[y as usize];
            (0..scores.len()).map(|k| f64::from(k == y as usize) - scores[k].exp() / total).collect()
        };
        let residuals = self.response.targets.iter().enumerate().map(of_row).collect();
        (loss, residuals)
    }

    pub fn gradient(&self, residuals: &[Vec<f64>]) -> Vec<f64> {
        let (width, first) = (self.x.cols(), residuals[0].len() - self.loss.outputs());
        let entry = |k: usize| {
            self.x.col(k % width).iter().zip(residuals).map(|(x, r)| x * r[first + k / width]).sum()
        };
        (0..self.unknowns()).map(entry).collect()
    }

    pub fn objective(&self, solution @ Solution { coefs, strength, .. }: &Solution) -> f64 {
        self.residuals(&solution.dense(self.unknowns())).0
            + strength.l1 * coefs.iter().map(|b| b.abs()).sum::<f64>()
            + 0.5 * strength.l2 * dot(coefs, coefs)
    }

    /// The primal objective less the dual one, over the primal, at the better of two multiples of the residuals.
    pub fn gap(&self, solution: &Solution) -> f64 {
        let (b, Strength { l1, l2 }) = (solution.dense(self.unknowns()), solution.strength);
        let residuals = self.residuals(&b).1;
        let gradient = self.gradient(&residuals);
        let dual = |share: f64| {
            let of_row = |(i, r): (usize, &Vec<f64>)| {
                let (y, offset) =
                    (self.response.targets[i], self.response.offsets.as_ref().map_or(0.0, |all| all[i]));
                let shares =
                    (0..r.len()).map(|k| f64::from(k == y as usize) - share * r[k]).filter(|&p| p > 0.0);
                match self.loss.link() {
                    Link::Identity => share * r[0] * (y - offset) - 0.5 * (share * r[0]).powi(2),
                    _ => -shares.map(|p| p * p.ln()).sum::<f64>() - share * r[r.len() - 1] * offset,
                }
            };
            let excesses =
                gradient.iter().map(|g| share * g.abs() - l1).filter(|&excess| excess > 1e-14 * l1);
            residuals.iter().enumerate().map(of_row).sum::<f64>()
                - excesses.map(|e| 0.5 * e * e / l2).sum::<f64>()
        };
        let steepest = gradient.iter().zip(&b).fold(l1, |most, (g, b)| most.max((g - l2 * b).abs()));
        1.0 - dual(1.0).max(dual(l1 / steepest)) / self.objective(solution)
    }
}

impl WideTraining for Case<'_> {
    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn inverse_scales(&self) -> &[f64] {
        &self.ones
    }

    fn column(&self, j: usize, out: &mut [f64]) {
        out[..self.x.rows()].copy_from_slice(if j < self.x.cols() {
            self.x.col(j)
        } else {
            &self.response.targets
        });
    }

    fn max_rank(&self) -> usize {
        self.x.rows()
    }
}
