//! The tables with a row per data row.

use super::{Rows, Subject, Tables, named};
use crate::data::Task;
use crate::linalg::first_largest;

impl<'a> Tables<'a> {
    pub fn predictions(self) -> Rows<'a> {
        let plan = &self.results.plan;
        let mut classes: Vec<String> = Vec::new();
        for name in plan.datasets.iter().flat_map(|dataset| dataset.data.class_names()) {
            if !classes.contains(&name) {
                classes.push(name);
            }
        }
        let columns = [
            named(["split", "row", "prediction"]),
            classes.iter().map(|class| format!("p_{class}")).collect(),
        ];
        self.by_model(&columns, move |Subject { dataset, result, .. }, row, sink| {
            let (data, names) = (&dataset.data, dataset.data.class_names());
            let places: Vec<Option<usize>> =
                classes.iter().map(|class| names.iter().position(|name| name == class)).collect();
            dataset.for_each_split(plan.experiment.seed, |split, test, fold| {
                let predictions = result.tests[split]
                    .choice
                    .iter()
                    .flat_map(|choice| choice.predictions.chunks(names.len().max(1)));
                for (&data_row, own) in test.held_out(fold).iter().zip(predictions) {
                    let prediction = if data.task() != Task::Classification {
                        own[0].into()
                    } else {
                        names[first_largest(own)].as_str().into()
                    };
                    row.truncate(2);
                    row.extend([split.into(), data.file_row(data_row).into(), prediction]);
                    row.extend(places.iter().map(|place| place.map(|class| own[class]).into()));
                    sink(row);
                }
            });
        })
    }

    /// With classes, each is the probability of the row's own class.
    pub fn spot_predictions(self) -> Rows<'a> {
        self.by_model(&[named(["row", "class", "prediction"])], |subject, row, sink| {
            let tunings = [&subject.result.last].into_iter().chain(subject.result.tests.first());
            let mut spots = tunings.filter_map(|tuning| Some(&tuning.choice.as_ref()?.spot_predictions));
            for &(data_row, prediction) in spots.find(|spots| !spots.is_empty()).into_iter().flatten() {
                let data = &subject.dataset.data;
                row.truncate(2);
                row.extend([
                    data.file_row(data_row).into(),
                    subject.class(Some(data.target(data_row) as usize)),
                    prediction.into(),
                ]);
                sink(row);
            }
        })
    }

    pub fn splits(self) -> Rows<'a> {
        let plan = &self.results.plan;
        Rows::new(named(["dataset", "split", "row", "role"]), move |sink| {
            for dataset in plan.datasets.iter() {
                dataset.for_each_split(plan.experiment.seed, |split, test, fold| {
                    let mut rows: Vec<(u32, &str)> = test
                        .each_training_row(Some(fold))
                        .map(|row| (row, "train"))
                        .chain(test.held_out(fold).iter().map(|&row| (row, "test")))
                        .collect();
                    rows.sort();
                    rows.into_iter().for_each(|(row, role)| {
                        sink(&[
                            dataset.name.as_str().into(),
                            split.into(),
                            dataset.data.file_row(row).into(),
                            role.into(),
                        ])
                    });
                });
            }
        })
    }
}
