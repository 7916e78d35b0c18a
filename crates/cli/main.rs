//! The `kosumi` command: arguments, progress and exit codes.

mod commands;
mod data_flags;
mod device;
mod display;
mod engine_flags;
mod help;
mod options;
mod progress;
#[cfg(test)]
mod reference;
mod terminal;

use std::io;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::options::Shared;

/// Training frees and allocates megabytes at every step, which the system's allocator would hand
/// back to the kernel and fault in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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

fn main() -> ExitCode {
    match run(Cli::parse_from(engine_flags::arguments())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<commands::FailedGate>() => ExitCode::from(EXIT_FAILED_GATE),
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            ExitCode::from(if is_usage(&error) { EXIT_USAGE } else { EXIT_FAILURE })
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
