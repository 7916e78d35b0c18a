//! The `kosumi` command: arguments, progress and exit codes. It is a library so that the Python
//! package can hold the command too.

mod commands;
mod data_flags;
mod device;
mod display;
mod engine_flags;
mod help;
mod options;
mod progress;
mod terminal;

use std::ffi::OsString;
use std::io;

use clap::{CommandFactory, Parser};

use crate::commands::Command;
pub use crate::help::MODELS;
use crate::options::Shared;

const EXIT_SUCCESS: u8 = 0;
const EXIT_FAILURE: u8 = 1;
const EXIT_USAGE: u8 = 2;
const EXIT_FAILED_GATE: u8 = 3;

/// A Go program that teaches itself. Start with `kosumi run`.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = help::with_models(help::KOSUMI))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    device: device::DeviceFlags,
}

/// The description of every command and flag.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Does what the `arguments` say, and returns the exit code. The first is the program's name. It
/// takes over the process's signals and rayon's global pool, and may exit by itself.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match run(Cli::parse_from(arguments.into_iter().map(engine_flags::respell))) {
        Ok(()) => EXIT_SUCCESS,
        Err(error) if error.is::<commands::FailedGate>() => EXIT_FAILED_GATE,
        Err(error) if is_broken_pipe(&error) => EXIT_SUCCESS,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            if is_usage(&error) { EXIT_USAGE } else { EXIT_FAILURE }
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let Cli { command, mut shared, device } = cli;
    kosumi_store::on_outage(|outage| {
        terminal::warn(format_args!("{outage}; it will be tried again for ten minutes"));
    });
    shared.start_threads()?;
    if command.runs_networks() {
        shared.opened_device = device.open()?;
    }
    command.run(&shared)
}

/// Whether the reader of the output has gone, as `head` does once it has enough.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn is_usage(error: &anyhow::Error) -> bool {
    error.is::<options::Usage>()
        || error.downcast_ref().is_some_and(kosumi_pipeline::Error::is_usage)
        || error.downcast_ref().is_some_and(kosumi_experiments::Error::is_usage)
}
