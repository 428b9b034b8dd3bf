//! Results go to stdout; progress, warnings and errors go to stderr.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use runexp::{Error, Result, Warning, printable};
use serde::Serialize;

/// The bar on screen, for an interrupt to clear.
static BAR: Mutex<Option<indicatif::WeakProgressBar>> = Mutex::new(None);

/// What an interrupt leaves behind, if it is not just the cache.
static PARTING_WORDS: OnceLock<&str> = OnceLock::new();

/// A reader that has gone away, as `head` does, is no error.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_ref()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value).map_err(|cause| Error::Failed(cause.to_string()))? + "\n")
}

pub fn complain(label: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(printable).collect();
    let _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n"));
}

pub fn warn(warnings: &[Warning], quiet: bool) {
    if quiet {
        return;
    }
    // Logs keep whole lines, for grep.
    let width = if io::stderr().is_terminal() { textwrap::termwidth() } else { usize::MAX };
    let wrapping = textwrap::Options::new(width)
        .subsequent_indent("    ")
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    for warning @ Warning { dataset, message, remedy, .. } in warnings {
        let subject = printable(format!("{dataset}/{}", warning.models()).trim_end_matches('/'));
        let text = format!("warning: {subject}: {message}\n  help: {remedy}");

        for line in text.lines().map(printable) {
            let _ = writeln!(io::stderr(), "{}", textwrap::fill(&line, &wrapping));
        }
    }
}

/// Shown only on a terminal, and cleared when dropped.
pub fn progress_bar(name: &str, jobs: usize, quiet: bool) -> ProgressBar {
    if quiet || !io::stderr().is_terminal() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} {msg} {bar:30} {pos}/{len} jobs, {elapsed}")
        .expect("the template is valid");
    let bar = ProgressBar::with_draw_target(Some(jobs as u64), ProgressDrawTarget::stderr());
    let bar = bar.with_style(style).with_message(printable(name)).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    if let Ok(mut shown) = BAR.lock() {
        *shown = Some(bar.downgrade());
    }
    bar
}

/// A damaged file can make another crate's decoder panic. The library reports that as an error.
pub fn hide_expected_panics() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if !runexp::is_expected_panic() {
            print(info)
        }
    }));
}

/// Stopping at once is safe: finished jobs are in the cache, and results appear in one step.
pub fn exit_on_interrupt() {
    let _ = ctrlc::set_handler(|| {
        let usual = "a new run takes up from the jobs that are in the cache";
        exit_with(130, "interrupted", PARTING_WORDS.get().unwrap_or(&usual));
    });
}

/// From any thread.
pub fn exit_with(status: i32, label: &str, message: &str) -> ! {
    if let Some(bar) = BAR.lock().ok().and_then(|shown| shown.as_ref()?.upgrade()) {
        bar.finish_and_clear();
    }
    complain(label, message);
    std::process::exit(status)
}

pub fn on_interrupt_say(words: &'static str) {
    PARTING_WORDS.get_or_init(|| words);
}

pub fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

pub fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}
