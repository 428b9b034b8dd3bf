//! Lays out a chart: its title, panels, axes and legend.

use super::marks::Frame;
use super::palette::INK;
use super::svg::{Canvas, Px, escaped, shortened, text_width, typeset};
use super::{Axis, Chart, Mark, Panel, Point};

const WIDTH: f64 = 460.0;
const SMALL_PANEL: Point = [168.0, 140.0];
const MOST_COLUMNS: usize = 5;
const LINE: f64 = 16.0;
const GAP: f64 = 12.0;

struct Tick {
    /// Of the way from the left, or from the top.
    share: f64,
    markup: String,
    width: f64,
}

impl Axis {
    fn share(&self, value: f64, is_vertical: bool) -> f64 {
        let share = self.scale.share(value);
        if is_vertical && self.bands.is_empty() { 1.0 - share } else { share }
    }

    fn ticks(&self, length: f64, is_vertical: bool) -> Vec<Tick> {
        let number = |(value, label): &(f64, String)| Tick {
            share: self.share(*value, is_vertical),
            markup: typeset(label),
            width: text_width(label) + if label.contains('e') { 10.0 } else { 0.0 },
        };
        let band = |(index, name): (usize, &String)| {
            let name =
                shortened(name, if is_vertical { 150.0 } else { length / self.bands.len() as f64 - 2.0 });
            Tick {
                share: self.share(index as f64, is_vertical),
                markup: escaped(&name),
                width: text_width(&name),
            }
        };
        if !self.bands.is_empty() {
            return self.bands.iter().enumerate().map(band).collect();
        }
        let ticks = self.scale.ticks((length / if is_vertical { 32.0 } else { 42.0 }).max(6.0));
        let room = length / ticks.len() as f64;
        let is_crowded = !is_vertical && ticks.iter().any(|tick| number(tick).width + 6.0 > room);
        ticks.iter().step_by(if is_crowded { 2 } else { 1 }).map(number).collect()
    }
}

impl Chart {
    fn columns(&self) -> usize {
        let count = self.panels.len().max(1);
        count.div_ceil(count.div_ceil(MOST_COLUMNS))
    }

    /// Whether it needs more room than a single panel does.
    pub fn is_wide(&self) -> bool {
        self.columns() > 2
    }

    /// A whole document, which can also stand inside HTML.
    pub fn svg(&self) -> String {
        let (count, columns) = (self.panels.len(), self.columns());
        let height = match self.y.bands.len() as f64 {
            _ if count > 1 => SMALL_PANEL[1],
            0.0 => 230.0,
            bands if self.x.bands.is_empty() => (22.0 * bands).max(110.0),
            _ => 230.0,
        };
        let y_ticks = self.y.ticks(height, true);
        let left = y_ticks.iter().map(|tick| tick.width).fold(0.0, f64::max)
            + if self.y.title.is_empty() { 16.0 } else { 34.0 };
        let left = left.round();
        let width =
            if self.is_wide() { SMALL_PANEL[0] } else { ((WIDTH - left) / columns as f64 - GAP).floor() };
        let (x_ticks, right) = (self.x.ticks(width, false), left + columns as f64 * (width + GAP));
        let heading = LINE * self.panels.iter().map(|panel| panel.heading.len()).max().unwrap_or(0) as f64;

        let mut canvas = Canvas::default();
        let title = escaped(&shortened(&self.title, (right - 16.0) / 1.15));
        canvas.text([8.0, 14.0], "start", r#" font-size="13" font-weight="bold""#, &title);
        let (top, mut bottom) = (32.0 + heading, 0.0);
        for (index, panel) in self.panels.iter().enumerate() {
            let corner = [
                left + (index % columns) as f64 * (width + GAP),
                top + (index / columns) as f64 * (height + heading + GAP),
            ];
            self.draw_panel(&mut canvas, panel, corner, [width, height], [&x_ticks, &y_ticks]);
            bottom = corner[1] + height;
            for tick in y_ticks.iter().filter(|_| index % columns == 0) {
                canvas.text([left - 7.0, corner[1] + tick.share * height], "end", "", &tick.markup);
            }
            for tick in x_ticks.iter().filter(|_| index + columns >= count) {
                let x = (corner[0] + tick.share * width).min(right - tick.width / 2.0);
                canvas.text([x, bottom + 14.0], "middle", "", &tick.markup);
            }
        }
        let x_title = escaped(&shortened(&self.x.title, right - left));
        canvas.text([(left + right - GAP) / 2.0, bottom + 33.0], "middle", "", &x_title);
        let y_title = escaped(&shortened(&self.y.title, bottom - top + 40.0));
        canvas.text([-(top + bottom) / 2.0, 13.0], "middle", r#" transform="rotate(-90)""#, &y_title);
        let (width, height) = (Px(right), Px(self.draw_legend(&mut canvas, bottom + 38.0, right) + 12.0));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             role=\"img\" font-family=\"Helvetica,Arial,sans-serif\" font-size=\"12\" fill=\"{INK}\" stroke-linecap=\"round\" \
             stroke-linejoin=\"round\"><title>{}</title><rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>{}</svg>\n",
            escaped(&self.title),
            canvas.0
        )
    }

    fn draw_panel(
        &self,
        canvas: &mut Canvas,
        panel: &Panel,
        [left, top]: Point,
        size: Point,
        ticks: [&[Tick]; 2],
    ) {
        for (line, text) in panel.heading.iter().enumerate() {
            let y = top - LINE * (panel.heading.len() - line) as f64 + 6.0;
            let style = if line == 0 { r#" font-weight="bold""# } else { r##" fill="#555""## };
            canvas.text([left, y], "start", style, &escaped(&shortened(text, size[0] - 8.0)));
        }
        let [x, y, width, height] = [left, top, size[0], size[1]].map(Px);
        let across = ticks[0]
            .iter()
            .filter(|_| self.x.bands.is_empty())
            .map(|tick| format!("M{} 0v{height}", Px(tick.share * size[0])));
        let grid: String = across
            .chain(ticks[1].iter().map(|tick| format!("M0 {}h{width}", Px(tick.share * size[1]))))
            .collect();
        // An inner `svg` clips without an id, which would clash between the charts of a page.
        let place = format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#);
        canvas.add(format_args!(r##"<svg {place}><path d="{grid}" stroke="#ececec"/>"##));
        let to_pixel = |[x, y]: Point| [self.x.share(x, false) * size[0], self.y.share(y, true) * size[1]];
        panel.marks.iter().for_each(|mark| mark.draw(canvas, &Frame { size, place: &to_pixel }));
        canvas.add(format_args!(r##"</svg><rect {place} fill="none" stroke="#999"/>"##));
    }

    /// In lines below `y`. Returns where the last one is.
    fn draw_legend(&self, canvas: &mut Canvas, mut y: f64, right: f64) -> f64 {
        let mut keys: Vec<&Mark> = Vec::new();
        for mark in self.panels.iter().flat_map(|panel| &panel.marks) {
            if !mark.label.is_empty() && keys.iter().all(|key| key.label != mark.label) {
                keys.push(mark);
            }
        }
        let mut x = right;
        for key in keys {
            let label = shortened(&key.label, 260.0);
            let width = 21.0 + text_width(&label);
            if x + width > right - 4.0 {
                (x, y) = (GAP, y + LINE + 2.0);
            }
            key.draw_key(canvas, [x, y]);
            canvas.text([x + 21.0, y], "start", "", &escaped(&label));
            x += width + GAP;
        }
        y
    }
}
