//! A finished figure, and the thinning that keeps one small.

use crate::report::plot::Chart;

pub struct Figure {
    /// For its file's name.
    pub kind: &'static str,
    pub svg: String,
    pub is_wide: bool,
    pub caption: String,
}

impl Figure {
    pub(super) fn new(kind: &'static str, chart: &Chart, caption: impl Into<String>) -> Self {
        Self { kind, svg: chart.svg(), is_wide: chart.is_wide(), caption: caption.into() }
    }
}

/// At most `most` items, evenly spread, with the first and the last.
pub(super) fn thinned<T: Clone>(items: &[T], most: usize) -> Vec<T> {
    if items.len() <= most {
        return items.to_vec();
    }
    (0..most).map(|i| items[i * (items.len() - 1) / (most - 1)].clone()).collect()
}
