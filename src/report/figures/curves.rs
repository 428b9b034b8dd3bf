//! Arranges things that have settings into curves along one setting.

use std::collections::{HashMap, HashSet};

use super::figure::thinned;
use crate::keys::Params;
use crate::report::plot::palette::Colour;
use crate::report::plot::{Axis, Mark, Point, Scale, Shape};
use crate::value::Value;

const MOST_POINTS: usize = 120;
/// Among more points, dots would hide the line.
pub const MOST_DOTS: usize = 30;

/// The items that differ only in the setting on the x axis, in its rising order.
pub struct Curve<T> {
    /// The other settings that vary among the curves.
    pub rest: Params,
    pub items: Vec<(f64, T)>,
}

pub struct Curves<T> {
    pub key: &'static str,
    pub curves: Vec<Curve<T>>,
}

impl<T> Curves<T> {
    /// Along the numeric setting with the most values; `None` if none varies. All items have the same keys.
    pub fn new(items: Vec<(Params, T)>) -> Option<Self> {
        let first = items.first()?.0.clone();
        let values = |place: usize| items.iter().filter_map(move |(params, _)| Some(&params.get(place)?.1));
        let varying: Vec<usize> =
            (0..first.len()).filter(|&place| values(place).any(|value| *value != first[place].1)).collect();
        let count = |place: &usize| {
            values(*place).filter_map(Value::as_number).map(f64::to_bits).collect::<HashSet<_>>().len()
        };
        let along = varying.iter().copied().max_by_key(count).filter(|place| count(place) > 1)?;
        let (mut curves, mut places) = (Vec::<Curve<T>>::new(), HashMap::new());
        for (params, item) in items {
            let rest: Params = varying
                .iter()
                .filter(|&&place| place != along)
                .filter_map(|&place| params.get(place))
                .cloned()
                .collect();
            let identity: Vec<String> = rest.iter().map(|(_, value)| value.to_string()).collect();
            let place = *places.entry(identity).or_insert_with(|| {
                curves.push(Curve { rest, items: Vec::new() });
                curves.len() - 1
            });
            curves[place]
                .items
                .extend(params.get(along).and_then(|(_, value)| value.as_number()).map(|x| (x, item)));
        }
        curves.iter_mut().for_each(|curve| curve.items.sort_by(|a, b| a.0.total_cmp(&b.0)));
        Some(Self { key: first[along].0, curves })
    }

    pub fn scale(&self) -> Scale {
        Scale::of_grid(self.curves.iter().flat_map(|curve| &curve.items).map(|(x, _)| *x))
    }

    pub fn axis(&self) -> Axis {
        Axis::new(self.key, self.scale())
    }
}

impl<T> Curve<T> {
    /// Such as `degree=3, l1_ratio=0.5`.
    pub fn label(&self) -> String {
        self.rest
            .iter()
            .map(|(key, value)| format!("{key}={}", value.rounded(3)))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// `name`, with the curve's label if it has one.
    pub fn title(&self, name: &str) -> String {
        if self.rest.is_empty() { name.into() } else { format!("{name} ({})", self.label()) }
    }

    /// Thinned, if there are many.
    pub fn points(&self, y: impl Fn(&T) -> f64) -> Vec<Point> {
        thinned(&self.items.iter().map(|(x, item)| [*x, y(item)]).collect::<Vec<_>>(), MOST_POINTS)
    }

    /// What a scale must hold: the scores, and the error bars that are not wild.
    pub fn extent(&self, score: impl Fn(&T) -> [f64; 2]) -> Vec<f64> {
        let ends = |[value, se]: [f64; 2]| {
            let reach = if se < value.abs() / 2.0 { se } else { 0.0 };
            [value - reach, value + reach]
        };
        self.items.iter().flat_map(|(_, item)| ends(score(item))).collect()
    }

    /// One standard error each way.
    pub fn error_bars(&self, score: impl Fn(&T) -> [f64; 2]) -> Shape {
        let bar = |(x, item): &(f64, T)| {
            let [value, se] = score(item);
            [[*x, value - se], [*x, value + se]]
        };
        Shape::Segments(thinned(&self.items.iter().map(bar).collect::<Vec<_>>(), MOST_POINTS))
    }
}

/// A line, with dots if its points are few.
pub fn series(points: Vec<Point>, colour: Colour, label: impl Into<String>) -> impl Iterator<Item = Mark> {
    let dots = (points.len() <= MOST_DOTS).then(|| Shape::Dots(points.clone()).coloured(colour));
    [Shape::Line(points).labelled(colour, label)].into_iter().chain(dots)
}

pub fn heights(points: &[Point]) -> impl Iterator<Item = f64> {
    points.iter().map(|[_, y]| *y)
}
