//! One file for each command.

mod bench;
mod engine;
mod eval;
mod export;
mod features;
mod play;
mod run;
mod selfplay;
mod sgf;
mod status;
mod sweep;
mod train;

use clap::Subcommand;

use crate::engine_flags::EngineFlags;
use crate::options::{MODELS, Shared};

#[derive(Subcommand)]
pub enum Command {
    /// Learn Go: self-play, training and gating matches in turn
    #[command(after_help = MODELS)]
    Run(run::Run),
    /// Show where a run stands
    Status(status::Status),
    /// Print every setting, as a run with these presets would have it
    Config(run::Choices),
    /// Play a game against a network, in the terminal
    #[command(after_help = MODELS)]
    Play(play::Play),
    /// Play over the Go Text Protocol, as Go programs and servers expect
    #[command(after_help = MODELS)]
    Gtp(EngineFlags),
    /// Answer JSON queries about games, as KaTrain expects
    #[command(after_help = MODELS)]
    Analysis(EngineFlags),
    /// Play a match, or a round robin
    #[command(after_help = MODELS)]
    Eval(eval::Eval),
    /// Train variants of the settings for equal budgets, and rate them
    #[command(after_help = sweep::EXAMPLES)]
    Sweep(sweep::Sweep),
    /// Read and count game records
    #[command(subcommand)]
    Sgf(sgf::Sgf),
    /// Play games against itself, into rows and records
    #[command(after_help = MODELS)]
    Selfplay(selfplay::Selfplay),
    /// Train a network on folders of rows
    #[command(after_help = MODELS)]
    Train(train::Train),
    /// Write a model's weights to one file
    #[command(after_help = MODELS)]
    Export(export::Export),
    /// Write the network's inputs for a record, as NumPy arrays
    Features(features::Features),
    /// Measure throughput
    #[command(after_help = MODELS)]
    Bench(bench::Bench),
}

impl Command {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        match self {
            Command::Run(command) => command.run(shared),
            Command::Status(command) => command.run(shared),
            Command::Config(command) => command.print(shared),
            Command::Play(command) => command.run(shared),
            Command::Gtp(flags) => engine::gtp(flags, shared),
            Command::Analysis(flags) => engine::analysis(flags, shared),
            Command::Eval(command) => command.run(shared),
            Command::Sweep(command) => command.run(shared),
            Command::Sgf(command) => command.run(shared),
            Command::Selfplay(command) => command.run(shared),
            Command::Train(command) => command.run(shared),
            Command::Export(command) => command.run(shared),
            Command::Features(command) => command.run(shared),
            Command::Bench(command) => command.run(shared),
        }
    }
}
