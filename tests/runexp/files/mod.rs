//! Data files as users have them.

mod amounts;
mod codes;
mod columns;
mod containers;
mod formats;
mod headers;
mod init;
mod limits;
mod properties;
mod reading;

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::*;

/// Suits any task and any number of rows.
const BASELINE: &str = "[[model]]\nkind = 'baseline'\n[cv]\nscheme = 'none'\n";
const Y: &str = "target = 'y'\n";

/// Plans a spec for a file. `keys` follow its `path`.
fn plan(name: &str, contents: impl AsRef<[u8]>, keys: &str) -> Outcome {
    let project = Project::new();
    project.write(name, contents);
    project.write("spec.toml", format!("{BASELINE}[[dataset]]\npath = '{name}'\n{keys}"));
    project.runexp(&["plan", "spec.toml", "--json"])
}

/// The hash, the rows and the feature columns.
#[track_caller]
fn identity(name: &str, contents: impl AsRef<[u8]>, keys: &str) -> (String, u64, u64) {
    let outline = plan(name, contents, keys).expect(0, &[]).json();
    let count = |key: &str| outline["datasets"][0][key].as_u64().unwrap();
    (outline["hash"].as_str().unwrap().into(), count("rows"), count("columns"))
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(repository("tests/data/formats").join(name)).unwrap()
}

fn fixture_text(name: &str) -> String {
    String::from_utf8(fixture(name)).unwrap()
}

fn gzip(contents: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(contents.as_ref()).unwrap();
    packer.finish().unwrap()
}

/// The xlsx fixture with `change` applied to one XML file in it. The sheet `Data` is sheet2.xml.
fn workbook_part_changed(file: &str, change: impl Fn(Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let mut original = zip::ZipArchive::new(std::io::Cursor::new(fixture("table.xlsx"))).unwrap();
    let mut changed = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for index in 0..original.len() {
        let (mut part, mut xml) = (original.by_index(index).unwrap(), Vec::new());
        std::io::copy(&mut part, &mut xml).unwrap();
        let name = part.name().unwrap().into_owned();
        changed.start_file(&name, zip::write::SimpleFileOptions::default()).unwrap();
        changed.write_all(&if name.ends_with(file) { change(xml) } else { xml }).unwrap();
    }
    changed.finish().unwrap().into_inner()
}

/// A header, then `count` rows.
fn lines(header: &str, count: usize, row: impl Fn(usize) -> String) -> String {
    (0..count).fold(format!("{header}\n"), |text, i| text + &row(i) + "\n")
}
