//! Writes SVG's numbers and text.

use std::fmt::{self, Display, Write};

use crate::error::printable;

pub const FONT_SIZE: f64 = 12.0;

/// A length, to a tenth of a pixel. It is a plain number whatever it is given.
pub struct Px(pub f64);

impl Display for Px {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tenths = (self.0 * 10.0).round() as i32;
        let (sign, size) = (if tenths < 0 { "-" } else { "" }, tenths.unsigned_abs());
        if size % 10 == 0 {
            write!(f, "{sign}{}", size / 10)
        } else {
            write!(f, "{sign}{}.{}", size / 10, size % 10)
        }
    }
}

/// An estimate, as the reader's font is unknown.
pub fn text_width(text: &str) -> f64 {
    let ems = |character: char| match character {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | ' ' | '.' | ',' | '-' | '[' | ']' | '(' | ')' => 0.34,
        'm' | 'w' | 'A'..='Z' | '%' | '@' | '&' => 0.8,
        '\u{2e80}'.. => 1.2,
        _ => 0.58,
    };
    FONT_SIZE * text.chars().map(ems).sum::<f64>()
}

/// Cuts the middle out of a long text, as names often differ only at their ends.
pub fn shortened(text: &str, room: f64) -> String {
    let text = printable(text);
    let (width, count) = (text_width(&text), text.chars().count());
    if width <= room {
        return text;
    }
    let kept = ((room - FONT_SIZE) / width * count as f64 / 2.0) as usize;
    text.chars().take(kept).chain(['…']).chain(text.chars().skip(count - kept)).collect()
}

pub fn escaped(text: &str) -> String {
    // XML forbids these two, and the control characters.
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    maud::html!((text)).into_string()
}

/// A number's label as markup, with a true minus sign and a raised exponent.
pub fn typeset(number: &str) -> String {
    let number = number.replace('-', "−");
    let Some((mantissa, exponent)) = number.split_once('e') else { return number };
    let factor = if mantissa == "1" { String::new() } else { format!("{mantissa}×") };
    format!(r#"{factor}10<tspan dy="-5" font-size="9">{exponent}</tspan>"#)
}

/// An SVG document under way.
#[derive(Default)]
pub struct Canvas(pub String);

impl Canvas {
    pub fn add(&mut self, markup: fmt::Arguments<'_>) {
        let _ = self.0.write_fmt(markup);
    }

    /// Centred on `y`. `markup` is already escaped.
    pub fn text(&mut self, [x, y]: [f64; 2], anchor: &str, attributes: &str, markup: &str) {
        let (x, y) = (Px(x), Px(y + 0.35 * FONT_SIZE));
        self.add(format_args!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}"{attributes}>{markup}</text>"#));
    }
}
