//! Leaves out the rows that only add up others.

use super::notes;
use crate::data::formats::block::{is_gap, word_index};
use crate::data::table::Table;
use crate::data::values::mark::Quantity;
use crate::error::Mistake;

/// Allows for cells that were saved as they are shown, rounded.
const TOLERANCE: f64 = 1e-3;
/// With fewer rows, the last could be their sum by chance.
const FEWEST_UNLABELLED: usize = 5;

/// What a cell's text suggests of its row, from the least to the most certain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caption {
    /// `SD`, `Max` or the like, which counts only beside a row of means or sums.
    Statistic,
    /// `Average`, which is a common category too.
    Mean,
    /// `East Total`, but also `Total Recall`.
    Subtotal,
    Total,
}

impl Caption {
    pub fn of(text: &[u8]) -> Option<Self> {
        let text = text.trim_ascii();
        let text = text.strip_suffix(b":").unwrap_or(text);
        // Many rows start with an ID, which is soon told from a caption.
        if text.last().is_some_and(u8::is_ascii_digit) && !text.contains(&b' ') {
            return None;
        }
        let is_among =
            |text: &[u8], words: &[&str]| words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()));
        let sums = ["total", "totals", "subtotal", "sum", "totale", "totaal", "summe", "gesamt"];
        let mut words = text.split(|&byte| byte == b' ');
        if is_among(text, &sums) || is_among(text, &["grand total"]) {
            Some(Self::Total)
        } else if is_among(text, &["all"])
            || words.next().into_iter().chain(words.next_back()).any(|word| is_among(word, &sums))
        {
            Some(Self::Subtotal)
        } else if is_among(text, &["average", "avg", "mean"]) {
            Some(Self::Mean)
        } else {
            is_among(text, &["count", "max", "median", "min", "sd", "std", "stdev"])
                .then_some(Self::Statistic)
        }
    }
}

/// `captioned` has the lines where a reader saw a caption, perhaps in a column that is not in use.
/// A caption alone proves nothing: the numbers must add up too.
pub fn remove(
    table: &mut Table,
    captioned: &[(usize, Caption)],
    quantities: &[Option<Quantity>],
) -> Result<(), Mistake> {
    let (captions, sums) = (captions(table, captioned), Sums { table, quantities });
    let mut totals = sums.subtotals(&captions).unwrap_or_default();
    let is_free = |row: &usize| totals.binary_search(row).is_err();
    // The captioned rows at the very end, from the last one up.
    let foot: Vec<_> = captions
        .iter()
        .rev()
        .zip((1..table.rows()).rev())
        .take_while(|((row, _), end)| row == end)
        .map(|(&entry, _)| entry)
        .take(8)
        .collect();
    let body = foot.last().map_or(table.rows() - 1, |&(row, _)| row);
    let mut summaries = Vec::new();
    if foot.is_empty() {
        summaries.extend(sums.ends_in_bare_total().then_some(body));
    } else {
        let mut above = Running::new(table.width());
        (0..body).filter(is_free).for_each(|row| above.add(sums.row(row)));
        for &(row, caption) in foot.iter().filter(|(row, _)| is_free(row)) {
            let is_unique = !captions.iter().any(|&(other, like)| other < body && like == caption);
            if caption > Caption::Mean && above.has_sum(sums.row(row))
                || is_unique && above.has_means(sums.row(row))
            {
                summaries.push(row);
            } else if is_unique && caption == Caption::Total {
                let mistake = Mistake::new(
                    "the row is labelled as a total, but is not the sum of those above",
                    "remove it, or change its label if it is an ordinary row",
                );
                return Err(table.place.line(table.lines[row], mistake));
            }
        }
        if !summaries.is_empty() || totals.last().is_some_and(|&last| last >= body) {
            summaries.extend(
                foot.iter().filter(|(_, caption)| *caption == Caption::Statistic).map(|&(row, _)| row),
            );
        }
    }
    totals.extend(summaries);
    totals.sort_unstable();
    totals.dedup();
    if let Some(&first) = totals.first() {
        table.notes.push(notes::on_totals(&table.place, table.lines[first], totals.len()));
        let kept: Vec<u32> = (0..table.rows())
            .filter(|row| totals.binary_search(row).is_err())
            .map(|row| row as u32)
            .collect();
        table.retain(&kept);
    }
    Ok(())
}

/// The rows that have a caption, in rising order, each with its most certain one.
fn captions(table: &Table, captioned: &[(usize, Caption)]) -> Vec<(usize, Caption)> {
    let row_of =
        |&(line, caption): &(usize, Caption)| Some((table.lines.binary_search(&line).ok()?, caption));
    let mut found: Vec<(usize, Caption)> = captioned.iter().filter_map(row_of).collect();
    let by_word: Vec<_> = table.words.iter().map(|word| Caption::of(word.as_bytes())).collect();
    if by_word.iter().any(Option::is_some) {
        let caption =
            |(index, &cell): (usize, &f64)| Some((index / table.width(), by_word[word_index(cell)?]?));
        found.extend(table.values.iter().enumerate().filter_map(caption));
    }
    found.sort_unstable_by_key(|&(row, caption)| (row, std::cmp::Reverse(caption)));
    found.dedup_by_key(|(row, _)| *row);
    found
}

struct Sums<'a> {
    table: &'a Table,
    quantities: &'a [Option<Quantity>],
}

impl Sums<'_> {
    fn number(&self, cell: f64) -> Option<f64> {
        match word_index(cell) {
            Some(word) => self.quantities[word].map(|quantity| quantity.value),
            None => (!cell.is_nan()).then_some(cell),
        }
    }

    fn row(&self, row: usize) -> impl Iterator<Item = Option<f64>> + Clone {
        self.table.values[row * self.table.width()..][..self.table.width()]
            .iter()
            .map(|&cell| self.number(cell))
    }

    /// The rows with a sum's caption, if each adds up its section or the whole table. If one does
    /// not, the caption is a category.
    fn subtotals(&self, captions: &[(usize, Caption)]) -> Option<Vec<usize>> {
        let rows: Vec<usize> =
            captions.iter().filter(|(_, caption)| *caption > Caption::Mean).map(|&(row, _)| row).collect();
        let empty = || Running::new(self.table.width());
        let (mut whole, mut section, mut after_last) = (empty(), empty(), 0);
        let (mut singles, has_heading) = (0, *rows.first()? == 0);
        for &total in rows.iter().skip(usize::from(has_heading)) {
            for row in after_last.max(usize::from(has_heading))..total {
                whole.add(self.row(row));
                section.add(self.row(row));
            }
            (section.has_sum(self.row(total)) || whole.has_sum(self.row(total))).then_some(())?;
            singles += usize::from(section.rows == 1);
            (section, after_last) = (empty(), total + 1);
        }
        if has_heading {
            (after_last.max(1)..self.table.rows()).for_each(|row| whole.add(self.row(row)));
            (whole.rows > 1 && whole.has_sum(self.row(0))).then_some(())?;
        }
        // A row may equal the one before it without being its total.
        (singles < rows.len()).then_some(rows)
    }

    /// Whether the last row is the sum of the others in every number that it has, and beyond any
    /// ordinary row in two of them, or in one if it has nothing else.
    fn ends_in_bare_total(&self) -> bool {
        let last = self.table.rows() - 1;
        let above = |column: usize| self.table.column(column).take(last).filter_map(|cell| self.number(cell));
        let mut totals = self.row(last).enumerate().filter_map(|(column, total)| Some((column, total?)));
        let stands_out =
            |&(column, total): &(usize, f64)| above(column).all(|value| value.abs() < total.abs());
        let is_sum = |(column, total): (usize, f64)| {
            (above(column).sum::<f64>() - total).abs() <= 1e-9 * above(column).map(f64::abs).sum::<f64>()
        };
        let cells = &self.table.values[last * self.table.width()..];
        let is_alone = cells.len() > 1 && cells.iter().filter(|&&cell| !is_gap(cell)).count() == 1;
        last >= FEWEST_UNLABELLED
            && totals.clone().filter(stands_out).nth(usize::from(!is_alone)).is_some()
            && totals.all(is_sum)
    }
}

/// The numbers of some rows, by column.
struct Running {
    columns: Vec<Summed>,
    rows: usize,
}

#[derive(Clone, Copy, Default)]
struct Summed {
    sum: f64,
    count: f64,
    nonzero: usize,
}

impl Running {
    fn new(width: usize) -> Self {
        Self { columns: vec![Summed::default(); width], rows: 0 }
    }

    fn add(&mut self, row: impl Iterator<Item = Option<f64>>) {
        for (column, value) in self.columns.iter_mut().zip(row) {
            column.sum += value.unwrap_or(0.0);
            column.nonzero += usize::from(value.is_some_and(|value| value != 0.0));
            column.count += f64::from(value.is_some());
        }
        self.rows += 1;
    }

    fn beside(&self, row: impl Iterator<Item = Option<f64>>) -> impl Iterator<Item = (Summed, f64)> {
        self.columns.iter().zip(row).filter_map(|(&column, value)| Some((column, value?)))
    }

    /// A third of the numbers must be sums; a totals row gives rates and years in other ways. Where
    /// only one of several rows has a value, an ordinary row could well repeat it.
    fn has_sum(&self, row: impl Iterator<Item = Option<f64>>) -> bool {
        let telling = self
            .beside(row)
            .filter(|&(column, value)| value != 0.0 && column.nonzero >= self.rows.clamp(1, 2));
        let (sums, all) = telling.fold((0, 0), |(sums, all), (column, value)| {
            (sums + usize::from(is_near(column.sum, value)), all + 1)
        });
        sums > 0 && 3 * sums >= all
    }

    fn has_means(&self, row: impl Iterator<Item = Option<f64>> + Clone) -> bool {
        self.rows > 2
            && self.beside(row.clone()).next().is_some()
            && self.beside(row).all(|(column, value)| is_near(column.sum / column.count, value))
    }
}

fn is_near(exact: f64, shown: f64) -> bool {
    (exact - shown).abs() <= TOLERANCE * shown.abs()
}
