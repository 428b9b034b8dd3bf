//! Decides which of a table's columns can be features, and how its rows may be divided.

use rayon::prelude::*;

use super::identifiers::Codes;
use super::likeness::{Signal, Signals, random_pairs};
use super::names::Name;
use super::subjects::Grouping;
use super::{Dependence, Feature, Spread, Survey, duplicates, formulas, series};
use crate::data::dates;
use crate::data::infer::notes::repeats_target;
use crate::data::infer::roles::Role;
use crate::data::infer::typing::{Content, Profile};
use crate::data::table::Table;
use crate::error::{Mistake, excerpt, list};

/// A one-hot design any wider is slow, and rarely meant.
const MOST_LEVELS: usize = 1000;
const MOST_STEPS: usize = 8;
const NAMES_SUBJECTS: &str = "names subjects that have several rows, like an ID";
/// So many features are enough to tell whether rows are alike.
const MOST_SIGNALS: usize = 30;

/// Where more columns than this look like serial numbers, those without such a name are ranks.
const MOST_SERIALS: usize = 4;

/// Why a column is no feature.
enum Flaw {
    RevealsTarget(String),
    Other(String),
}

/// The target is the table's last column.
pub(super) struct Review<'a> {
    table: &'a Table,
    profiles: &'a [Profile],
    has_classes: bool,
    /// Its column of events or exposures.
    companion: Option<(usize, Role<'static>)>,
    /// By column.
    flaws: Vec<Option<Flaw>>,
    /// By column, how many levels it has if they are written as numbers.
    codes: Vec<Option<usize>>,
    /// By column, the terms of each of its parts if it holds dates.
    dates: Vec<Result<Vec<usize>, Mistake>>,
}

impl<'a> Review<'a> {
    pub fn new(
        table: &'a Table,
        profiles: &'a [Profile],
        has_classes: bool,
        companion: Option<(usize, Role<'static>)>,
    ) -> Self {
        let parts = |(column, profile): (usize, &Profile)| match profile.content {
            Content::Dates => Ok(dates::parts(table, column)?.iter().map(|part| part.terms()).collect()),
            _ => Ok(Vec::new()),
        };
        let dates = profiles.iter().enumerate().map(parts).collect();
        let mut review =
            Self { table, profiles, has_classes, companion, flaws: Vec::new(), codes: Vec::new(), dates };
        review.codes = (0..table.width()).map(|column| review.levels_among_numbers(column)).collect();
        review.flaws = (0..review.target()).into_par_iter().map(|column| review.flaw(column)).collect();
        review
    }

    fn target(&self) -> usize {
        self.table.width() - 1
    }

    fn is_numeric(&self, column: usize) -> bool {
        self.profiles[column].content == Content::Numbers
    }

    fn holds_dates(&self, column: usize) -> bool {
        match self.profiles[column].content {
            Content::Text | Content::Identifiers => {
                self.table.first_word(column).is_some_and(|(_, text)| series::is_period(text))
            }
            content => content == Content::Dates,
        }
    }

    fn date_parts(&self, column: usize) -> &[usize] {
        self.dates[column].as_deref().unwrap_or_default()
    }

    fn spread(&self, column: usize) -> Spread {
        match &self.profiles[column].distinct {
            _ if self.profiles[column].content == Content::Dates => Spread::Plain,
            Some(distinct) => Spread::of_levels(distinct),
            None if self.codes[column].is_some() => {
                Spread::of_levels(&self.table.distinct(&[column]).concat())
            }
            None => Spread::of_numbers(self.table, column),
        }
    }

    fn terms(&self, column: usize) -> usize {
        if self.profiles[column].content == Content::Dates {
            return self.date_parts(column).iter().sum();
        }
        self.codes[column].or(self.profiles[column].distinct.as_ref().map(Vec::len)).unwrap_or(1)
    }

    fn features(&self) -> impl Iterator<Item = usize> {
        (0..self.target()).filter(|&column| self.flaws[column].is_none())
    }

    fn measurements(&self) -> Vec<usize> {
        self.features().filter(|&column| self.is_numeric(column) && self.codes[column].is_none()).collect()
    }

    /// A few numbers beside words, such as `0`, `1` and `2+`, are the steps of a scale.
    fn levels_among_numbers(&self, column: usize) -> Option<usize> {
        let cells = (self.profiles[column].content == Content::SpoiltNumbers)
            .then(|| self.table.distinct(&[column]).concat())?;
        (cells.len() <= MOST_STEPS && self.table.rows() >= 4 * cells.len()).then_some(cells.len())
    }

    /// What a column shows by itself, or beside the target.
    fn flaw(&self, column: usize) -> Option<Flaw> {
        let (table, profile, is_numeric) = (self.table, &self.profiles[column], self.is_numeric(column));
        Some(Flaw::Other(match profile.content {
            Content::Empty => "is empty".into(),
            Content::Dates if let Err(mistake) = &self.dates[column] => {
                format!("holds dates that cannot all be read: {}", mistake.message)
            }
            Content::Dates if self.terms(column) == 0 => "holds one date throughout".into(),
            Content::Identifiers => "is text that differs in most rows, like an ID".into(),
            Content::SpoiltNumbers if self.codes[column].is_none() => {
                let (row, text) = table.first_word(column)?;
                format!(
                    "has numbers but also `{}` ({}); correct it to use the column",
                    excerpt(text),
                    table.position(row)
                )
            }
            // Gaps often mean "none", so a column is worth keeping even if they are most of it.
            _ if 20 * profile.gaps > 19 * table.rows() => "lacks a value in nearly all rows".into(),
            _ if self.terms(column) > MOST_LEVELS => format!("has over {MOST_LEVELS} categories"),
            _ if (self.has_classes || is_numeric)
                && repeats_target(table, column, self.target(), self.has_classes) =>
            {
                return Some(Flaw::RevealsTarget("duplicates the target".into()));
            }
            _ => return None,
        }))
    }

    /// Fills in the survey's features, unfit columns and dependence.
    pub fn conclude(mut self, survey: &mut Survey) {
        let (table, random) = (self.table, random_pairs(self.table.rows()));
        let target = Signal::new(table, self.target(), self.has_classes, &random);
        self.leave_out_serial_numbers(&target);
        self.leave_out_sources_of_target();
        let has_many_values = |&column: &usize| {
            let are_equal = |&&[a, b]: &&[usize; 2]| table.value(a, column) == table.value(b, column);
            5 * random.iter().filter(are_equal).count() < random.len()
        };
        let signal = |column| Signal::new(table, column, false, &random);
        let features =
            self.measurements().into_iter().filter(has_many_values).take(MOST_SIGNALS).map(signal).collect();
        let is_time = |&column: &usize| {
            self.holds_dates(column)
                || (self.is_numeric(column) && Name::new(&table.names[column]).says_time())
        };
        let times = (0..self.target()).filter(is_time).collect();
        let dependence = self.dependence(&Signals { table, target, features, times });
        survey.dependence = dependence.unwrap_or_else(|| {
            let columns: Vec<usize> = self.features().chain([self.target()]).collect();
            Dependence::of_duplicates(duplicates::repeated_rows(table, &columns, None, &random), table.rows())
        });
        for (column, name) in table.names[..self.target()].iter().cloned().enumerate() {
            let gaps = self.profiles[column].gaps;
            if survey.dependence.column() == Some(&name) {
                survey.rows_without_split = gaps;
            }
            match self.flaws[column].take() {
                Some(Flaw::RevealsTarget(reason) | Flaw::Other(reason)) => survey.unfit.push((name, reason)),
                None => survey.features.push(Feature {
                    name,
                    terms: self.terms(column),
                    has_gaps: gaps > 0,
                    is_coded: self.codes[column].is_some(),
                    spread: self.spread(column),
                    date_parts: self.date_parts(column).to_vec(),
                }),
            }
        }
    }

    fn leave_out_serial_numbers(&mut self, target: &Signal<'_>) {
        let only_feature = self.features().count() == 1;
        let judge = |column: usize| {
            let codes = Codes::new(self.table, column, false)?;
            let ids = Some(codes.distinct).filter(|&distinct| distinct > 2 && codes.name.says_code());
            Some((column, codes.is_serial(target, only_feature), codes.name.says_number(), ids))
        };
        let judged: Vec<_> = self.measurements().into_par_iter().filter_map(judge).collect();
        let are_few = judged.iter().filter(|(_, is_serial, ..)| *is_serial).count() <= MOST_SERIALS;
        for (column, is_serial, is_named, ids) in judged {
            self.codes[column] = ids;
            if is_serial && (is_named || are_few) {
                let reason = "numbers the rows, so it could only give away how the file was put together";
                self.flaws[column] = Some(Flaw::Other(reason.into()));
            } else if ids > Some(MOST_LEVELS) {
                self.flaws[column] = Some(Flaw::Other(format!("has over {MOST_LEVELS} codes")));
            }
        }
    }

    fn leave_out_sources_of_target(&mut self) {
        // A table whose classes follow its only feature is a made-up example.
        let is_example = self.has_classes && self.features().count() < 2;
        let (table, target) = (self.table, self.target());
        let relation = |column: usize| {
            let is_measured = self.is_numeric(column) && self.codes[column].is_none();
            let how = match self.has_classes {
                true if formulas::decides_class(table, column, target) => {
                    "since its levels or its gaps give each row's class"
                }
                true if is_measured && formulas::is_cut_into_classes(table, column, target) => {
                    "which is this column cut into classes"
                }
                false if is_measured && formulas::is_rounded_copy(table, column, target) => {
                    "but for rounding, units or a log"
                }
                _ => return Some((column, self.reveals_with_companion(column, is_measured)?.into())),
            };
            Some((column, format!("duplicates the target, {how}")))
        };
        let features: Vec<usize> = self.features().filter(|_| !is_example).collect();
        for (column, reason) in features.into_par_iter().filter_map(relation).collect::<Vec<_>>() {
            self.flaws[column] = Some(Flaw::RevealsTarget(reason));
        }
        if self.has_classes {
            return;
        }
        // Other columns may give the target in another way.
        while let parts @ [_, ..] =
            &formulas::parts_of_target(self.table, &self.measurements(), self.target())[..]
        {
            let names: Vec<&String> = parts.iter().map(|&column| &self.table.names[column]).collect();
            let reason =
                format!("is part of the target, which is a sum or other formula of {}", list(&names));
            parts.iter().for_each(|&column| self.flaws[column] = Some(Flaw::RevealsTarget(reason.clone())));
        }
    }

    fn reveals_with_companion(&self, column: usize, is_measured: bool) -> Option<&'static str> {
        let (companion, role) = self.companion.filter(|&(own, _)| own != column)?;
        if role == Role::Event {
            let reveals = formulas::decides_class(self.table, column, companion)
                || repeats_target(self.table, column, companion, true);
            return reveals.then_some("gives away which rows have an event, by its levels or its gaps");
        }
        (is_measured && formulas::is_rate(self.table, [column, companion, self.target()]))
            .then_some("is the target over the exposure")
    }

    /// Subjects or time, whichever makes the targets more alike. A split cannot honour both.
    fn dependence(&mut self, signals: &Signals<'_>) -> Option<Dependence> {
        let grouping = |column: usize| {
            let content = self.profiles[column].content;
            // A measurement with a stray word repeats its values too.
            let is_text = matches!(content, Content::Text | Content::Identifiers)
                || (content == Content::SpoiltNumbers && Name::new(&self.table.names[column]).says_number());
            let is_spoilt = content == Content::SpoiltNumbers && !is_text;
            let is_copy = matches!(self.flaws[column], Some(Flaw::RevealsTarget(_)));
            let codes = ((is_text || is_spoilt || self.is_numeric(column))
                && !is_copy
                && !signals.times.contains(&column))
            .then(|| Codes::new(self.table, column, is_text))??;
            Grouping::of(&codes, signals, self.flaws[column].is_none() || is_spoilt)
        };
        let mut groupings: Vec<Grouping> = (0..self.target()).into_par_iter().filter_map(grouping).collect();
        let strongest =
            |found: Vec<series::Series>| found.into_iter().max_by(|a, b| a.likeness.total_cmp(&b.likeness));
        let (dates, numbers): (Vec<usize>, Vec<usize>) =
            signals.times.iter().partition(|&&column| self.holds_dates(column));
        let series =
            strongest(dates.iter().filter_map(|&column| series::by_dates(signals, column)).collect())
                .or_else(|| {
                    let features = numbers.iter().filter(|&&column| self.flaws[column].is_none());
                    strongest(features.filter_map(|&column| series::by_number(signals, column)).collect())
                });
        let series = series.or_else(|| groupings.is_empty().then(|| series::by_position(signals))?);
        // A subject's own measurements look like IDs too, so a name counts for more.
        if groupings.iter().any(|own| own.is_named) {
            groupings.retain(|own| own.is_named);
        }
        for Grouping { column, .. } in groupings.iter().filter(|own| own.is_named) {
            self.flaws[*column] = Some(Flaw::Other(NAMES_SUBJECTS.into()));
        }
        // Of columns that do equally well, the one with fewer groups is likely to contain the others.
        let merit = |own: &Grouping| ((20.0 * own.likeness).round() as i64, std::cmp::Reverse(own.groups));
        let name = |column: usize| self.table.names[column].clone();
        match (groupings.into_iter().max_by_key(merit), series) {
            (Some(Grouping { column, groups, likeness, .. }), series)
                if series.as_ref().is_none_or(|series| series.likeness < likeness) =>
            {
                self.flaws[column] = Some(Flaw::Other(NAMES_SUBJECTS.into()));
                Some(Dependence::Groups { column: name(column), groups })
            }
            (_, Some(series::Series { column, needs_order, .. })) => {
                if let Some(column) =
                    column.filter(|&column| needs_order && self.date_parts(column).is_empty())
                {
                    self.flaws[column] = Some(Flaw::Other("puts the rows in order, for [test]".into()));
                }
                Some(Dependence::Time { column: column.map(name), needs_order })
            }
            _ => None,
        }
    }
}
