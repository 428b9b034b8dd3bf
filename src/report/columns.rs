//! The columns of numbers in the tables that people read, rounded alike in every format.

use super::Row;
use super::standings::{MeanRanks, Standings};
use crate::metrics::Metric;
use crate::value::Value;

pub(super) struct Column {
    /// As in `summary.csv`.
    pub key: String,
    /// By model.
    pub cells: Vec<Cell>,
}

/// Each part is empty if it is undefined.
pub(super) struct Cell {
    pub value: String,
    pub se: String,
}

impl Cell {
    pub fn text(&self) -> String {
        if self.se.is_empty() { self.value.clone() } else { format!("{} ± {}", self.value, self.se) }
    }
}

impl Column {
    /// Its numbers share their decimals, but for those far from the typical size.
    fn new<'a>(key: &str, rows: impl Iterator<Item = Row<'a>> + Clone, wants_se: bool) -> Self {
        let mut sizes: Vec<f64> =
            rows.clone().filter_map(|row| row.number(key)).map(f64::abs).filter(|&size| size > 0.0).collect();
        sizes.sort_by(f64::total_cmp);
        let typical = sizes.get(sizes.len().saturating_sub(1) / 2).copied().unwrap_or(1.0);
        let decimals = (3.0 - typical.log10().floor()).clamp(0.0, 6.0);
        let ordinary = 0.1_f64.powf(decimals)..(100.0 * typical).min(1e7);
        let round = |cell: &Value, digits: usize| match *cell {
            Value::Number(number)
                if number == 0.0 || (typical >= 1e-4 && ordinary.contains(&number.abs())) =>
            {
                format!("{number:.*}", decimals as usize)
            }
            _ => cell.rounded(digits),
        };
        let se_key = format!("{key}_se");
        let cell = |row: Row<'_>| {
            let size = row.number(key).map_or(0.0, f64::abs);
            let se = match row.number(&se_key).filter(|_| wants_se) {
                None => String::new(),
                // Equal values leave a standard error of round-off.
                Some(se) if se < 1e-12 * size => round(&0.0.into(), 2),
                Some(se) if size >= ordinary.end => Value::from(se).rounded(2),
                Some(se) => round(&se.into(), 2),
            };
            Cell { value: round(row.get(key), 3), se }
        };
        Self { key: key.into(), cells: rows.map(cell).collect() }
    }
}

impl Standings<'_> {
    /// `None` if no model has a value.
    pub fn column(&self, key: &str, wants_se: bool) -> Option<Column> {
        self.has(key).then(|| Column::new(key, self.models.iter().map(|model| model.row), wants_se))
    }

    /// A metric at the most honest stage.
    pub fn score_column(&self, metric: Metric, wants_se: bool) -> Option<Column> {
        self.column(&format!("{}_{}", self.stage(), metric.name()), wants_se)
    }

    /// The size of the fit, then the first metric at every stage.
    pub fn main_columns(&self) -> Vec<Column> {
        let score =
            |stage: &str| self.column(&format!("{stage}_{}", self.metric.name()), stage == self.stage());
        [self.column("nonzero", false), score("train"), score("cv"), score("test")]
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn other_columns(&self, wants_se: bool) -> Vec<Column> {
        self.other_metrics.iter().filter_map(|&metric| self.score_column(metric, wants_se)).collect()
    }

    /// Empty unless the data is simulated.
    pub fn truth_columns(&self) -> Vec<Column> {
        let keys = ["relative_risk", "support_f1", "squared_bias", "variance", "noise"];
        keys.into_iter().filter_map(|key| self.column(key, true)).collect()
    }
}

impl MeanRanks<'_> {
    /// Each model's name and mean rank.
    pub fn cells(&self) -> impl Iterator<Item = [String; 2]> {
        let rank = |row: &Row<'_>| row.number("mean_rank").map_or_default(|rank| format!("{rank:.2}"));
        self.rows.iter().map(move |row| [row.text("model").to_owned(), rank(row)])
    }
}
