//! Finds the terms to blame once a solver has found that a fit diverges, as it does when the classes are
//! separated (Albert and Anderson 1984).

use super::problem::FoldProblem;
use crate::data::Observed;
use crate::error::list;
use crate::features::{Scratch, Standardiser};
use crate::linalg::{RowBlocks, pick};
use crate::models::Failure;
use crate::solver::strategy::Method;
use crate::solver::{Problem, Solution, Strength, row_solver};

/// How many terms are searched for a combination that separates the classes.
const MOST_SUSPECTS: usize = 8;

/// The values that a term takes within one class.
#[derive(Clone, Copy)]
struct Span {
    lowest: f64,
    highest: f64,
    nonzero: usize,
}

impl Span {
    const EMPTY: Self = Self { lowest: f64::INFINITY, highest: f64::NEG_INFINITY, nonzero: 0 };

    fn include(&mut self, value: f64) {
        (self.lowest, self.highest) = (self.lowest.min(value), self.highest.max(value));
    }
}

/// Whether no class has values on both sides of the threshold, and the classes do not all share a side.
fn is_split_at(spans: &[Span], threshold: f64) -> bool {
    let (is_below, is_above) =
        (|span: &Span| span.highest <= threshold, |span: &Span| span.lowest >= threshold);
    spans.iter().all(|span| is_below(span) || is_above(span))
        && spans.iter().any(is_below)
        && spans.iter().any(is_above)
        && !spans.iter().all(|span| is_below(span) && is_above(span))
}

impl FoldProblem<'_> {
    /// `diverging` is a fit on its way to infinity.
    pub fn cause_of_divergence(&self, diverging: &Solution) -> Failure {
        let terms = self.separators(diverging).into();
        if self.training.classes().is_some() { Failure::Separation(terms) } else { Failure::Unbounded(terms) }
    }

    /// Names the terms along which the loss falls without end.
    fn separators(&self, diverging: &Solution) -> String {
        let (shape, terms) = (&self.training.work.shape, &self.terms.standardiser.terms);
        let is_used = |k: usize| diverging.columns.iter().any(|unknown| unknown % self.terms.columns() == k);
        let is_free = |&k: &usize| {
            self.columns.factors[k] == 0.0
                || diverging.strength == Strength::default()
                || (diverging.status.diverges && is_used(k))
        };
        let free: Vec<usize> = (0..terms.len()).filter(is_free).collect();
        let (spans, names) = (self.spans(&free), shape.expansion.names(&shape.data.columns));
        let named = |columns: &[usize]| columns.iter().map(|&k| names[terms[k]].clone()).collect::<Vec<_>>();
        let separates = |spans: &[Span]| match self.model.intercept {
            _ if self.training.classes().is_none() => false,
            true => spans.iter().any(|span| is_split_at(spans, span.highest)),
            false => is_split_at(spans, 0.0),
        };
        let alone: Vec<usize> =
            free.iter().zip(&spans).filter(|(_, spans)| separates(spans)).map(|(&k, _)| k).collect();
        let alone = [self.separating_references(&free), named(&alone)].concat();
        match alone.len() {
            0 => {}
            1 => return list(&alone),
            _ => return format!("each of {}", list(&alone)),
        }
        let suspects = self.suspects(diverging, &free, &spans);
        match self.fewest_separating(&suspects) {
            Some(one) if one.len() == 1 => list(&named(&one)),
            Some(few) => format!("{} together", list(&named(&few))),
            None => format!("many terms together, led by {}", list(&named(&suspects))),
        }
    }

    /// Each training position that has weight, with its class as the solver numbers them. Counts and
    /// times have the class 1 if there is an event, and else 0.
    fn labelled_rows(&self) -> impl Iterator<Item = (u32, usize)> {
        let Observed { targets, events, weights, .. } = &self.response;
        let rows =
            self.training.rows.iter().zip(if events.is_empty() { targets } else { events }).zip(weights);
        let class = |value: f64| {
            if self.training.classes().is_some() { value as usize } else { usize::from(value > 0.0) }
        };
        rows.filter(|(_, weight)| **weight > 0.0)
            .map(move |((&position, &value), _)| (position, class(value)))
    }

    fn classes(&self) -> usize {
        self.outputs.max(2)
    }

    /// By one of the `columns`, then by class.
    fn spans(&self, columns: &[usize]) -> Vec<Vec<Span>> {
        let design = self.training.work.design;
        let mut places: Vec<Option<usize>> = vec![None; design.width()];
        (0..).zip(columns).for_each(|(place, &k)| places[self.terms.standardiser.terms[k]] = Some(place));
        let mut spans = vec![vec![Span::EMPTY; self.classes()]; columns.len()];
        let (mut counts, mut scratch) = (vec![0; self.classes()], Scratch::default());
        for (position, class) in self.labelled_rows() {
            counts[class] += 1;
            design.for_each_nonzero(position, &mut scratch, |j, value| {
                if let Some(place) = places[j] {
                    let span = &mut spans[place][class];
                    span.include(value);
                    span.nonzero += 1;
                }
            });
        }
        for (span, &count) in spans.iter_mut().flat_map(|spans| spans.iter_mut().zip(&counts)) {
            if span.nonzero < count {
                span.include(0.0);
            }
        }
        spans
    }

    /// The reference levels that lack a class. Such a level has no term, but the intercept and the
    /// other levels' terms make one up.
    fn separating_references(&self, free: &[usize]) -> Vec<String> {
        let (work, varying) = (self.training.work, &self.terms.standardiser.terms);
        let (design, mut scratch) = (work.design, Scratch::default());
        let columns = work.shape.data.columns.iter().enumerate();
        let categories = columns.filter(|(_, column)| !column.levels.is_empty());
        let mut names = Vec::new();
        for ((j, column), category) in categories.zip(work.shape.expansion.categories()) {
            let own = || (0..varying.len()).filter(|&k| category.terms.contains(&varying[k]));
            // Of two levels, the one with a term is named already.
            if !(category.has_reference && self.model.intercept)
                || own().count() < 2
                || own().any(|k| free.binary_search(&k).is_err())
            {
                continue;
            }
            let (mut is_seen, mut reference) = (vec![false; self.classes()], column.levels.len());
            for (position, class) in self.labelled_rows() {
                let mut has_term = false;
                design.for_each_nonzero(position, &mut scratch, |term, _| {
                    has_term |= category.terms.contains(&term)
                });
                let cell = work.shape.data.cells.row(design.data_row(position))[j];
                is_seen[class] |= !has_term;
                if !has_term && !cell.is_nan() {
                    reference = cell as usize;
                }
            }
            if let Some(level) = column
                .levels
                .get(reference)
                .filter(|_| is_seen[usize::from(self.training.classes().is_none())..].contains(&false))
            {
                names.push(format!("{}={level}", column.name));
            }
        }
        names
    }

    /// The `free` columns that move the fit's scores the most, from the most down.
    fn suspects(&self, diverging: &Solution, free: &[usize], spans: &[Vec<Span>]) -> Vec<usize> {
        let mut largest = vec![0.0f64; self.terms.columns()];
        for (unknown, b) in diverging.columns.iter().zip(&diverging.coefs) {
            let largest = &mut largest[unknown % self.terms.columns()];
            *largest = largest.max(b.abs());
        }
        let reach = |(&k, spans): (&usize, &Vec<Span>)| {
            let mut whole = Span::EMPTY;
            spans.iter().flat_map(|span| [span.lowest, span.highest]).for_each(|end| whole.include(end));
            (largest[k] * self.terms.standardiser.inverse_scales[k] * (whole.highest - whole.lowest), k)
        };
        let mut reaches: Vec<(f64, usize)> = free.iter().zip(spans).map(reach).collect();
        reaches.sort_by(|a, b| b.0.total_cmp(&a.0));
        reaches.into_iter().take(MOST_SUSPECTS).map(|(_, k)| k).collect()
    }

    /// Some of the `suspects` that separate the classes and have none to spare, in rising order.
    fn fewest_separating(&self, suspects: &[usize]) -> Option<Vec<usize>> {
        let (all, ones) = (&self.terms.standardiser, usize::from(self.model.intercept));
        let [centres, inverse_scales] =
            [&all.centres, &all.inverse_scales].map(|values| pick(values, suspects));
        let few = Standardiser { terms: pick(&all.terms, suspects), centres, inverse_scales };
        let (design, rows) = (self.training.work.design, &self.training.rows);
        let x = RowBlocks::dense(rows.len(), |block| few.columns(design, &rows[block], ones));
        let mut factors = vec![0.0; x.cols()];
        let diverges = |factors: &[f64]| {
            row_solver(Method::Newton, Problem { bounds: &[], ..self.on(&x, factors) }).is_separated()
        };
        diverges(&factors).then_some(())?;
        for place in (0..suspects.len()).rev() {
            factors[place] = f64::INFINITY;
            if !diverges(&factors) {
                factors[place] = 0.0;
            }
        }
        let mut needed: Vec<usize> =
            suspects.iter().zip(factors).filter(|(_, factor)| *factor == 0.0).map(|(&k, _)| k).collect();
        needed.sort_unstable();
        Some(needed)
    }
}
