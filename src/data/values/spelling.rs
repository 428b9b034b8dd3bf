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

/// With more values, `3.1` beside `3.10` is more likely a measurement that was typed in two ways.
pub const MOST_DECIMAL_CODES: usize = 20;

#[inline(always)]
pub fn has_leading_zero(numeral: &[u8]) -> bool {
    numeral.first_chunk().is_some_and(|&start| u16::from_be_bytes(start).wrapping_sub(0x3030) < 10)
}

/// Which of a column's numerals are looked at, besides those with a leading zero: bit k is for those
/// with k decimal places. The fewer, the faster it is read, but the likelier it must be read again.
#[derive(Clone, Copy, PartialEq)]
pub struct Watch(u8);

impl Watch {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(!0);
    pub const FRACTIONS: Self = Self(!1);
    /// Such as `3.10`. Numerals with more places are measurements.
    pub const DECIMAL_CODES: Self = Self(0b1100);

    #[inline(always)]
    pub fn covers(self, places: usize) -> bool {
        u32::from(self.0) >> places & 1 != 0
    }
}

/// The forms that a column's numerals may take, as a set of bits. It shows of nearly all columns that
/// no number in them is written in two ways.
#[derive(Clone, Copy, Default)]
pub struct Shapes(u64);

impl Shapes {
    /// Bit k is for k decimal places, and this many bits higher if the last digit is 0.
    const LAST_ZERO: usize = 8;
    /// The bit for a length of 0, which those for the other lengths follow.
    const LENGTHS: usize = 16;
    const LONGEST: usize = 40;
    const WORD: u64 = 1 << 60;
    const LEADING_ZERO: u64 = 1 << 61;
    const EXPONENT: u64 = 1 << 62;
    const INEXACT: u64 = 1 << 63;

    /// Assumes the worst of the numerals that `watch` lets pass.
    pub fn unseen(Watch(watched): Watch) -> Self {
        let places = u64::from(!watched);
        Self(places | places << Self::LAST_ZERO | if places == 0 { 0 } else { 0b11 << Self::LENGTHS })
    }

    pub fn add(&mut self, numeral: &[u8], value: f64, decimal: u8) {
        self.0 |= 1 << (Self::LENGTHS + numeral.len().min(Self::LONGEST));
        if has_leading_zero(numeral) {
            self.0 |= Self::LEADING_ZERO;
        }
        if value.abs() >= FIRST_INEXACT && numeral[1..].iter().all(u8::is_ascii_digit) {
            self.0 |= Self::INEXACT;
        }
        let places = numeral.iter().rev().take(4).position(|&byte| byte == decimal).unwrap_or(0);
        self.0 |= 1 << (places + Self::LAST_ZERO * usize::from(numeral.ends_with(b"0")));
        if let [_, b'e' | b'E', _] | [_, _, b'e' | b'E', _] = numeral {
            self.0 |= Self::EXPONENT;
        }
    }

    /// Notes that the column has text too.
    pub fn add_word(&mut self) {
        self.0 |= Self::WORD;
    }

    pub fn have_words(self) -> bool {
        self.0 & Self::WORD != 0
    }

    pub fn merge(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn have_leading_zero(self) -> bool {
        self.0 & Self::LEADING_ZERO != 0
    }

    /// Whether there could be a pair such as `01` and `1`, or long integers that round alike.
    pub fn allow_twin_integers(self) -> bool {
        let lengths = self.0 >> Self::LENGTHS & ((2 << Self::LONGEST) - 1);
        self.0 & Self::INEXACT != 0 || self.have_leading_zero() && lengths.count_ones() > 1
    }

    /// Whether there could be a pair such as `3.1` and `3.10`.
    pub fn allow_twin_fractions(self) -> bool {
        let fewest_places = ((self.0 | self.0 >> Self::LAST_ZERO) as u8 & !1).trailing_zeros();
        self.padded_places().unbounded_shr(fewest_places + 1) != 0
    }

    fn padded_places(self) -> u8 {
        (self.0 >> Self::LAST_ZERO) as u8 & Watch::DECIMAL_CODES.0
    }

    /// Whether some numeral could be a code that is printed otherwise than it is written.
    pub fn allow_respelling(self) -> bool {
        self.0 & (Self::LEADING_ZERO | Self::EXPONENT | Self::INEXACT) != 0 || self.padded_places() != 0
    }
}
