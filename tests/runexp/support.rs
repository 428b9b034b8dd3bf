//! A scratch project, and readers for what runexp writes there.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_runexp");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()).collect()
}

/// A `[[dataset]]` table for a file in experiments/data or tests/data.
pub fn dataset(file: &str, target: &str) -> String {
    let path = ["experiments/data", "tests/data"]
        .map(|folder| repository(folder).join(file))
        .into_iter()
        .find(|path| path.exists());
    format!("[[dataset]]\npath = {:?}\ntarget = {target:?}\n", path.unwrap())
}

/// A `[[dataset]]` table for the project's data.csv.
pub const DATA: &str = "[[dataset]]\npath = 'data.csv'\ntarget = 'y'\n";

#[track_caller]
pub fn assert_close(actual: f64, expected: f64, rtol: f64) {
    assert!(
        (actual - expected).abs() <= rtol * expected.abs(),
        "{actual} is not within {rtol} of {expected}"
    );
}

/// Every error is measured against the largest expected entry.
#[track_caller]
pub fn assert_all_close(actual: &[f64], expected: &[f64], rtol: f64) {
    let largest = expected.iter().fold(0.0, |a: f64, b| a.max(b.abs()));
    assert_eq!(actual.len(), expected.len());
    assert!(
        actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= rtol * largest),
        "{actual:?}\nis not within {rtol} of\n{expected:?}"
    );
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn sample_sd(values: &[f64]) -> f64 {
    let centre = mean(values);
    (values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64).sqrt()
}

pub struct Project {
    folder: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Checks the exit status, and that the output has each phrase.
    #[track_caller]
    pub fn expect(self, status: i32, phrases: &[&str]) -> Self {
        let text = format!("{}{}", self.stdout, self.stderr);
        assert_eq!(self.status, status, "{text}");
        for phrase in phrases {
            assert!(text.contains(phrase), "`{phrase}` is not in:\n{text}");
        }
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Project {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub fn with_data(csv: impl AsRef<[u8]>) -> Self {
        let project = Self::new();
        project.write("data.csv", csv);
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.folder.path());
        command
    }

    pub fn execute(&self, program: &str, arguments: &[&str]) -> Outcome {
        let output = self.command(program, arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn runexp(&self, arguments: &[&str]) -> Outcome {
        self.execute(BINARY, arguments)
    }

    /// Saves the spec as spec.toml and runs it.
    pub fn attempt(&self, spec: &str) -> Outcome {
        self.write("spec.toml", spec);
        self.runexp(&["spec.toml"])
    }

    #[track_caller]
    pub fn run(&self, spec: &str) -> Run {
        self.run_with(spec, &[])
    }

    #[track_caller]
    pub fn run_with(&self, spec: &str, flags: &[&str]) -> Run {
        self.write("spec.toml", spec);
        let printed = self.runexp(&[&["spec.toml", "--json"], flags].concat()).expect(0, &[]).json();
        Run { folder: self.path(printed["folder"].as_str().unwrap()), printed }
    }

    #[track_caller]
    pub fn hash(&self, spec: &str) -> String {
        self.write("spec.toml", spec);
        self.runexp(&["plan", "spec.toml", "--json"]).expect(0, &[]).json()["hash"].as_str().unwrap().into()
    }
}

pub struct Run {
    pub folder: PathBuf,
    pub printed: Value,
}

impl Run {
    pub fn table(&self, name: &str) -> Table {
        Table::parse(&fs::read_to_string(self.folder.join(format!("{name}.csv"))).unwrap())
    }

    /// The intercept, then the terms.
    pub fn coefficients(&self, model: &str) -> Vec<f64> {
        self.table("coefficients").only("model", model).numbers("estimate")
    }

    /// Computed and cached.
    pub fn jobs(&self) -> (u64, u64) {
        let jobs = &read_json(self.folder.join("run.json"))["jobs"];
        (jobs["run"].as_u64().unwrap(), jobs["cached"].as_u64().unwrap())
    }

    pub fn warnings(&self) -> Vec<&str> {
        self.printed["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|warning| warning["kind"].as_str().unwrap())
            .collect()
    }

    /// All but run.json.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        let files = walkdir::WalkDir::new(&self.folder).into_iter().map(|entry| entry.unwrap().into_path());
        let read = |file: PathBuf| {
            (file.strip_prefix(&self.folder).unwrap().to_owned(), fs::read_to_string(&file).unwrap())
        };
        files.filter(|file| file.is_file() && !file.ends_with("run.json")).map(read).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn parse(text: &str) -> Self {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let header = reader.headers().unwrap().iter().map(String::from).collect();
        Self { header, rows: reader.deserialize().map(Result::unwrap).collect() }
    }

    #[track_caller]
    fn index(&self, column: &str) -> usize {
        self.header
            .iter()
            .position(|name| name == column)
            .unwrap_or_else(|| panic!("no {column} in {:?}", self.header))
    }

    pub fn texts(&self, column: &str) -> Vec<&str> {
        let index = self.index(column);
        self.rows.iter().map(|row| row[index].as_str()).collect()
    }

    pub fn numbers(&self, column: &str) -> Vec<f64> {
        self.texts(column)
            .iter()
            .map(|text| text.parse().unwrap_or_else(|_| panic!("{column} is `{text}`")))
            .collect()
    }

    /// The rows with this value in this column.
    pub fn only(&self, column: &str, value: impl ToString) -> Self {
        let (index, value) = (self.index(column), value.to_string());
        Self {
            header: self.header.clone(),
            rows: self.rows.iter().filter(|row| row[index] == value).cloned().collect(),
        }
    }

    /// In a table of one row.
    #[track_caller]
    pub fn number(&self, column: &str) -> f64 {
        assert_eq!(self.rows.len(), 1);
        self.numbers(column)[0]
    }
}
