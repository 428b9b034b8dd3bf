//! Reads some columns of a file into a table.

use rayon::prelude::*;

use super::{Table, has_non_numbers};
use crate::data::formats::block::{Block, Reading, Wanted, Words};
use crate::data::formats::reader::Reader;
use crate::data::infer::codes::Expectation;
use crate::data::infer::totals::Caption;
use crate::data::infer::{codes, totals};
use crate::data::input::limits::{Allowance, out_of_memory};
use crate::data::values::spelling::Shapes;
use crate::error::Mistake;

/// What the blocks tell besides their cells.
struct Observations {
    shapes: Vec<Shapes>,
    captioned: Vec<(usize, Caption)>,
}

impl Table {
    /// At least one column is `wanted`.
    pub fn gather(mut reader: Reader, wanted: &[Wanted], allowance: Allowance) -> Result<Self, Mistake> {
        let (header, mut expectations, mut are_codes) = (reader.header(), Vec::new(), Vec::new());
        for &Wanted { index, reading } in wanted {
            let is_category = reading.is_inferred() && header.categories.binary_search(&index).is_ok();
            expectations.push(Expectation { reading, is_text: header.texts.binary_search(&index).is_ok() });
            are_codes.push(is_category);
        }
        let (table, mut words, seen) = Self::read(&mut reader, wanted, allowance)?;
        let mut table = Self { are_codes, ..table };
        // Keeping the text of every number would slow all files down, for the sake of a few.
        let suspects = codes::suspects(&table, &expectations, &seen.shapes);
        if let (Reader::Delimited(file), false) = (&mut reader, suspects.is_empty()) {
            file.rewind()?;
            table.respell(&mut reader, wanted, &suspects, &mut words, allowance)?;
        }
        table.words = words.in_order();
        let quantities: Vec<_> = table.words.par_iter().map(|word| table.mark.quantity(word)).collect();
        if matches!(reader, Reader::Delimited(_) | Reader::Worksheet(_)) {
            totals::remove(&mut table, &seen.captioned, &quantities)?;
        }
        codes::settle(&mut table, &expectations, &quantities);
        Ok(table)
    }

    fn read(
        reader: &mut Reader,
        wanted: &[Wanted],
        allowance: Allowance,
    ) -> Result<(Self, Words, Observations), Mistake> {
        let place = reader.outline().place.clone();
        let names = wanted.iter().map(|wanted| reader.header().names[wanted.index].clone()).collect();
        let row_bytes = 8 * (wanted.len() + 1);
        let expected = reader.outline().rows.saturating_mul(row_bytes);
        allowance.check(&place, 0, 0, expected)?;
        let (mut table, mut words) = (Self::empty(place.clone(), names), Words::default());
        let mut seen = Observations { shapes: vec![Shapes::default(); wanted.len()], captioned: Vec::new() };
        // Growing would copy. Room that is never used is never touched, so it costs no memory.
        let _ = table.values.try_reserve_exact(expected.saturating_mul(2).min(allowance.0) / 8);
        let inspect = |block: Block| Ok((has_non_numbers(&block.values), block));
        let keep = |(has_non_numbers, mut block): (bool, Block)| {
            table.needs_tally |= has_non_numbers;
            words.adopt(&block.words, &mut block.values);
            let rows = table.rows() + block.lines.len();
            allowance.check(&place, rows, rows * row_bytes + words.bytes(), expected)?;
            table.values.try_reserve(block.values.len()).map_err(|_| out_of_memory(&place))?;
            table.values.extend_from_slice(&block.values);
            table.lines.extend_from_slice(&block.lines);
            table.target_spellings.append(&mut block.target_spellings);
            table.mark = block.mark;
            seen.shapes.iter_mut().zip(block.shapes).for_each(|(shapes, more)| shapes.merge(more));
            seen.captioned.append(&mut block.captioned);
            Ok(())
        };
        reader.read(wanted, inspect, keep)?;
        Ok((table.with_rows()?, words, seen))
    }

    /// Reads `columns` again, as they are written.
    fn respell(
        &mut self,
        reader: &mut Reader,
        wanted: &[Wanted],
        columns: &[usize],
        words: &mut Words,
        allowance: Allowance,
    ) -> Result<(), Mistake> {
        let as_written = |&column: &usize| Wanted { reading: Reading::Codes, ..wanted[column] };
        let (wanted, width, mut done): (Vec<_>, _, _) =
            (columns.iter().map(as_written).collect(), self.width(), 0);
        self.needs_tally = true;
        reader.read(&wanted, Ok, |mut block: Block| {
            if !self.lines[done..].starts_with(&block.lines) {
                return Err(self.place.damaged("it changed while it was read"));
            }
            words.adopt(&block.words, &mut block.values);
            allowance.check(&self.place, 0, 8 * self.values.len() + words.bytes(), 0)?;
            for (row, cells) in
                self.values[done * width..].chunks_mut(width).zip(block.values.chunks(columns.len()))
            {
                columns.iter().zip(cells).for_each(|(&column, &cell)| row[column] = cell);
            }
            done += block.lines.len();
            Ok(())
        })
    }
}
