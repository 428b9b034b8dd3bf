//! Numbers as people write them.

/// Reads a plain number from the start of `text`, and says how many bytes it took.
#[inline(always)]
pub(super) fn leading_number(text: &[u8], decimal: u8) -> Option<(f64, usize)> {
    if let Some(short) = text.first_chunk().and_then(|window| short_decimal(window, decimal)) {
        return Some(short);
    }
    if decimal != b'.' {
        return None;
    }
    // Adding zero turns −0 into 0.
    fast_float2::parse_partial::<f64, _>(text)
        .ok()
        .filter(|(value, _)| value.is_finite())
        .map(|(value, length)| (value + 0.0, length))
}

/// Up to seven digits each side of the mark, without branching on their number. The digits and
/// the power of ten are both exact, so one division rounds correctly (Clinger 1990).
#[inline(always)]
fn short_decimal(window: &[u8; 24], decimal: u8) -> Option<(f64, usize)> {
    const POWERS: [u64; 8] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];
    let negative = usize::from(window[0] == b'-');
    let (whole, whole_digits) = leading_digits(&window[negative..])?;
    let mark = negative + whole_digits;
    let (fraction, places, end) = if window[mark] == decimal {
        let (fraction, places) = leading_digits(&window[mark + 1..])?;
        (fraction, places, mark + 1 + places)
    } else {
        (0, 0, mark)
    };
    if window[end] | 0x20 == b'e' {
        return None;
    }
    let digits = (whole * POWERS[places] + fraction) as i64 * (1 - 2 * negative as i64);
    Some((digits as f64 / POWERS[places] as i64 as f64, end))
}

/// The value and count of one to seven leading digits.
#[inline(always)]
fn leading_digits(text: &[u8]) -> Option<(u64, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let values = u64::from_le_bytes(*text.first_chunk()?) ^ (0x30 * EACH);
    let count = ((values | values.wrapping_add(0x76 * EACH)) & (0x80 * EACH)).trailing_zeros() as usize / 8;
    if !(1..8).contains(&count) {
        return None;
    }
    let pairs = (values << (64 - 8 * count)).wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, count))
}

/// A whole cell as a finite number. Thousands may be grouped, and the minus typographic.
pub(super) fn number(cell: &str, decimal: u8) -> Option<f64> {
    let plain = |text: &str| {
        fast_float2::parse::<f64, _>(text).ok().filter(|value| value.is_finite()).map(|value| value + 0.0)
    };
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

pub(super) fn is_missing(cell: &str) -> bool {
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
            let (whole, fraction, kind) = (digits(9), digits(9), digits(1));
            let text = match kind.as_str() {
                "0" => whole,
                "1" => format!("{whole}.{fraction}e-3"),
                "2" | "3" | "4" => format!("-{whole}.{fraction}"),
                _ => format!("{whole}.{fraction}"),
            };
            let read = leading_number(format!("{text},{:30}", "").as_bytes(), b'.');
            assert_eq!(read, Some((text.parse().unwrap(), text.len())), "{text}");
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
