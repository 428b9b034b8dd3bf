//! The columns that an experiment uses, with their types settled.

use serde::{Deserialize, Serialize};

use super::Transform;
use super::cells::Cells;
use super::dates::DatePart;
use super::formats::header::simplified;
use super::labels::{Label, Labels};
use super::response::{Classes, Observed, OffsetKind, Response, TargetKind, TargetRange, Task};
use crate::error::{Mistake, excerpt};

/// Larger values would overflow a squared error's variance.
pub(super) const LARGEST_TARGET: f64 = 1e75;

/// A feature column.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Column {
    pub name: String,
    /// A category's values in sort order, which its cells index. Empty for numbers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub levels: Vec<Label>,
    /// Whether its gaps get a term of their own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub indicates_gaps: bool,
    /// Set if it is no feature, but gives each row's offset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<OffsetKind>,
    /// Set if it is part of a date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date: Option<DatePart>,
    /// What a model will put its new values through, which they must suit.
    #[serde(skip)]
    pub transform: Option<Transform>,
}

impl Column {
    pub fn numeric(name: String) -> Self {
        Self { name, levels: Vec::new(), indicates_gaps: false, offset: None, date: None, transform: None }
    }

    /// The file's column that it is read from.
    pub fn source(&self) -> &str {
        self.date.as_ref().map_or(&self.name, |date| &date.source)
    }
}

/// Something about the data that deserves a second look.
#[derive(Clone, Debug)]
pub struct Note {
    pub message: String,
    pub remedy: String,
}

/// The columns that an experiment uses.
#[derive(Default)]
pub struct Dataset {
    pub columns: Vec<Column>,
    pub response: Response,
    /// Each row has its features, its response, and the codes of `labels`.
    pub cells: Cells,
    /// The columns that splits refer to.
    pub(super) labels: Vec<Labels>,
    /// Whether missing features are filled in, here and in `predict`.
    pub imputes: bool,
    /// Whether each column with gaps also gets a term for them.
    pub indicates: bool,
    /// Each row's place among the file's data rows. Empty if none was dropped.
    pub(super) file_rows: Vec<u32>,
    pub dropped_rows: usize,
    pub notes: Vec<Note>,
    /// How many of the last rows were drawn only to test on.
    pub fresh_rows: usize,
    /// Each feature's largest absolute value.
    pub magnitudes: Vec<f64>,
    /// How many values each feature lacks.
    pub gaps: Vec<usize>,
    /// Identifies the parsed values and the names, whatever file they came from. Sparse cells differ
    /// from dense ones, because their fits round differently and must not share a cache entry.
    pub digest: String,
}

impl Dataset {
    /// Fills in what follows from the cells: `magnitudes`, `gaps` and `digest`.
    pub(super) fn summarised(mut self) -> Self {
        let mut hasher = blake3::Hasher::new();
        let mut add = |name: &str| {
            hasher.update(&(name.len() as u64).to_le_bytes()).update(name.as_bytes());
        };
        self.columns.iter().for_each(|column| add(&column.name));
        add(&self.response.name);
        let categories = self.columns.iter().map(|column| (&column.name, &column.levels));
        let labels = self.labels.iter().map(|labels| (&labels.name, &labels.levels));
        let classes = self.classes().into_iter().map(|classes| (&self.response.name, &classes.levels));
        for (name, levels) in labels.chain(categories).chain(classes).filter(|(_, levels)| !levels.is_empty())
        {
            add(name);
            levels.iter().for_each(|level| add(&level.to_string()));
        }
        self.classes().into_iter().for_each(|classes| add(&format!("positive {}", classes.positive)));
        for (flag, name) in [
            (self.response.is_weighted, "weighted"),
            (self.imputes, "imputed"),
            (self.indicates, "indicated"),
            (self.task() == Task::Survival, "censored"),
        ] {
            if flag {
                add(name);
            }
        }
        if let Some((column, kind)) = self.response.offset.as_ref().zip(self.response.offset_kind()) {
            add(&format!("{} {}", kind.key(), column.name));
        }
        hasher.update(bytemuck::cast_slice(&self.file_rows));
        let (magnitudes, gaps) = self.cells.summarise(&mut hasher);
        for (column, &count) in self.columns.iter_mut().zip(&gaps) {
            column.indicates_gaps = self.indicates && count > 0;
        }
        Self { magnitudes, gaps, digest: hasher.finalize().to_hex()[..32].to_owned(), ..self }
    }

    /// Empty in a regression.
    pub fn class_names(&self) -> Vec<String> {
        self.classes().into_iter().flat_map(|classes| &classes.levels).map(Label::to_string).collect()
    }

    /// Of two classes.
    pub fn positive_class(&self) -> Option<String> {
        let classes = self.classes().filter(|classes| classes.levels.len() == 2)?;
        Some(self.class_names().swap_remove(classes.positive))
    }

    pub fn rows(&self) -> usize {
        self.cells.rows()
    }

    pub fn task(&self) -> Task {
        self.response.task()
    }

    /// `None` unless the task is a classification.
    pub fn classes(&self) -> Option<&Classes> {
        if let TargetKind::Class(classes) = &self.response.kind { Some(classes) } else { None }
    }

    /// The response of some rows.
    pub fn observe(&self, rows: impl Iterator<Item = u32> + Clone) -> Observed {
        let (targets, weights) = rows.clone().map(|row| (self.target(row), self.weight(row))).unzip();
        let cells = |place: usize| rows.clone().map(|row| self.cells.trailing(row, place)).collect();
        let events = (self.task() == Task::Survival).then(|| cells(self.response.width() - 1));
        Observed {
            targets,
            weights,
            offsets: self.response.offset_place().map(cells),
            events: events.unwrap_or_default(),
        }
    }

    /// What splits keep in proportion: a row's class, or whether it has an event. 0 in a regression.
    pub fn stratum(&self, row: u32) -> usize {
        match self.task() {
            Task::Regression => 0,
            Task::Classification => self.target(row) as usize,
            Task::Survival => self.cells.trailing(row, self.response.width() - 1) as usize,
        }
    }

    /// Names the first row whose target is out of the `range` that `user` needs.
    pub fn ensure_targets(&self, range: TargetRange, user: &str, remedy: &str) -> Result<(), Mistake> {
        let (lowest, needed) = match range {
            TargetRange::Any => return Ok(()),
            TargetRange::NotNegative => (0.0, "never negative"),
            TargetRange::Positive => (f64::MIN_POSITIVE, "always positive"),
        };
        (0..self.rows() as u32).find(|&row| self.target(row) < lowest).map_or(Ok(()), |row| {
            let (number, target) = (self.file_row(row) + 1, self.target(row));
            let message =
                format!("{user} needs a target that is {needed}, but data row {number} has {target}");
            Err(Mistake::new(message, format!("mend the row, or {remedy}")))
        })
    }

    /// Names the first row in which a feature, or the target if `column` is `None`, does not suit a `transform`.
    pub fn ensure_transformable(&self, column: Option<usize>, transform: Transform) -> Result<(), Mistake> {
        let name = excerpt(column.map_or(&self.response.name, |j| &self.columns[j].name));
        (0..self.rows() as u32).try_for_each(|row| {
            let value = column.map_or(self.target(row), |j| self.cells.feature(row, j));
            transform.check(value).map_err(|mistake| {
                let other = match column {
                    _ if value == 0.0 => "use \"log1p\", which takes 0",
                    Some(_) => "use \"yeo_johnson\", which takes any number",
                    None => "go without the transform",
                };
                let message =
                    format!("in data row {} of `{name}`, {}", self.file_row(row) + 1, mistake.message);
                Mistake::new(message, format!("{}, or {other}", mistake.remedy))
            })
        })
    }

    /// A number, or a class's index.
    #[inline]
    pub fn target(&self, row: u32) -> f64 {
        self.cells.trailing(row, 0)
    }

    #[inline]
    pub fn weight(&self, row: u32) -> f64 {
        if self.response.is_weighted { self.cells.trailing(row, 1) } else { 1.0 }
    }

    /// The number that reports give a row: it counts the file's data rows from 0.
    pub fn file_row(&self, row: u32) -> usize {
        *self.file_rows.get(row as usize).unwrap_or(&row) as usize
    }

    /// The weighted population variance of the target over some rows.
    pub fn target_variance(&self, rows: impl Iterator<Item = u32>) -> f64 {
        let (targets, weights) = rows.map(|row| (self.target(row), self.weight(row))).unzip();
        Observed { targets, weights, offsets: None, events: Vec::new() }.target_variance()
    }

    pub fn splits_by_codes(&self) -> bool {
        self.labels.iter().flat_map(|labels| &labels.levels).any(Label::is_code)
    }

    /// A column that the splits refer to, and each row's index into its levels.
    pub fn labels(&self, name: &str) -> Option<(&Labels, impl Fn(u32) -> usize)> {
        let is_alike = |labels: &Labels| simplified(&labels.name) == simplified(name);
        let exact = self.labels.iter().position(|labels| labels.name == name);
        let index = exact.or_else(|| self.labels.iter().position(is_alike))?;
        let place = self.response.width() + index;
        Some((&self.labels[index], move |row: u32| self.cells.trailing(row, place) as usize))
    }
}
