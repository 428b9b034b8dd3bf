//! A dataset of a survey's shape, on which models can say what they would cost.

use ndarray::Array2;

use super::{Feature, Survey};
use crate::data::{Cells, Classes, Column, Dataset, Label, Response, SparseRows, TargetKind};

impl Survey {
    /// Its cells mean nothing.
    pub fn stand_in(&self) -> Dataset {
        let column = |name: String, terms: usize, indicates_gaps: bool| {
            let levels = (0..terms).filter(|_| terms > 1).map(|level| Label::Number(level as f64)).collect();
            Column { levels, indicates_gaps, ..Column::numeric(name) }
        };
        let of_feature = |Feature { name, terms, has_gaps, date_parts, .. }: &Feature| match &date_parts[..] {
            [] => vec![column(name.clone(), *terms, *has_gaps)],
            parts => parts
                .iter()
                .enumerate()
                .map(|(k, &terms)| {
                    column(
                        format!("{name}.{}", if k == 0 { "time".into() } else { k.to_string() }),
                        terms,
                        *has_gaps,
                    )
                })
                .collect(),
        };
        let (columns, targets): (Vec<Column>, _) =
            (self.features.iter().flat_map(of_feature).collect(), Array2::zeros((self.rows, 1)));
        let cells = match self.sparse_entries {
            Some(entries) => Cells::sparse(
                SparseRows { values: vec![0.0; entries], ..SparseRows::default() },
                columns.len(),
                targets,
            ),
            None => Cells::dense(targets, 0),
        };
        let levels: Vec<Label> = self.classes.iter().map(|(class, _)| class.clone()).collect();
        let kind = if levels.is_empty() {
            TargetKind::Number
        } else {
            TargetKind::Class(Classes { levels, positive: 0, spellings: Vec::new() })
        };
        let gaps = columns.iter().map(|column| usize::from(column.indicates_gaps)).collect();
        Dataset {
            columns,
            cells,
            gaps,
            imputes: true,
            indicates: true,
            response: Response { kind, ..Response::default() },
            ..Dataset::default()
        }
    }
}
