//! Reads a Parquet file, or a folder of them as one table.

mod decode;
mod folder;
mod part;

use std::path::Path;

use foldhash::HashMap;

use self::folder::Listed;
use self::part::{Part, Source};
use super::block::{Block, Wanted};
use super::header::{Header, Outline};
use crate::data::input::limits::check_rows;
use crate::data::input::place::Place;
use crate::data::input::shared_file::SharedFile;
use crate::error::{Mistake, excerpt};

pub struct Parquet {
    pub outline: Outline,
    parts: Parts,
}

enum Parts {
    One(Box<Part>),
    /// Opened one at a time, since there may be more than a process can have open.
    Many(Vec<Listed>),
}

impl Parquet {
    pub fn open(file: SharedFile, place: Place) -> Result<Self, Mistake> {
        let part = Part::open(file, place.clone())?;
        check_rows(&place, part.rows)?;
        let outline = Outline { place, header: part.header.clone(), rows: part.rows };
        Ok(Self { outline, parts: Parts::One(Box::new(part)) })
    }

    /// The table has every column that any part has.
    pub fn open_folder(path: &Path, place: Place) -> Result<Self, Mistake> {
        let (parts, mut rows) = (folder::list(path, &place)?, 0usize);
        let (mut header, mut known) = (Header::default(), foldhash::HashSet::default());
        for listed in &parts {
            let part = listed.open()?;
            rows = rows.saturating_add(part.rows);
            let keys = Header::new(listed.keys.iter().map(|(key, _)| key.clone()).collect(), |_| false);
            for other in [&part.header, &keys] {
                let new = (0..other.names.len()).filter(|&index| known.insert(other.names[index].clone()));
                new.for_each(|index| header.push_from(other, index));
            }
        }
        check_rows(&place, rows)?;
        Ok(Self { outline: Outline { place, header, rows }, parts: Parts::Many(parts) })
    }

    pub fn read<T: Send>(
        &self,
        wanted: &[Wanted],
        map: impl Fn(Block) -> Result<T, Mistake> + Sync,
        mut sink: impl FnMut(T) -> Result<(), Mistake> + Send,
    ) -> Result<(), Mistake> {
        let parts = match &self.parts {
            Parts::Many(parts) => parts,
            Parts::One(part) => {
                let sources: Result<Vec<_>, _> = wanted.iter().map(|&wanted| field(part, wanted)).collect();
                return part.read(&sources?, 1, &map, &mut sink);
            }
        };
        let mut row = 1;
        for listed in parts {
            let part = listed.open()?;
            let fields: HashMap<&String, usize> = part.header.names.iter().zip(0..).collect();
            let source = |&Wanted { index, reading }: &Wanted| {
                let name = &self.outline.header.names[index];
                match (fields.get(name), listed.keys.iter().find(|(key, _)| key == name)) {
                    (Some(&index), _) => field(&part, Wanted { index, reading }),
                    (None, Some((_, value))) => Ok(Source::Constant(value)),
                    (None, None) => Err(Mistake::new(
                        format!(
                            "{} lacks the column `{}`, which other parts have",
                            part.place,
                            excerpt(name)
                        ),
                        "keep only one table in the folder, or list the column in `drop`",
                    )),
                }
            };
            if part.rows > 0 {
                part.read(&wanted.iter().map(source).collect::<Result<Vec<_>, _>>()?, row, &map, &mut sink)?;
            }
            row += part.rows;
        }
        Ok(())
    }
}

fn field(part: &Part, Wanted { index, reading }: Wanted) -> Result<Source<'static>, Mistake> {
    if part.header.nested.contains(&index) {
        return Err(Mistake::new(
            format!("in {}, `{}` holds lists or records", part.place, excerpt(&part.header.names[index])),
            "spread it over plain columns, or list it in `drop`",
        ));
    }
    Ok(Source::Field(index, reading))
}
