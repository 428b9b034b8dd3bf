//! Numbers as people write them.

const EACH: u64 = 0x0101_0101_0101_0101;
const POWERS: [u32; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
/// For each k, 2^bits / 10^k rounded down, and the `bits` that make it fill 64.
const RECIPROCALS: [(u64, u32); 20] = {
    let (mut table, mut k) = ([(0, 0); 20], 1);
    while k < table.len() {
        let power = 10u128.pow(k as u32);
        let bits = 64 + power.ilog2();
        table[k] = (((1 << bits) / power) as u64, bits);
        k += 1;
    }
    table
};

/// Reads a plain number that fills the first `length` bytes of `text`.
#[inline(always)]
pub fn plain_number(text: &[u8], length: usize, decimal: u8) -> Option<f64> {
    let short = text.first_chunk().and_then(|window| short_number(window, length, decimal));
    short.map(|(value, _)| value).or_else(|| other_number(text, length, decimal))
}

/// A number of up to seven digits on each side of the mark, and how many follow the mark.
#[inline(always)]
pub fn short_number(window: &[u8; 24], length: usize, decimal: u8) -> Option<(f64, usize)> {
    let negative = usize::from(window[0] == b'-');
    let (digits, places) = match length.wrapping_sub(negative) {
        length @ 1..=8 => one_word(word_at(window, negative), length, decimal),
        length @ 9..=15 => two_words(window, negative, length, decimal),
        _ => None,
    }?;
    // The digits and the power of ten are both exact, so one division rounds correctly (Clinger 1990).
    Some(((digits as i64 * (1 - 2 * negative as i64)) as f64 / POWERS[places] as f64, places))
}

/// The plain numbers that `short_number` leaves.
#[inline(never)]
pub fn other_number(text: &[u8], length: usize, decimal: u8) -> Option<f64> {
    if !matches!(text[..length], [b'+'..=b'9', ..]) {
        return None;
    }
    let long = text.first_chunk().and_then(|window| long_fraction(window, length, decimal));
    long.or_else(|| if decimal == b'.' { finite(&text[..length]) } else { None })
}

/// A number with 8 to 19 digits after the mark, as programs write doubles in full.
#[inline(always)]
fn long_fraction(window: &[u8; 40], length: usize, decimal: u8) -> Option<f64> {
    let start = usize::from(window[0] == b'-');
    let whole = word_at(window, start);
    let before = non_digits(whole).trailing_zeros() as usize / 8;
    let places = length.wrapping_sub(start + before + 1);
    if !(1..8).contains(&before) || !(8..20).contains(&places) || window[start + before] != decimal {
        return None;
    }
    let (mut digits, mut marks) = (value_of(whole << (64 - 8 * before)), 0);
    for done in [0, 8, 16] {
        let count = places.saturating_sub(done).min(8);
        let word = word_at(window, start + before + 1 + done).unbounded_shl(64 - 8 * count as u32);
        marks |= non_digits(word);
        digits = digits.checked_mul(u64::from(POWERS[count]))?.checked_add(value_of(word))?;
    }
    if marks != 0 || digits == 0 {
        return None;
    }
    // The quotient lies between `low` and `low + 2`. If both round alike, so does it (after Lemire 2021).
    let ((reciprocal, bits), zeros) = (RECIPROCALS[places], digits.leading_zeros());
    let low = ((u128::from(digits << zeros) * u128::from(reciprocal)) >> 66) as i64;
    let scale = f64::from_bits((start as u64) << 63 | u64::from(1023 + 66 - bits - zeros) << 52);
    (low as f64 == (low + 2) as f64).then_some(low as f64 * scale)
}

fn finite(text: &[u8]) -> Option<f64> {
    // Adding zero turns −0 into 0.
    fast_float2::parse::<f64, _>(text).ok().filter(|value| value.is_finite()).map(|value| value + 0.0)
}

/// Eight bytes, with each digit turned into its value.
#[inline(always)]
fn word_at<const N: usize>(window: &[u8; N], at: usize) -> u64 {
    window[at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes)) ^ (0x30 * EACH)
}

/// Sets the top bit of the first byte that is not a digit, and perhaps of later ones.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word | word.wrapping_add(0x76 * EACH)) & (0x80 * EACH)
}

/// The value of eight digits.
#[inline(always)]
fn value_of(word: u64) -> u64 {
    let pairs = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The digits of up to eight characters, and how many follow the mark.
#[inline(always)]
fn one_word(word: u64, length: usize, decimal: u8) -> Option<(u64, usize)> {
    let word = word << (64 - 8 * length);
    let marks = non_digits(word);
    if marks == 0 {
        return Some((value_of(word), 0));
    }
    let mark = marks >> 7;
    let rest = word ^ mark.wrapping_mul(u64::from(decimal ^ 0x30));
    if marks & (marks - 1) != 0 || rest & mark.wrapping_mul(0xff) != 0 || length == 1 {
        return None;
    }
    let whole = rest & (mark - 1);
    Some((value_of(rest ^ whole | whole << 8), 7 - marks.trailing_zeros() as usize / 8))
}

/// The same for up to seven digits on each side of the mark.
#[inline(always)]
fn two_words(window: &[u8; 24], start: usize, length: usize, decimal: u8) -> Option<(u64, usize)> {
    let whole = word_at(window, start);
    let before = non_digits(whole).trailing_zeros() as usize / 8;
    let places = length - before - 1;
    if !(1..8).contains(&before) || !(1..8).contains(&places) || window[start + before] != decimal {
        return None;
    }
    let fraction = word_at(window, start + before + 1) << (64 - 8 * places);
    (non_digits(fraction) == 0).then(|| {
        (value_of(whole << (64 - 8 * before)) * u64::from(POWERS[places]) + value_of(fraction), places)
    })
}

/// A whole cell as a finite number. Thousands may be grouped, and the minus typographic.
pub fn number(cell: &str, decimal: u8) -> Option<f64> {
    if !cell.starts_with(|c: char| c.is_ascii_digit() || "+-−.,".contains(c)) {
        return None;
    }
    let plain = |text: &str| finite(text.as_bytes());
    if let Some(value) = plain(cell).filter(|_| decimal == b'.') {
        return Some(value);
    }
    let cell = cell.replace('−', "-");
    let (whole, fraction) = cell
        .split_once(char::from(decimal))
        .map_or((cell.as_str(), None), |(whole, fraction)| (whole, Some(fraction)));
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let first = groups[0].trim_start_matches(['-', '+']);
    let grouped = (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && is_digits(group));
    if groups.len() > 1 && !grouped {
        return None;
    }
    plain(&fraction.map_or(groups.concat(), |fraction| format!("{}.{fraction}", groups.concat())))
}

pub fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null", "?"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use rand_chacha::rand_core::RngCore;

    use super::*;

    #[test]
    fn the_short_path_rounds_as_the_standard_library_does() {
        let mut stream = crate::random::stream(0, "numbers", 0);
        for _ in 0..200_000 {
            let mut digits = |most: u32| {
                (0..=stream.next_u32() % most)
                    .map(|_| char::from(b'0' + (stream.next_u32() % 10) as u8))
                    .collect::<String>()
            };
            let (whole, fraction, kind) = (digits(9), digits(21), digits(1));
            let text = match kind.as_str() {
                "5" | "6" => format!("{}.{fraction}", &whole[..1]),
                "0" => whole,
                "1" => format!("{whole}.{fraction}e-3"),
                "2" | "3" | "4" => format!("-{whole}.{fraction}"),
                _ => format!("{whole}.{fraction}"),
            };
            let read = plain_number(format!("{text},{:40}", "").as_bytes(), text.len(), b'.');
            assert_eq!(read, text.parse().ok(), "{text}");
        }
    }

    #[test]
    fn the_short_path_accepts_only_what_the_standard_library_does() {
        let mut stream = crate::random::stream(0, "typos", 0);
        for _ in 0..200_000 {
            let text: String = (0..stream.next_u32() % 14)
                .map(|_| {
                    ["0", "1", "7", "9", "5", ".", "-", "e", "/", ":", "é"][stream.next_u32() as usize % 11]
                })
                .collect();
            let expected = text.parse::<f64>().ok().filter(|value| value.is_finite());
            assert_eq!(
                plain_number(format!("{text},{:40}", "").as_bytes(), text.len(), b'.'),
                expected,
                "{text}"
            );
        }
    }

    #[test]
    fn thousands_must_come_in_threes() {
        assert_eq!(number("1,234,567.5", b'.'), Some(1_234_567.5));
        assert_eq!(number("−1.234,5", b','), Some(-1234.5));
        assert_eq!(number("1,5", b'.'), None);
        assert_eq!(number("0,123", b'.'), None);
        assert_eq!(number("1.5", b','), None);
    }
}
