//! Charts as SVG: one or more panels that share their axes.

mod layout;
mod marks;
pub mod palette;
mod scale;
mod svg;

pub use self::marks::{Mark, Point, Shape};
pub use self::scale::Scale;

pub struct Axis {
    title: String,
    scale: Scale,
    /// The names of the positions 0, 1, … Empty on an axis of numbers.
    bands: Vec<String>,
}

impl Axis {
    pub fn new(title: impl Into<String>, scale: Scale) -> Self {
        Self { title: title.into(), scale, bands: Vec::new() }
    }

    /// The first name is on the left, or at the top.
    pub fn bands(title: impl Into<String>, names: Vec<String>) -> Self {
        Self { title: title.into(), scale: Scale::exact(-0.5, names.len() as f64 - 0.5, false), bands: names }
    }
}

pub struct Panel {
    /// Up to two lines above it.
    pub heading: Vec<String>,
    /// Later ones are drawn on top.
    pub marks: Vec<Mark>,
}

pub struct Chart {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub panels: Vec<Panel>,
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Axis, y: Axis, marks: Vec<Mark>) -> Self {
        Self { title: title.into(), x, y, panels: vec![Panel { heading: Vec::new(), marks }] }
    }
}
