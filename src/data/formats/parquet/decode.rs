//! Turns a Parquet column's values into the cells that they would be in a text file.

use std::fmt::Display;

use jiff::{SignedDuration, civil};
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::ColumnDescriptor;

use crate::data::formats::block::{GAP, Reading, Words};
use crate::data::values::spelling::FIRST_INEXACT;

/// In bytes: twice the widest type that writers have.
const LONGEST_DECIMAL: usize = 64;

/// What a column's integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Plain,
    Unsigned,
    /// With so many digits after the point.
    Decimal(i32),
    Half,
    /// Ticks of so many nanoseconds since 1970, or since midnight.
    Instant(i64),
    Time(i64),
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(stamp)), _) => Self::Instant(tick(&stamp.unit)),
            (Some(LogicalType::Time(time)), _) => Self::Time(tick(&time.unit)),
            (Some(LogicalType::Float16), _) => Self::Half,
            (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Self::Unsigned,
            (_, ConvertedType::DECIMAL) => Self::Decimal(column.type_scale()),
            (_, ConvertedType::DATE) => Self::Instant(86_400_000_000_000),
            (_, ConvertedType::TIMESTAMP_MILLIS) => Self::Instant(tick(&TimeUnit::MILLIS)),
            (_, ConvertedType::TIMESTAMP_MICROS) => Self::Instant(tick(&TimeUnit::MICROS)),
            (_, ConvertedType::TIME_MILLIS) => Self::Time(tick(&TimeUnit::MILLIS)),
            (_, ConvertedType::TIME_MICROS) => Self::Time(tick(&TimeUnit::MICROS)),
            _ => Self::Plain,
        }
    }

    #[inline]
    fn integer(self, signed: i64, unsigned: u64, reading: Reading, words: &mut Words) -> f64 {
        // An integer that would be rounded keeps its digits, since it may be an ID.
        let is_long = |value: f64| value.abs() >= FIRST_INEXACT && reading != Reading::Numbers;
        match self {
            Self::Plain if is_long(signed as f64) => words.word(&signed.to_string()),
            Self::Unsigned if is_long(unsigned as f64) => words.word(&unsigned.to_string()),
            Self::Plain | Self::Half => signed as f64,
            Self::Unsigned => unsigned as f64,
            Self::Decimal(scale) => decimal(signed, scale, words),
            Self::Instant(tick) => instant(i128::from(signed) * i128::from(tick), words),
            Self::Time(tick) => {
                let since_midnight = SignedDuration::from_nanos(signed.saturating_mul(tick));
                words.word(&civil::Time::midnight().wrapping_add(since_midnight).to_string())
            }
        }
    }

    fn bytes(self, bytes: &[u8], words: &mut Words) -> f64 {
        match (self, bytes) {
            (Self::Half, &[low, high]) => words.number(half::f16::from_le_bytes([low, high]).to_f64()),
            (Self::Decimal(scale), [_, ..]) if bytes.len() <= LONGEST_DECIMAL => {
                decimal(BigInt::from_signed_bytes_be(bytes), scale, words)
            }
            _ => match std::str::from_utf8(bytes) {
                Ok(text) => words.as_written(text, b'.'),
                Err(_) => words.word(&bytes.escape_ascii().to_string()),
            },
        }
    }
}

fn decimal(digits: impl Display, scale: i32, words: &mut Words) -> f64 {
    match scale {
        0 => words.as_written(&digits.to_string(), b'.'),
        _ => words.number(fast_float2::parse(format!("{digits}e{}", -i64::from(scale))).unwrap_or(GAP)),
    }
}

fn instant(nanoseconds: i128, words: &mut Words) -> f64 {
    let seconds = (nanoseconds / 1_000_000_000).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
    let since_1970 = SignedDuration::new(seconds, (nanoseconds % 1_000_000_000) as i32);
    words.moment(civil::date(1970, 1, 1).at(0, 0, 0, 0).saturating_add(since_1970))
}

/// The number that the shortest decimal of `value` means, so that 0.1 stays 0.1.
fn widened(value: f32) -> f64 {
    if value.fract() == 0.0 && value.abs() < 1e7 {
        return value.into();
    }
    fast_float2::parse(ryu::Buffer::new().format(value)).unwrap_or(value.into())
}

pub struct Decoder {
    reader: ColumnReader,
    meaning: Meaning,
    reading: Reading,
}

impl Decoder {
    pub fn new(group: &dyn RowGroupReader, leaf: usize, reading: Reading) -> Result<Self> {
        let meaning = Meaning::of(group.metadata().column(leaf).column_descr());
        Ok(Self { reader: group.get_column_reader(leaf)?, meaning, reading })
    }

    /// The next `count` cells, and the words that they index.
    pub fn next(&mut self, count: usize) -> Result<(Vec<f64>, Words)> {
        use ColumnReader::*;
        let (meaning, reading, mut words) = (self.meaning, self.reading, Words::default());
        let w = &mut words;
        let cells = match &mut self.reader {
            BoolColumnReader(reader) => read(reader, count, |&value| w.boolean(value)),
            Int32ColumnReader(reader) => {
                read(reader, count, |&value| meaning.integer(value.into(), (value as u32).into(), reading, w))
            }
            Int64ColumnReader(reader) => {
                read(reader, count, |&value| meaning.integer(value, value as u64, reading, w))
            }
            Int96ColumnReader(reader) => {
                read(reader, count, |value| instant(i128::from(value.to_micros()) * 1000, w))
            }
            FloatColumnReader(reader) => read(reader, count, |&value| w.number(widened(value))),
            DoubleColumnReader(reader) => read(reader, count, |&value| w.number(value)),
            ByteArrayColumnReader(reader) => read(reader, count, |value| meaning.bytes(value.data(), w)),
            FixedLenByteArrayColumnReader(reader) => {
                read(reader, count, |value| meaning.bytes(value.data(), w))
            }
        };
        Ok((cells?, words))
    }
}

fn read<T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    count: usize,
    cell: impl FnMut(&T::T) -> f64,
) -> Result<Vec<f64>> {
    let (mut levels, mut values) = (Vec::new(), Vec::with_capacity(count));
    if reader.read_records(count, Some(&mut levels), None, &mut values)?.0 != count {
        return Err(ParquetError::EOF("a column is shorter than its row group".into()));
    }
    let mut cells = values.iter().map(cell);
    if values.len() == count {
        return Ok(cells.collect());
    }
    Ok(levels.iter().map(|&level| if level > 0 { cells.next().unwrap_or(GAP) } else { GAP }).collect())
}
