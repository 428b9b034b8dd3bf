//! Chooses which of two classes the scores and coefficients are about.

use crate::data::Label;

const PRESENT: &str = "+ abnormal active bad cancer case cases churn churned d dead death default diabetic died disease \
    diseased event fraud high m malignant pos positive present sick spam success survived t treated true tumor tumour up y yes";
const ABSENT: &str = "- a absent alive b benign censored control controls ctrl down f false good ham healthy low n neg negative \
    no non none normal not";

/// 1 if a label's words say that something is there, and −1 if they say that it is not.
fn sense(label: &str, other: &str) -> i32 {
    let (label, other) = (label.to_lowercase(), other.to_lowercase());
    // A letter means little by itself: `M` is no more positive than `F`.
    let is_known = label.len() > 1
        || ["yn", "ny", "tf", "ft", "mb", "bm", "ad", "da", "+-", "-+"]
            .contains(&&*format!("{label}{other}"));
    let has =
        |words: &str| label.split([' ', '_', '.']).any(|word| words.split(' ').any(|known| known == word));
    let negates = label.strip_suffix(&other).is_some_and(|start| {
        ["no", "non", "not", "un", "in"].contains(&start.trim_end_matches([' ', '_', '-', '.']))
    });
    if negates || (is_known && has(ABSENT)) { -1 } else { i32::from(is_known && has(PRESENT)) }
}

/// Of the `classes` in sort order, each with its rows: 1 or true, the one whose name says that
/// something is there, or else the rarer.
pub fn positive_class([(first, first_rows), (last, last_rows)]: &[(Label, usize); 2]) -> &Label {
    let (Label::Text(a), Label::Text(b)) = (first, last) else { return last };
    if (sense(a, b), last_rows) > (sense(b, a), first_rows) { first } else { last }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_class_that_says_something_is_there_wins_and_then_the_rarer() {
        for (first, last, rows, expected) in [
            ("case", "control", [90, 10], "case"),
            ("No", "Yes", [10, 90], "Yes"),
            ("employed", "unemployed", [90, 10], "employed"),
            ("Fraud", "Not Fraud", [50, 50], "Fraud"),
            ("B", "M", [10, 90], "M"),
            ("F", "M", [10, 90], "F"),
            ("0", "1", [10, 90], "1"),
            ("oak", "pine", [90, 10], "pine"),
        ] {
            let classes = [(Label::read(first), rows[0]), (Label::read(last), rows[1])];
            assert_eq!(positive_class(&classes).to_string(), expected);
        }
    }
}
