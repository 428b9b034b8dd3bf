//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use runexp::{Error, FileFormat, Result};

use super::examples;

#[derive(Parser)]
#[command(version, about, after_help = examples::ALL, arg_required_else_help = true)]
#[command(override_usage = "runexp [OPTIONS] <SPEC>...\n       runexp [OPTIONS] <COMMAND>")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArguments,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The results folder
    #[arg(long, global = true, value_name = "DIR", default_value = "results")]
    pub out: PathBuf,
    /// Worker threads [default: one per core, or per CPU of the Slurm job]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// The most memory to use, such as 8G [default: 90% of what is available]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    pub memory: Option<usize>,
    /// Print JSON instead of text
    #[arg(long, global = true)]
    pub json: bool,
    /// Print no progress and no warnings
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Log each step
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

impl Common {
    pub fn memory_limit(&self) -> usize {
        self.memory.unwrap_or_else(runexp::default_memory)
    }

    /// For a `command` that prints only one `kind` of text.
    pub fn refuse_json(&self, command: &str, kind: &str) -> Result<()> {
        match self.json {
            true => Err(Error::Input(format!("`{command}` prints {kind} only\nhelp: remove --json"))),
            false => Ok(()),
        }
    }
}

#[derive(Args, Default, PartialEq)]
pub struct Specs {
    /// Spec files, or folders of them
    #[arg(value_name = "SPEC")]
    pub paths: Vec<PathBuf>,
    /// Override a key, as in cv.folds=5 or model.lasso.alpha=0.1
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    /// Neither read nor write the job cache
    #[arg(long)]
    pub no_cache: bool,
}

#[derive(Args, Default, PartialEq)]
pub struct RunArguments {
    #[command(flatten)]
    pub specs: Specs,
    /// Run only share I of N, counting from 0, into the cache; a plain run then assembles the result
    #[arg(long, value_name = "I/N", conflicts_with = "no_cache")]
    pub shard: Option<runexp::Shard>,
    /// Run as a job of the submission in this folder
    #[arg(long, value_name = "DIR", hide = true)]
    pub submission: Option<PathBuf>,
}

#[derive(Args)]
pub struct SubmitArguments {
    /// A spec file
    pub spec: PathBuf,
    /// How many tasks to divide the jobs among
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=runexp::Shard::MOST as i64))]
    pub shards: u32,
    /// The most tasks that may run at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=runexp::Shard::MOST as i64))]
    pub max_running: Option<u32>,
    /// Override a key, as in cv.folds=5 or model.lasso.alpha=0.1
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub settings: Vec<String>,
    /// Print the sbatch commands and their scripts, and submit nothing
    #[arg(long, conflicts_with = "wait")]
    pub dry_run: bool,
    /// Wait for the jobs, then print the result or the tasks that failed
    #[arg(long)]
    pub wait: bool,
    /// Passed to sbatch, for the array and for the job that assembles
    #[arg(last = true, value_name = "SBATCH OPTIONS")]
    pub sbatch_options: Vec<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Look at a data file, and print a first spec for it
    #[command(after_help = examples::INIT)]
    Init(InitArguments),
    /// Run specs and store their results (the default)
    #[command(after_help = examples::RUN)]
    Run(RunArguments),
    /// Run a spec as a Slurm job array
    #[command(after_help = examples::SUBMIT)]
    Submit(SubmitArguments),
    /// Validate specs and show the work they need, without fitting
    #[command(after_help = examples::PLAN)]
    Plan(Specs),
    /// Make each spec's current result its baseline
    #[command(after_help = examples::ACCEPT)]
    Accept(Specs),
    /// Recompute specs and compare them with their baselines
    #[command(after_help = examples::CHECK)]
    Check(CheckArguments),
    /// Show what changed between two stored runs
    #[command(after_help = examples::DIFF)]
    Diff {
        /// A result folder, an experiment's name (its latest run) or a hash prefix
        #[arg(value_name = "RUN")]
        old: String,
        /// The run to compare it with
        #[arg(value_name = "RUN")]
        new: String,
    },
    /// List the stored runs
    #[command(after_help = examples::LIST)]
    List,
    /// Print a stored run's table
    #[command(after_help = examples::SHOW)]
    Show {
        /// A result folder, an experiment's name (its latest run) or a hash prefix
        run: String,
        #[arg(long, value_enum, default_value = "text", conflicts_with = "json")]
        format: Format,
    },
    /// Apply a stored final model to a file, and print CSV
    #[command(after_help = examples::PREDICT)]
    Predict(PredictArguments),
    /// Print the JSON Schema of a spec, for editors
    #[command(after_help = examples::SCHEMA)]
    Schema,
    /// Remove the job cache
    #[command(after_help = examples::CLEAN)]
    Clean,
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub specs: Specs,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write a Markdown report
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
}

#[derive(Args)]
pub struct PredictArguments {
    /// A result folder, an experiment's name (its latest run) or a hash prefix
    pub run: String,
    /// The rows to predict, or - for standard input; columns are matched by name
    pub data: PathBuf,
    /// The model, if the run has several
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The dataset that it was fitted on, if the run has several
    #[arg(long, value_name = "NAME")]
    pub dataset: Option<String>,
    /// For a survival model: adds the chance of surviving each of these times, such as 365,730
    #[arg(long, value_name = "TIMES", value_delimiter = ',', allow_negative_numbers = true)]
    pub times: Vec<f64>,
    #[command(flatten)]
    pub format: FormatArguments,
}

#[derive(Args)]
pub struct InitArguments {
    /// CSV or TSV, Parquet, a workbook, ARFF or LIBSVM, perhaps compressed; - is standard input
    pub data: PathBuf,
    /// The column to predict; a LIBSVM file needs none
    #[arg(long, value_name = "COLUMN")]
    pub target: Option<String>,
    /// What to make of the target [default: inferred]
    #[arg(long, value_enum)]
    pub task: Option<Task>,
    /// The 0/1 column that says which of the target's times end in an event
    #[arg(long, value_name = "COLUMN", conflicts_with = "task")]
    pub event: Option<String>,
    /// The value of that column which means an event, if it is not 1 or true
    #[arg(long, value_name = "VALUE", requires = "event")]
    pub event_value: Option<String>,
    /// The column of exposures, such as years insured, that the target's counts or costs arose over
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["event", "task"])]
    pub exposure: Option<String>,
    #[command(flatten)]
    pub format: FormatArguments,
}

#[derive(Args)]
pub struct FormatArguments {
    /// The character between fields [default: detected]
    #[arg(long, value_name = "CHAR")]
    pub delimiter: Option<String>,
    /// The decimal mark [default: detected]
    #[arg(long, value_name = "CHAR")]
    pub decimal: Option<String>,
    /// The file has no header; its columns are c1, c2…
    #[arg(long)]
    pub no_header: bool,
    /// The file has a header, even if it looks like a row of data
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// Lines above the header [default: detected]
    #[arg(long, value_name = "N")]
    pub skip_rows: Option<usize>,
    /// Such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The worksheet of a workbook [default: the only one]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl From<FormatArguments> for FileFormat {
    fn from(arguments: FormatArguments) -> Self {
        let FormatArguments { delimiter, decimal, no_header, header, skip_rows, encoding, sheet } = arguments;
        let header = (header || no_header).then_some(header);
        // Shells make a tab hard to type.
        let delimiter = delimiter.map(|text| text.replace("\\t", "\t"));
        Self { delimiter, decimal, header, skip_rows, encoding, sheet }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Task {
    Regression,
    Classification,
    Survival,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Latex,
    Csv,
    Json,
}

/// As in Slurm, 1G is 1024M.
fn size(text: &str) -> Result<usize, String> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text);
    bytes.map(|bytes| bytes as usize).map_err(|cause| format!("{cause}; write a size such as 500M or 8G"))
}
