//! The ways to write one number, which may be different codes: `0231` and `231`, `3.1` and `3.10`.

/// From here on, neighbouring integers are the same `f64`.
pub const FIRST_INEXACT: f64 = (1u64 << 53) as f64;

/// Whether the number that `text` is would be printed as `text`, so that reading it loses nothing.
pub fn is_plainest(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let has_point = digits.contains(&b'.');
    digits.len() <= 15
        && digits.iter().all(|&byte| byte.is_ascii_digit() || byte == b'.')
        && !matches!(digits, [] | [b'.', ..] | [.., b'.'] | [b'0', b'0'..=b'9', ..])
        && !(has_point && digits.ends_with(b"0"))
        && text != b"-0"
}

/// A numeral without what never tells codes apart: a plus, grouping, and the `.0` of an integer.
pub fn essential(numeral: &str, decimal: u8) -> String {
    let (whole, fraction) = numeral.split_once(char::from(decimal)).unwrap_or((numeral, ""));
    let is_negative = numeral.starts_with(['-', '−']) && numeral.contains(|c| matches!(c, '1'..='9'));
    let digits: String = whole.chars().filter(char::is_ascii_alphanumeric).collect();
    let (sign, digits) = (if is_negative { "-" } else { "" }, if digits.is_empty() { "0" } else { &digits });
    match fraction.bytes().all(|byte| byte == b'0') {
        true => format!("{sign}{digits}"),
        false => format!("{sign}{digits}.{fraction}"),
    }
}

/// The forms that a column's numerals take, as a set of bits. It is cheap enough to keep for every
/// cell, and shows of nearly all columns that no number in them is written in two ways.
#[derive(Clone, Copy, Default)]
pub struct Shapes(u64);

impl Shapes {
    /// Bit k is for k decimal places, and this many bits higher if the last digit is 0.
    const LAST_ZERO: usize = 8;
    /// The bit for a length of 0, which those for the other lengths follow.
    const LENGTHS: usize = 16;
    const LONGEST: usize = 40;
    const LEADING_ZERO: u64 = 1 << 61;
    const EXPONENT: u64 = 1 << 62;
    const INEXACT: u64 = 1 << 63;

    /// For a numeral of up to 16 bytes with up to 7 `places`, at the start of `window`.
    #[inline(always)]
    pub fn add_short(&mut self, window: &[u8; 24], length: usize, places: usize) {
        let last_zero = usize::from(window[length.wrapping_sub(1) % 16] == b'0');
        self.0 |= 1 << (places + Self::LAST_ZERO * last_zero) | 1 << (Self::LENGTHS + length);
        if (window[0] == b'0') & window[1].is_ascii_digit() && length > 1 {
            self.0 |= Self::LEADING_ZERO;
        }
    }

    #[inline]
    pub fn add(&mut self, numeral: &[u8], value: f64, decimal: u8) {
        self.0 |= 1 << (Self::LENGTHS + numeral.len().min(Self::LONGEST));
        if let [b'0', b'0'..=b'9', ..] = numeral {
            self.0 |= Self::LEADING_ZERO;
        }
        if value.abs() >= FIRST_INEXACT && numeral[1..].iter().all(u8::is_ascii_digit) {
            self.0 |= Self::INEXACT;
        }
        // Any longer numeral is a measurement, and these are too common to search.
        if numeral.len() <= 9 {
            let places = numeral.iter().rev().position(|&byte| byte == decimal).unwrap_or(0).min(7);
            self.0 |= match numeral.iter().any(u8::is_ascii_alphabetic) {
                true => Self::EXPONENT,
                false => 1 << (places + Self::LAST_ZERO * usize::from(numeral.ends_with(b"0"))),
            };
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    /// Whether there could be a pair such as `01` and `1`, or long integers that round alike.
    pub fn allow_twin_integers(self) -> bool {
        let lengths = self.0 >> Self::LENGTHS & ((2 << Self::LONGEST) - 1);
        self.0 & Self::INEXACT != 0 || self.0 & Self::LEADING_ZERO != 0 && lengths.count_ones() > 1
    }

    /// Whether there could be a pair such as `3.1` and `3.10`.
    pub fn allow_twin_fractions(self) -> bool {
        let (plain, padded) = (self.0 as u8, (self.0 >> Self::LAST_ZERO) as u8);
        let fewest_places = ((plain | padded) & !1).trailing_zeros();
        padded.unbounded_shr(fewest_places + 1) != 0
    }

    /// Whether some numeral could be printed otherwise than it is written.
    pub fn allow_respelling(self) -> bool {
        self.0 & (Self::LEADING_ZERO | Self::EXPONENT | Self::INEXACT | 0xfe << Self::LAST_ZERO) != 0
    }
}
