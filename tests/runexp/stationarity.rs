//! Seeded property tests: with every pair of loss and penalty, each fit of a path meets the optimality
//! conditions of the manual's objective. The derivatives are written here from the textbooks' formulas.

use std::collections::HashMap;

use faer::prelude::*;
use rayon::prelude::*;

use crate::support::*;
use crate::synthetic::{Data, Random};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Loss {
    Squared,
    Logistic,
    Poisson,
    Gamma,
    Tweedie,
    NegativeBinomial,
    Huber,
    Efron,
    Breslow,
    Quantile,
}
use Loss::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Penalty {
    Ridge,
    Lasso,
    ElasticNet,
    Adaptive,
    Group,
    SparseGroup,
    Mcp,
    Scad,
}
use Penalty::*;

const GROUPS: [&[usize]; 2] = [&[0, 1, 5], &[2, 6]];
/// The limits of the first three terms.
const BOUNDS: [[f64; 2]; 3] = [[-1.0, 0.25], [0.0, f64::INFINITY], [f64::NEG_INFINITY, 0.1]];

struct Sample {
    loss: Loss,
    x: Vec<Vec<f64>>,
    y: Vec<f64>,
    events: Vec<bool>,
    weights: Vec<f64>,
    offsets: Vec<f64>,
    is_plain: bool,
}

impl Sample {
    /// With an even seed the rows have no weights and no offsets. Survival times have ties.
    fn draw(loss: Loss, seed: u64, rows: usize, width: usize) -> Self {
        let (data, mut random) = (Data::draw(seed, rows, width, 0.6), Random::new(seed + 100));
        let is_plain = seed.is_multiple_of(2);
        let target = |y: &f64| {
            let (size, noise) = ((0.4 * (y - 3.0)).exp(), random.normal());
            match loss {
                Squared | Huber | Quantile => y + 0.5 * noise.powi(3),
                Logistic => f64::from(y + 3.0 * noise > 3.0),
                Poisson | NegativeBinomial => (2.0 * size * (0.5 * noise).exp()).floor(),
                Gamma => size * (0.5 * noise).exp(),
                Tweedie => (size + noise).max(0.0),
                Efron | Breslow => (4.0 * noise.exp() / size).ceil(),
            }
        };
        let y = data.y.iter().map(target).collect();
        let mut column = |of: fn(f64) -> f64| -> Vec<f64> {
            (0..rows).map(|_| of(if is_plain { 0.0 } else { random.normal() })).collect()
        };
        let (weights, offsets) = (column(|z| (0.5 * z).exp()), column(|z| 0.3 * z));
        let events = (0..rows).map(|_| random.below(4) > 0).collect();
        let spread =
            |(j, column): (usize, &Vec<f64>)| column.iter().map(|x| (1 + j % 3) as f64 * x + 1.0).collect();
        Self {
            loss,
            x: data.columns.iter().enumerate().map(spread).collect(),
            y,
            events,
            weights,
            offsets,
            is_plain,
        }
    }

    fn is_survival(&self) -> bool {
        matches!(self.loss, Efron | Breslow)
    }

    fn project(&self) -> Project {
        let mut columns = self.x.clone();
        columns.extend([self.weights.clone(), self.offsets.clone()]);
        columns.push(self.events.iter().map(|&event| f64::from(event)).collect());
        Project::with_data(Data { columns, y: self.y.clone() }.csv())
    }

    /// Up to the model's penalty.
    fn spec(&self) -> String {
        let (width, mut spec) = (self.x.len(), DATA.to_owned());
        spec += &format!("columns = {:?}\n", (0..width).map(|j| format!("x{j}")).collect::<Vec<_>>());
        if !self.is_plain {
            spec += &format!("weights = 'x{width}'\noffset = 'x{}'\n", width + 1);
        }
        if self.is_survival() {
            spec += &format!("event = 'x{}'\n", width + 2);
        }
        spec + "[report]\npaths = true\n[cv]\nfolds = 3\n[[model]]\nname = 'm'\n"
            + match self.loss {
                Squared => "",
                Logistic => "kind = 'logistic'\n",
                Poisson => "loss = 'poisson'\n",
                Gamma => "loss = 'gamma'\n",
                Tweedie => "loss = 'tweedie'\npower = 1.3\n",
                NegativeBinomial => "loss = 'negative_binomial'\ntheta = 2\n",
                Huber => "loss = 'huber'\ndelta = 0.8\n",
                Efron => "kind = 'cox'\n",
                Breslow => "kind = 'cox'\nties = 'breslow'\n",
                Quantile => "loss = 'quantile'\nquantile = 0.8\n",
            }
    }

    fn total(&self) -> f64 {
        self.weights.iter().sum()
    }

    fn mean(&self, values: impl Iterator<Item = f64>) -> f64 {
        values.zip(&self.weights).map(|(value, weight)| value * weight).sum::<f64>() / self.total()
    }

    /// The scaled terms, and their sds.
    fn terms(&self) -> (Vec<Vec<f64>>, Vec<f64>) {
        let scaled = |column: &Vec<f64>| {
            let centre = self.mean(column.iter().copied());
            let sd = self.mean(column.iter().map(|x| (x - centre).powi(2))).sqrt();
            (column.iter().map(|x| (x - centre) / sd).collect(), sd)
        };
        self.x.iter().map(scaled).unzip()
    }

    /// The alpha of the ridge fit behind an adaptive penalty.
    fn pilot_alpha(&self) -> f64 {
        let mean = self.mean(self.y.iter().copied());
        let curvature = match self.loss {
            Squared => self.total(),
            Huber | Gamma => 1.0,
            Logistic => 0.25,
            Poisson => mean,
            Tweedie => mean.powf(0.7),
            NegativeBinomial => mean / (1.0 + mean / 2.0),
            Efron | Breslow => self.mean(self.events.iter().map(|&event| f64::from(event))),
            Quantile => unreachable!(),
        };
        curvature * (self.x.len() as f64).sqrt() / self.total().max(self.y.len() as f64)
    }

    fn scores(&self, coefs: &[f64]) -> Vec<f64> {
        let of_row = |i: usize| self.x.iter().zip(&coefs[1..]).map(|(x, b)| x[i] * b).sum::<f64>();
        (0..self.y.len()).map(|i| self.offsets[i] + coefs[0] + of_row(i)).collect()
    }

    /// By row, the negative derivative of the mean loss by its score.
    fn residuals(&self, scores: &[f64]) -> Vec<f64> {
        let of_row = |(i, &score): (usize, &f64)| {
            let (y, mean) = (self.y[i], score.exp());
            self.weights[i] / self.total()
                * match self.loss {
                    Squared => y - score,
                    Logistic => y - mean / (1.0 + mean),
                    Poisson => y - mean,
                    Gamma => y / mean - 1.0,
                    Tweedie => (y - mean) * mean.powf(-0.3),
                    NegativeBinomial => (y - mean) / (1.0 + mean / 2.0),
                    Huber => (y - score).clamp(-0.8, 0.8),
                    Quantile => 0.8 - f64::from(y < score),
                    Efron | Breslow => f64::from(self.events[i]),
                }
        };
        let mut residuals: Vec<f64> = scores.iter().enumerate().map(of_row).collect();
        let rows = || 0..self.y.len();
        for event in rows().filter(|&i| self.is_survival() && self.events[i]) {
            let tied: Vec<usize> = rows().filter(|&i| self.events[i] && self.y[i] == self.y[event]).collect();
            let (rank, count) = (tied.iter().filter(|&&i| i < event).count() as f64, tied.len() as f64);
            let risk = |i: usize| {
                let gone = if self.loss == Efron && tied.contains(&i) { rank / count } else { 0.0 };
                f64::from(self.y[i] >= self.y[event]) * (1.0 - gone) * self.weights[i] * scores[i].exp()
            };
            let weight = tied.iter().map(|&i| self.weights[i]).sum::<f64>() / count / self.total();
            let at_risk: f64 = rows().map(risk).sum();
            rows().for_each(|i| residuals[i] -= weight * risk(i) / at_risk);
        }
        residuals
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Each converged candidate's alpha, and its intercept and coefficients.
fn path(run: &Run, width: usize) -> Vec<(f64, Vec<f64>)> {
    let (paths, mut by_alpha) = (run.table("paths"), HashMap::new());
    let entries = paths.texts("alpha").into_iter().zip(paths.texts("term")).zip(paths.numbers("estimate"));
    for ((alpha, term), estimate) in entries {
        let index = term.strip_prefix('x').map_or(0, |j| j.parse::<usize>().unwrap() + 1);
        by_alpha.entry(alpha).or_insert_with(|| vec![0.0; width + 1])[index] = estimate;
    }
    let fit = |alpha: &str| (alpha.parse().unwrap(), by_alpha.remove(alpha).unwrap_or(vec![0.0; width + 1]));
    run.table("grid").only("converged", true).texts("alpha").into_iter().map(fit).collect()
}

struct Check<'a> {
    sample: &'a Sample,
    penalty: Penalty,
    is_bounded: bool,
    factors: Vec<f64>,
}

impl Check<'_> {
    fn spec(&self) -> String {
        let groups = "penalty = 'group'\ngroups = { a = ['x0', 'x1', 'x5'], b = ['x2', 'x6'] }";
        let penalty = match self.penalty {
            Ridge => "penalty = 'l2'".into(),
            Lasso => "penalty = 'l1'".into(),
            ElasticNet => "penalty = 'elasticnet'\nl1_ratio = 0.4".into(),
            Adaptive => "penalty = 'l1'\nadaptive = 1.5".into(),
            Group => groups.to_owned(),
            SparseGroup => format!("{groups}\nl1_ratio = 0.4"),
            Mcp => "penalty = 'mcp'".into(),
            Scad => "penalty = 'scad'\ngamma = 5".into(),
        };
        let bounds = "bounds = { x0 = [-1, 0.25], x1 = [0, inf], x2 = [-inf, 0.1] }";
        format!("{}{penalty}\n{}", self.sample.spec(), if self.is_bounded { bounds } else { "" })
    }

    fn group(&self, j: usize) -> Vec<usize> {
        let group =
            GROUPS.iter().find(|group| matches!(self.penalty, Group | SparseGroup) && group.contains(&j));
        group.map_or(vec![j], |group| group.to_vec())
    }

    /// At a scaled coefficient `b`: the slope of the penalty by its size, the ridge part's weight, and the
    /// weight of its group's length.
    fn slopes(&self, alpha: f64, j: usize, b: f64) -> [f64; 3] {
        let whole = alpha * (self.group(j).len() as f64).sqrt();
        match self.penalty {
            Ridge if self.sample.loss == Squared => [0.0, alpha / self.sample.total(), 0.0],
            Ridge => [0.0, alpha, 0.0],
            Lasso | Adaptive => [alpha * self.factors[j], 0.0, 0.0],
            ElasticNet => [0.4 * alpha, 0.6 * alpha, 0.0],
            Group => [0.0, 0.0, whole],
            SparseGroup => [0.4 * alpha, 0.0, 0.6 * whole],
            Mcp => [(alpha - b.abs() / 3.0).max(0.0), 0.0, 0.0],
            Scad => [((5.0 * alpha - b.abs()) / 4.0).clamp(0.0, alpha), 0.0, 0.0],
        }
    }

    /// A row that a quantile fit passes through may pull either way. Gives those rows the pulls that
    /// balance the terms in use, which must be within their range.
    fn balance_corners(&self, alpha: f64, b: &[f64], scores: &[f64], residuals: &mut [f64]) {
        let (sample, terms) = (self.sample, self.sample.terms().0);
        let corners: Vec<usize> =
            (0..scores.len()).filter(|&i| (sample.y[i] - scores[i]).abs() < 1e-6).collect();
        corners.iter().for_each(|&i| residuals[i] = 0.0);
        let (ones, mut equations) = (vec![1.0; scores.len()], Vec::new());
        equations.push((&ones, 0.0));
        for j in (0..b.len()).filter(|&j| b[j] != 0.0) {
            let [each, ridge, _] = self.slopes(alpha, j, b[j]);
            equations.push((&terms[j], each.copysign(b[j]) + ridge * b[j]));
        }
        let matrix = Mat::from_fn(equations.len(), corners.len(), |k, c| equations[k].0[corners[c]]);
        let misses = Mat::from_fn(equations.len(), 1, |k, _| equations[k].1 - dot(equations[k].0, residuals));
        let pulls = matrix.thin_svd().unwrap().pseudoinverse() * misses;
        for (c, &i) in corners.iter().enumerate() {
            let share = sample.weights[i] / sample.total();
            residuals[i] = pulls[(c, 0)].clamp(-0.2 * share, 0.8 * share);
        }
    }

    /// How far the loss's negative gradient is from the subdifferential of the penalty and the limits.
    fn violation(&self, alpha: f64, coefs: &[f64]) -> f64 {
        let (sample, (terms, sds)) = (self.sample, self.sample.terms());
        let b: Vec<f64> = coefs[1..].iter().zip(&sds).map(|(b, sd)| b * sd).collect();
        let scores = sample.scores(coefs);
        let mut residuals = sample.residuals(&scores);
        if sample.loss == Quantile {
            self.balance_corners(alpha, &b, &scores, &mut residuals);
        }
        let of_group = |first: usize| {
            let group = self.group(first);
            let length = group.iter().map(|&j| b[j] * b[j]).sum::<f64>().sqrt();
            let of_term = |&j: &usize| {
                let [each, ridge, whole] = self.slopes(alpha, j, b[j]);
                let pull = dot(&terms[j], &residuals);
                let excess = match b[j] {
                    0.0 => (pull.abs() - each).max(0.0).copysign(pull),
                    b => pull - each.copysign(b) - ridge * b - whole * b / length,
                };
                let [low, high] = *BOUNDS.get(j).filter(|_| self.is_bounded).unwrap_or(&[-1e300, 1e300]);
                assert!((low..=high).contains(&coefs[j + 1]), "x{j} is {}", coefs[j + 1]);
                let is_held = (coefs[j + 1] - if excess > 0.0 { high } else { low }).abs() < 1e-14;
                if is_held { 0.0 } else { excess * excess }
            };
            let allowed = if length == 0.0 { self.slopes(alpha, first, 0.0)[2] } else { 0.0 };
            group.iter().map(of_term).sum::<f64>().sqrt() - allowed
        };
        (0..b.len()).map(of_group).fold(residuals.iter().sum::<f64>().abs(), f64::max)
    }

    fn fault(mut self) -> Option<String> {
        let (sample, project, width) = (self.sample, self.sample.project(), self.sample.x.len());
        if self.penalty == Adaptive {
            let pilot =
                project.run(&format!("{}penalty = 'l2'\nalpha = {}", sample.spec(), sample.pilot_alpha()));
            let ridge = &path(&pilot, width)[0].1[1..];
            self.factors =
                ridge.iter().zip(sample.terms().1).map(|(b, sd)| (b * sd).abs().powf(-1.5)).collect();
        }
        let fits = path(&project.run(&self.spec()), width);
        let worst = fits.iter().map(|(alpha, coefs)| (self.violation(*alpha, coefs), *alpha));
        let (violation, alpha) = worst.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        // Without a penalty on large coefficients, a wide fit of classes, counts or times has no optimum.
        let may_diverge = matches!(self.penalty, Mcp | Scad) && 2 * width > sample.y.len();
        let is_whole = fits.len() >= if may_diverge && sample.loss != Squared { 5 } else { 100 };
        (!is_whole || violation.is_nan() || violation > 1e-7)
            .then(|| format!("{} fits, off by {violation:e} at {alpha}:\n{}", fits.len(), self.spec()))
    }
}

fn assert_stationary(loss: Loss, penalties: &[Penalty]) {
    let samples = [(0, 150, 9), (1, 150, 9), (2, 45, 60), (3, 60, 35)]
        .map(|(seed, rows, width)| Sample::draw(loss, seed, rows, width));
    let limits: &[bool] = if loss == Quantile { &[false] } else { &[false, true] };
    let mut checks = Vec::new();
    for (sample, &penalty) in samples.iter().flat_map(|sample| penalties.iter().map(move |own| (sample, own)))
    {
        let factors = || vec![1.0; sample.x.len()];
        checks.extend(limits.iter().map(|&is_bounded| Check {
            sample,
            penalty,
            is_bounded,
            factors: factors(),
        }));
    }
    let faults: Vec<String> = checks.into_par_iter().filter_map(Check::fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

macro_rules! with_every_penalty {
    ($($name:ident: $loss:ident),*) => {$(
        #[test]
        fn $name() {
            assert_stationary($loss, &[Ridge, Lasso, ElasticNet, Adaptive, Group, SparseGroup, Mcp, Scad]);
        }
    )*};
}
with_every_penalty!(
    squared: Squared, logistic: Logistic, poisson: Poisson, gamma: Gamma, tweedie: Tweedie,
    negative_binomial: NegativeBinomial, huber: Huber, cox_efron: Efron, cox_breslow: Breslow
);

#[test]
fn quantile() {
    assert_stationary(Quantile, &[Ridge, Lasso, ElasticNet]);
}
