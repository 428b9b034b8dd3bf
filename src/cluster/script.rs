//! Words for `sbatch` and the shell, in which a user's text stays text.

use std::path::Path;

use serde::Serialize;

use crate::error::{Error, Result, excerpt};

/// Options that would undo the array, the logs or the reading of the job's number.
const RESERVED: [(&str, Option<&str>, &str); 7] = [
    ("--array", Some("-a"), "set the array's size with --shards, and throttle it with --max-running"),
    ("--output", Some("-o"), "remove it; the logs go below the results folder"),
    ("--error", Some("-e"), "remove it; the logs go below the results folder"),
    ("--wait", Some("-W"), "put --wait before `--`"),
    ("--test-only", None, "put --dry-run before `--`"),
    ("--quiet", Some("-Q"), "put --quiet before `--`"),
    ("--wrap", None, "remove it"),
];

/// One call of `sbatch`.
#[derive(Debug, Serialize)]
pub struct BatchJob {
    /// Its arguments.
    pub options: Vec<String>,
    /// Its standard input.
    pub script: String,
}

impl BatchJob {
    /// As one would type it.
    pub fn command_line(&self) -> String {
        format!("sbatch {}", join(&self.options))
    }
}

pub fn refuse_reserved(options: &[String]) -> Result<()> {
    for option in options {
        let name = option.split('=').next().unwrap_or_default();
        for (long, short, remedy) in RESERVED {
            // sbatch takes abbreviations.
            if (name.len() > 3 && long.starts_with(name))
                || short.is_some_and(|short| name.starts_with(short))
            {
                let option = excerpt(option);
                return Err(Error::Input(format!(
                    "`submit` cannot pass `{option}` to sbatch\nhelp: {remedy}"
                )));
            }
        }
    }
    Ok(())
}

/// The comma-separated clusters that sbatch will choose among, if the user names any.
pub fn clusters(options: &[String]) -> Option<String> {
    let value = |(index, option): (usize, &String)| {
        let attached = ["--clusters", "--cluster", "-M"].iter().find_map(|name| option.strip_prefix(name))?;
        match attached {
            "" => options.get(index + 1).cloned(),
            _ if option.starts_with("-M") => Some(attached.into()),
            _ => attached.strip_prefix('=').map(String::from),
        }
    };
    options.iter().enumerate().rev().find_map(value).or_else(|| std::env::var("SBATCH_CLUSTERS").ok())
}

pub fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        Error::Input(format!("the path {} is not UTF-8\nhelp: rename it, to submit it", path.display()))
    })
}

pub fn quote(word: &str) -> String {
    let quoted = shlex::Quoter::new().allow_nul(true).quote(word);
    quoted.expect("only a NUL can be refused").into_owned()
}

pub fn join(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// Sends a job's output to `file` in `folder`; `%a` in `file` is the task's number. Returns an
/// option for sbatch, and any line that the script must start with.
pub fn logging(folder: &str, file: &str) -> (String, String) {
    // A backslash switches off all of a pattern's symbols, so there the script opens the log.
    if folder.contains('\\') {
        let file = file.replace("%a", "${SLURM_ARRAY_TASK_ID}");
        return ("--output=/dev/null".into(), format!("exec >{}/\"{file}\" 2>&1\n", quote(folder)));
    }
    (format!("--output={}/{file}", folder.replace('%', "%%")), String::new())
}

/// Ascending numbers in the form `0-2,5`.
pub fn ranges(numbers: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).map(range).collect::<Vec<_>>().join(",")
}
