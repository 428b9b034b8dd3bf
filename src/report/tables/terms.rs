//! The tables with a row per term.

use super::{Rows, Tables, named};
use crate::value::Value;

const INTERCEPT: &str = "(intercept)";

impl<'a> Tables<'a> {
    /// For the models that select terms, how many test splits' fits use each.
    pub fn selection(self) -> Rows<'a> {
        self.by_model(&[named(["term", "selected", "splits", "frequency"])], |subject, row, sink| {
            let splits = subject.result.tests.len();
            for (name, selected) in subject.selections() {
                row.truncate(2);
                row.extend([
                    Value::Text(name),
                    selected.into(),
                    splits.into(),
                    (selected as f64 / splits as f64).into(),
                ]);
                sink(row);
            }
        })
    }

    /// Its last column, the sd of each non-zero term, is for `check` and stays out of the CSV.
    pub fn coefficients(self) -> Rows<'a> {
        self.by_model(&[named(["class", "term", "estimate", "sd"])], |subject, row, sink| {
            let Some((choice, fitted)) = subject.result.last.choice.as_ref().zip(subject.result.last.fit())
            else {
                return;
            };
            for (class, fit) in fitted.model().coefficients() {
                let mut nonzero = fit.terms.iter().zip(fit.coefs.iter().zip(&fit.sds)).peekable();
                let terms = subject.term_names(choice.path).into_iter().enumerate().map(|(j, name)| {
                    match nonzero.next_if(|&(&term, _)| term == j) {
                        Some((_, (&estimate, &sd))) => (name, estimate, Some(sd)),
                        None => (name, 0.0, None),
                    }
                });
                // A survival model's baseline takes the place of an intercept.
                let intercept = choice.curve.is_none().then(|| (INTERCEPT.to_owned(), fit.intercept, None));
                for (name, estimate, sd) in intercept.into_iter().chain(terms) {
                    row.truncate(2);
                    row.extend([subject.class(class), Value::Text(name), estimate.into(), sd.into()]);
                    sink(row);
                }
            }
        })
    }

    pub fn paths(self) -> Rows<'a> {
        self.by_model(
            &[self.param_columns(), named(["class", "term", "estimate"])],
            move |subject, row, sink| {
                for on_path in subject.result.last.entries.chunk_by(|a, b| a.path == b.path) {
                    let names = subject.term_names(on_path[0].path);
                    for (entry, (class, fit)) in on_path.iter().flat_map(|entry| {
                        entry
                            .candidate
                            .fit
                            .iter()
                            .flat_map(|fit| fit.model().coefficients())
                            .map(move |part| (entry, part))
                    }) {
                        let terms =
                            fit.terms.iter().map(|&j| names[j].as_str()).zip(fit.coefs.iter().copied());
                        row.truncate(2);
                        row.extend(self.param_cells(subject.params(entry)));
                        let start = row.len();
                        for (name, estimate) in (fit.intercept != 0.0)
                            .then_some((INTERCEPT, fit.intercept))
                            .into_iter()
                            .chain(terms)
                        {
                            row.truncate(start);
                            row.extend([subject.class(class), name.into(), estimate.into()]);
                            sink(row);
                        }
                    }
                }
            },
        )
    }
}
