//! Money and percentages, as spreadsheets show them.

/// Symbols that end in another come before it.
const CURRENCIES: [&str; 42] = [
    "US$", "CA$", "AU$", "NZ$", "HK$", "MX$", "R$", "C$", "A$", "S$", "$", "€", "£", "¥", "￥", "₹", "₩",
    "₽", "₺", "₪", "₫", "₱", "₦", "₴", "฿", "zł", "Kč", "kr.", "kr", "USD", "EUR", "GBP", "CHF", "JPY",
    "CNY", "INR", "CAD", "AUD", "SEK", "NOK", "DKK", "PLN",
];
pub const PERCENT: &str = "%";

/// A number with a unit, or in an accountant's brackets.
pub struct Amount<'a> {
    /// What is left of the text, which may yet be no number.
    pub digits: &'a str,
    /// Empty for brackets alone.
    pub unit: &'static str,
    is_negated: bool,
}

impl<'a> Amount<'a> {
    /// Takes apart `$5`, `-$5`, `$ (5)`, `($5)`, `5 €`, `(5)` or `5%`.
    pub fn split(text: &'a str) -> Option<Self> {
        let bracketed = |text: &'a str| Some(text.strip_prefix('(')?.strip_suffix(')')?.trim());
        let unsigned = bracketed(text).or_else(|| text.strip_prefix(['-', '−']));
        let rest = unsigned.unwrap_or(text);
        let without =
            |unit: &'static str| Some((rest.strip_prefix(unit).or(rest.strip_suffix(unit))?.trim(), unit));
        let Some((digits, unit)) = [PERCENT].into_iter().chain(CURRENCIES).find_map(without) else {
            return bracketed(text).map(|digits| Self { digits, unit: "", is_negated: true });
        };
        Some(match (digits, bracketed(digits)) {
            // The accounting format shows zero as a dash.
            ("-", _) if unit != PERCENT => Self { digits: "0", unit, is_negated: false },
            ("", _) if unit != PERCENT && text.starts_with('-') => {
                Self { digits: "0", unit, is_negated: false }
            }
            (_, Some(digits)) if unsigned.is_none() => Self { digits, unit, is_negated: true },
            _ => Self { digits, unit, is_negated: unsigned.is_some() },
        })
    }

    /// Whether the currency belongs to places where a comma marks thousands.
    pub fn implies_point(&self) -> bool {
        ["$", "US$", "£", "¥", "￥", "₹", "₩"].contains(&self.unit)
    }

    /// What a worksheet's cell would store, given the `number` that the digits are.
    pub fn value(&self, number: f64) -> Option<f64> {
        if self.is_negated && number < 0.0 {
            return None;
        }
        // Dividing by 100 would round a second time, and miss 0.133 for 13.3%.
        let value = if self.unit == PERCENT { format!("{number}e-2").parse().ok()? } else { number };
        Some(if self.is_negated { 0.0 - value } else { value })
    }
}
