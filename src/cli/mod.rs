//! Arguments, printing and exit status.

mod allocator;
mod args;
mod baselines;
mod budget;
mod console;
mod examples;
mod plan;
mod run;
mod setup;
mod specs;
mod status;
mod stored;
mod submit;

use std::process::ExitCode;

use clap::Parser;
use runexp::{Error, Result, Store};
use tracing::Level;

pub use self::allocator::Allocator;
use self::args::{Arguments, Command, Common, RunArguments};
use self::status::{Status, report};

pub fn main() -> ExitCode {
    console::hide_expected_panics();
    let Arguments { command, run, common } = Arguments::parse();
    allocator::allow_huge_pages(common.memory);
    let level = match (common.quiet, common.verbose) {
        (true, _) => Level::ERROR,
        (_, true) => Level::DEBUG,
        _ => Level::WARN,
    };
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(level)
        .with_target(false)
        .with_timer(tracing_subscriber::fmt::time::uptime())
        .init();
    console::exit_on_interrupt();
    let outcome = match command {
        Some(_) if run != RunArguments::default() => Err(Error::Input(
            "specs, --set and --no-cache go after the command\nhelp: write `runexp COMMAND SPEC --set …`"
                .into(),
        )),
        command => dispatch(command.unwrap_or(Command::Run(run)), &common),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| report(&error)) as u8)
}

fn dispatch(command: Command, common: &Common) -> Result<Status> {
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(common.threads.map(usize::from).or_else(runexp::allocated_threads).unwrap_or(0))
        .use_current_thread();
    threads
        .build_global()
        .map_err(|cause| Error::Failed(format!("cannot start threads: {cause}\nhelp: lower --threads")))?;
    // For `submit`, the limit is that of the jobs.
    if let Some(memory) = common.memory.filter(|_| !matches!(command, Command::Submit(_))) {
        budget::enforce(memory);
    }
    let store = Store::new(&common.out);
    let done = match command {
        Command::Run(arguments) => return run::run(&arguments, &store, common),
        Command::Submit(arguments) => return submit::submit(&arguments, &store, common),
        Command::Plan(specs) => return plan::plan(&specs, &store, common),
        Command::Accept(specs) => return baselines::accept(&specs, &store, common),
        Command::Check(arguments) => return baselines::check(&arguments, &store, common),
        Command::Diff { old, new } => stored::diff(&old, &new, &store, common),
        Command::List => stored::list(&store, common),
        Command::Show { run, format } => stored::show(&run, format, &store, common),
        Command::Predict(arguments) => stored::predict(arguments, &store, common),
        Command::Init(arguments) => setup::init(arguments, common),
        Command::Completions { shell } => setup::completions(shell, common),
        Command::Schema => console::print_json(&runexp::schema()),
        Command::Clean => stored::clean(&store, common),
    };
    done.map(|()| Status::Success)
}
