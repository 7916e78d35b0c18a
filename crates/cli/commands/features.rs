//! `kosumi features`.

use std::path::PathBuf;

use clap::Args;
use kosumi_runs::Output;
use serde_json::json;

use super::sgf::{RecordFlags, load};
use crate::options::{Shared, Usage, count};

/// This is several times the longest real game, and the most that a record keeps as history.
const MAX_MOVES: usize = 2000;

#[derive(Args)]
pub struct Features {
    /// A file of records in any format, or an archive of them
    file: PathBuf,
    /// The .npz file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Which game of a collection
    #[arg(long, value_name = "N", default_value = "1", value_parser = count)]
    game: u32,
    #[command(flatten)]
    flags: RecordFlags,
}

impl Features {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let records = load(&self.file)?;
        let file = self.file.display();
        let games = records.len();
        let place = format!("{file}: game {}", self.game);
        let record = records.into_iter().nth(self.game as usize - 1);
        let record = record.ok_or_else(|| Usage(format!("--game: {file} holds only {games}")))?;
        anyhow::ensure!(record.moves() <= MAX_MOVES, "{place}: it has more than {MAX_MOVES} moves");
        let game = self.flags.game(record, &place)?;
        Output::Features.check(&self.out, &[&self.file])?;
        kosumi_store::write_file(&self.out, &kosumi_net::features_npz(&game))?;
        let positions = game.turn() + 1;
        let rules = game.rules();
        shared.report(
            json!({"file": self.out.to_string_lossy(), "positions": positions, "rules": rules}),
            format_args!("{}: {positions} positions under {rules} rules", self.out.display()),
        )
    }
}
