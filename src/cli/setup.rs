//! The commands that print a file to start from.

use clap::CommandFactory;
use clap_complete::Shell;
use runexp::Result;
use runexp::init::{Companion, first_spec_as, first_spec_with};

use super::args::{Arguments, Common, InitArguments, Task};
use super::console::print;

pub fn init(arguments: InitArguments, common: &Common) -> Result<()> {
    common.refuse_json("init", "TOML")?;
    let InitArguments { data, target, task, event, event_value, exposure, format } = arguments;
    let (target, format, memory) = (target.as_deref(), format.into(), common.memory_limit());
    if let Some(companion) = event
        .as_deref()
        .map(|column| Companion::Event { column, value: event_value.as_deref() })
        .or(exposure.as_deref().map(Companion::Exposure))
    {
        return print(first_spec_with(companion, &data, target, &format, memory)?);
    }
    let task = task.map(|task| match task {
        Task::Regression => runexp::Task::Regression,
        Task::Classification => runexp::Task::Classification,
        Task::Survival => runexp::Task::Survival,
    });
    print(first_spec_as(task, &data, target, &format, memory)?)
}

pub fn completions(shell: Shell, common: &Common) -> Result<()> {
    common.refuse_json("completions", "a shell script")?;
    // Through a buffer, because the generator panics if its reader has gone away.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "runexp", &mut script);
    print(script)
}
