//! The commands that print a file to start from.

use clap::CommandFactory;
use clap_complete::Shell;
use runexp::Result;

use super::args::{Arguments, Common, InitArguments, Task};
use super::console::print;

pub fn init(arguments: InitArguments, common: &Common) -> Result<()> {
    common.refuse_json("init", "TOML")?;
    let InitArguments { data, target, task, format } = arguments;
    let task = task.map(|task| match task {
        Task::Regression => runexp::Task::Regression,
        Task::Classification => runexp::Task::Classification,
    });
    print(runexp::init::first_spec_as(task, &data, target.as_deref(), &format.into(), common.memory_limit())?)
}

pub fn completions(shell: Shell, common: &Common) -> Result<()> {
    common.refuse_json("completions", "a shell script")?;
    // Through a buffer, because the generator panics if its reader has gone away.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "runexp", &mut script);
    print(script)
}
