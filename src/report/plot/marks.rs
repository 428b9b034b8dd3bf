//! What is drawn inside a panel.

use std::fmt::Write;

use super::palette::Colour;
use super::svg::{Canvas, Px, escaped};

pub type Point = [f64; 2];

/// Points with an undefined coordinate are left out.
#[derive(Clone)]
pub enum Shape {
    Line(Vec<Point>),
    Dashes(Vec<Point>),
    /// Thin separate lines, such as error bars.
    Segments(Vec<[Point; 2]>),
    /// Each of these three turns into an arrowhead at the edge if it is off the scale.
    Dots(Vec<Point>),
    /// Small and translucent, for many points.
    Cloud(Vec<Point>),
    /// Singles out a point.
    Ring(Point),
    /// By opposite corners.
    Boxes(Vec<[Point; 2]>),
    Text(Point, String),
}

#[derive(Clone)]
pub struct Mark {
    shape: Shape,
    colour: Colour,
    /// Its entry in the legend, unless empty.
    pub(super) label: String,
}

impl Shape {
    pub fn coloured(self, colour: Colour) -> Mark {
        self.labelled(colour, "")
    }

    pub fn labelled(self, colour: Colour, label: impl Into<String>) -> Mark {
        Mark { shape: self, colour, label: label.into() }
    }
}

/// A panel's size, and how its data map to pixels from its top left corner.
pub(super) struct Frame<'a> {
    pub size: Point,
    pub place: &'a dyn Fn(Point) -> Point,
}

impl Frame<'_> {
    /// Far enough out that a line towards it keeps its direction, to the eye.
    fn pixel(&self, point: Point) -> Option<Point> {
        let pixel = (self.place)(point);
        (!pixel[0].is_nan() && !pixel[1].is_nan()).then(|| pixel.map(|at| at.clamp(-2e4, 2e4)))
    }

    fn line(&self, points: &[Point], path: &mut String) {
        let mut command = 'M';
        for &point in points {
            command = self.pixel(point).map_or('M', |[x, y]| {
                let _ = write!(path, "{command}{} {}", Px(x), Px(y));
                'L'
            });
        }
    }

    /// The paths of the points in view, and of arrowheads towards the others.
    fn dots(&self, points: &[Point]) -> [String; 2] {
        let (mut dots, mut arrows) = (String::new(), String::new());
        for [x, y] in points.iter().filter_map(|&point| self.pixel(point)) {
            let (left, top) = (x.clamp(0.0, self.size[0]), y.clamp(0.0, self.size[1]));
            let (path, rest) = match () {
                () if y != top => (&mut arrows, if y < top { "l4 8h-8z" } else { "l4-8h-8z" }),
                () if x != left => (&mut arrows, if x < left { "l8 4v-8z" } else { "l-8 4v-8z" }),
                () => (&mut dots, "h.01"),
            };
            let _ = write!(path, "M{} {}{rest}", Px(left), Px(top));
        }
        [dots, arrows]
    }
}

impl Mark {
    pub(super) fn draw(&self, canvas: &mut Canvas, frame: &Frame<'_>) {
        let (colour, mut path, mut filled) = (self.colour, String::new(), String::new());
        let mut stroke = r#"stroke-width="1.8""#;
        match &self.shape {
            Shape::Line(points) => frame.line(points, &mut path),
            Shape::Dashes(points) => {
                frame.line(points, &mut path);
                stroke = r#"stroke-width="1.2" stroke-dasharray="4 4""#;
            }
            Shape::Segments(segments) => {
                segments.iter().for_each(|ends| frame.line(ends, &mut path));
                stroke = r#"stroke-width="1.1""#;
            }
            Shape::Dots(points) => ([path, filled], stroke) = (frame.dots(points), r#"stroke-width="6""#),
            Shape::Cloud(points) => {
                ([path, filled], stroke) = (frame.dots(points), r#"stroke-width="4" stroke-opacity=".6""#);
            }
            Shape::Ring(point) => {
                [path, filled] = frame.dots(&[*point]);
                path = path.replace("h.01", "m-6 0a6 6 0 0 0 12 0a6 6 0 0 0-12 0");
                canvas
                    .add(format_args!(r##"<path d="{path}" fill="none" stroke="#fff" stroke-width="4"/>"##));
            }
            Shape::Boxes(boxes) => {
                for (a, b) in boxes.iter().filter_map(|&[a, b]| frame.pixel(a).zip(frame.pixel(b))) {
                    let _ = write!(filled, "M{0} {1}H{2}V{3}H{0}z", Px(a[0]), Px(a[1]), Px(b[0]), Px(b[1]));
                }
            }
            Shape::Text(point, text) => {
                if let Some(pixel) = frame.pixel(*point) {
                    canvas.text(pixel, "middle", &format!(r#" fill="{colour}""#), &escaped(text));
                }
            }
        }
        if !path.is_empty() {
            canvas.add(format_args!(r#"<path d="{path}" fill="none" stroke="{colour}" {stroke}/>"#));
        }
        if !filled.is_empty() {
            // Smoothed edges would show as seams between boxes.
            let edges =
                if let Shape::Boxes(_) = self.shape { r#" shape-rendering="crispEdges""# } else { "" };
            canvas.add(format_args!(r#"<path d="{filled}" fill="{colour}"{edges}/>"#));
        }
    }

    /// Its sample in a legend, 16 pixels wide from `[x, y]`.
    pub(super) fn draw_key(&self, canvas: &mut Canvas, [x, y]: Point) {
        let (ends, centre) = ([[x, y], [x + 16.0, y]], [x + 8.0, y]);
        let shape = match self.shape {
            Shape::Line(_) => Shape::Line(ends.into()),
            Shape::Dashes(_) => Shape::Dashes(ends.into()),
            Shape::Segments(_) => Shape::Segments(vec![ends]),
            Shape::Dots(_) => Shape::Dots(vec![centre]),
            Shape::Cloud(_) => Shape::Cloud(vec![centre]),
            Shape::Ring(_) => Shape::Ring(centre),
            Shape::Boxes(_) | Shape::Text(..) => {
                Shape::Boxes(vec![[[x + 3.0, y - 6.0], [x + 15.0, y + 6.0]]])
            }
        };
        shape.coloured(self.colour).draw(canvas, &Frame { size: [f64::MAX; 2], place: &|pixel| pixel });
    }
}
