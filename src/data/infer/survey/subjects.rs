//! Finds the columns that name a subject with several rows, which must stay on one side of each split.

use super::identifiers::Codes;
use super::likeness::{Pair, Signals, neighbours};

/// With fewer values a column is a category, and too coarse to divide the rows by.
const FEWEST_GROUPS: usize = 10;

pub(super) struct Grouping {
    pub column: usize,
    pub groups: usize,
    /// Whether its name says so, and not just its values.
    pub is_named: bool,
    /// Of the targets within a group.
    pub likeness: f64,
}

/// A column's rows, value by value.
struct Groups<'a> {
    codes: &'a Codes<'a>,
    signals: &'a Signals<'a>,
    members: Vec<&'a [usize]>,
    /// Rows of a group, each with the next.
    within: Vec<Pair>,
}

impl Grouping {
    /// `is_feature` is whether the column could be one otherwise.
    pub fn of(codes: &Codes<'_>, signals: &Signals<'_>, is_feature: bool) -> Option<Self> {
        let (name, rows) = (&codes.name, codes.order.len());
        // Rows that lack a group would have to be left out.
        if codes.repeats() == 0 || codes.distinct < FEWEST_GROUPS || 10 * rows < 9 * signals.table.rows() {
            return None;
        }
        let members = codes.order.chunk_by(|&a, &b| codes.are_equal([a, b])).collect();
        let within = neighbours(&codes.order).into_iter().filter(|&pair| codes.are_equal(pair)).collect();
        let groups = Groups { codes, signals, members, within };
        let (target, has_many) = (signals.target.likeness(&groups.within), groups.are_many());
        let is_named = name.says_subject()
            || (name.says_id() && has_many && (!is_feature || rows <= 50 * codes.distinct))
            || (name.is_bare_number() && has_many && target.is_clear());
        let is_evident = || {
            !is_feature || (!name.says_measurement() && (groups.hold_near_copies() || groups.form_panel()))
        };
        (is_named || (target.is_clear() && is_evident())).then_some(Self {
            column: codes.column,
            groups: codes.distinct,
            is_named,
            likeness: target.value,
        })
    }
}

impl Groups<'_> {
    fn are_many(&self) -> bool {
        self.members.len() >= 2 * FEWEST_GROUPS
    }

    /// As `within`, but with each second row from the group so many places on.
    fn across(&self, places: usize) -> Vec<Pair> {
        let others = self.members.iter().cycle().skip(places);
        let pairs = self.members.iter().zip(others).flat_map(|(own, other)| {
            own[..own.len() - 1].iter().zip(other.iter().cycle().skip(1)).map(|(&a, &b)| [a, b])
        });
        pairs.step_by((self.codes.repeats() / self.within.len().max(1)).max(1)).collect()
    }

    /// Whether rows are alike by their group. Under a measurement they are alike too, but then so are
    /// those of neighbouring values.
    fn explain(&self, likeness: impl Fn(&[Pair]) -> f64) -> bool {
        let [own, next, far] = [&self.within, &self.across(1), &self.across(self.members.len() / 2)]
            .map(|pairs| likeness(pairs));
        let margin = (3.0 / (self.within.len() as f64).sqrt()).clamp(0.15, 0.5);
        1.0 - own < (1.0 - margin) * (1.0 - next) && (self.codes.is_text || own - next > next - far)
    }

    /// Whether the target or the features hardly vary within a group.
    fn hold_near_copies(&self) -> bool {
        let target = |pairs: &[Pair]| self.signals.target.likeness(pairs).value;
        let features = |pairs: &[Pair]| self.signals.feature_likeness(pairs, Some(self.codes.column), 2);
        let least = if self.codes.is_text && target(&self.within) > 0.5 { 0.7 } else { 0.9 };
        self.are_many()
            && ((target(&self.within) > 0.97 && self.explain(target))
                || (features(&self.within) > least && self.explain(features)))
    }

    /// Whether the groups have effects of their own, and are followed over time or described by
    /// another column.
    fn form_panel(&self) -> bool {
        let (table, pairs) = (self.signals.table, self.within.len());
        // A count, or a category with one common level, has groups of very different sizes.
        if self.members.iter().any(|group| group.len() > self.codes.order.len() / 6) {
            return false;
        }
        let is_together = 10 * self.within.iter().filter(|[a, b]| a + 1 == *b).count() >= 9 * pairs;
        let is_followed = |&time: &usize| {
            let moves =
                self.within.iter().filter(|&&[a, b]| table.value(a, time) != table.value(b, time)).count();
            let starts =
                |group: &&[usize]| table.value(group[0], time) == table.value(self.members[0][0], time);
            let share_start =
                2 * self.members.iter().filter(|group| starts(group)).count() > self.members.len();
            if is_together { 3 * moves > pairs } else { share_start && 20 * moves >= 19 * pairs }
        };
        let is_described = || {
            self.signals.features.iter().filter(|feature| feature.column != self.codes.column).any(
                |feature| {
                    feature.likeness(&self.within).value > 0.99
                        && feature.likeness(&self.across(1)).value < 0.3
                },
            )
        };
        (self.signals.times.iter().any(is_followed)
            || (!self.codes.is_text && self.are_many() && is_described()))
            && self.explain(|pairs| self.signals.target.likeness(pairs).value)
    }
}
