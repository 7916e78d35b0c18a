//! One file for each command.

mod bench;
mod completions;
mod config;
mod engine;
mod eval;
mod export;
mod features;
mod play;
mod report;
mod review;
mod rows;
mod run;
mod selfplay;
mod serve;
mod sgf;
mod status;
mod sweep;
mod test;
mod train;
mod worker;

use clap::Subcommand;

pub use self::eval::FailedGate;
use crate::engine_flags::EngineFlags;
use crate::help;
use crate::options::Shared;

#[derive(Subcommand)]
pub enum Command {
    /// Learn Go: self-play, training and gating matches
    #[command(after_help = help::with_models(help::RUN))]
    Run(run::Run),
    /// Play games for a run that another process trains
    #[command(after_help = help::WORKER)]
    Worker(worker::Worker),
    /// Show where a run or a training stands
    #[command(after_help = help::STATUS)]
    Status(status::Status),
    /// Write the charts of a run or a training to DIR/report.html
    #[command(after_help = help::REPORT)]
    Report(report::Report),
    /// Print every setting with its meaning, as a run with these presets would have it
    #[command(after_help = help::CONFIG)]
    Config(run::Start),
    /// Play, analyse and watch runs in a browser
    #[command(after_help = help::SERVE)]
    Serve(serve::Serve),
    /// Find the mistakes in your games
    #[command(after_help = help::with_models(help::REVIEW))]
    Review(review::ReviewGames),
    /// Play a game against a network, in the terminal
    #[command(after_help = help::with_models(help::PLAY))]
    Play(play::Play),
    /// Play over the Go Text Protocol, as Go programs and servers expect
    #[command(after_help = help::with_models(help::GTP))]
    Gtp(EngineFlags),
    /// Answer JSON queries about games, as KaTrain expects
    #[command(after_help = help::with_models(help::ANALYSIS))]
    Analysis(EngineFlags),
    /// Play a match, or rate many players
    #[command(after_help = help::with_models(help::EVAL))]
    Eval(eval::Eval),
    /// Train variants of the settings for equal budgets, and rate them
    #[command(after_help = help::with_models(help::SWEEP))]
    Sweep(sweep::Sweep),
    /// Read and count game records
    #[command(subcommand)]
    #[command(after_help = help::with_models(help::SGF))]
    Sgf(sgf::Sgf),
    /// Play games against itself, into rows and records
    #[command(after_help = help::with_models(help::SELFPLAY))]
    Selfplay(selfplay::Selfplay),
    /// Turn records, or KataGo's rows, into shuffled rows; a teacher may label them
    #[command(after_help = help::with_models(help::ROWS))]
    Rows(rows::Rows),
    /// Train a network on rows or on records
    #[command(after_help = help::with_models(help::TRAIN))]
    Train(train::Train),
    /// Test models on games or on problems, without playing
    #[command(after_help = help::with_models(help::TEST))]
    Test(test::Test),
    /// Write a model's weights to one file
    #[command(after_help = help::with_models(help::EXPORT))]
    Export(export::Export),
    /// Write the network's inputs for a record, as NumPy arrays
    #[command(after_help = help::FEATURES)]
    Features(features::Features),
    /// Measure throughput
    #[command(after_help = help::with_models(help::BENCH))]
    Bench(bench::Bench),
    /// Print a script that completes these commands in a shell
    #[command(after_help = help::COMPLETIONS)]
    Completions(completions::Completions),
}

impl Command {
    pub fn runs_networks(&self) -> bool {
        use Command::{Completions, Config, Export, Features, Report, Status};
        !matches!(
            self,
            Status(_) | Report(_) | Config(_) | Export(_) | Features(_) | Completions(_)
        )
    }

    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        match self {
            Command::Run(command) => command.run(shared),
            Command::Worker(command) => command.run(shared),
            Command::Status(command) => command.run(shared),
            Command::Report(command) => command.run(shared),
            Command::Config(choices) => config::print(&choices, shared),
            Command::Serve(command) => command.run(shared),
            Command::Review(command) => command.run(shared),
            Command::Play(command) => command.run(shared),
            Command::Gtp(flags) => engine::gtp(flags, shared),
            Command::Analysis(flags) => engine::analysis(flags, shared),
            Command::Eval(command) => command.run(shared),
            Command::Sweep(command) => command.run(shared),
            Command::Sgf(command) => command.run(shared),
            Command::Selfplay(command) => command.run(shared),
            Command::Rows(command) => command.run(shared),
            Command::Train(command) => command.run(shared),
            Command::Test(command) => command.run(shared),
            Command::Export(command) => command.run(shared),
            Command::Features(command) => command.run(shared),
            Command::Bench(command) => command.run(shared),
            Command::Completions(command) => command.run(),
        }
    }
}
