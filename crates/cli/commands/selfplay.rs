//! `kosumi selfplay`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use kosumi_pipeline::{Config, Event, Totals, stages};
use serde_json::json;

use crate::options::{GameFlags, PositionFlags, SettingFlags, Shared, count};
use crate::progress;

#[derive(Args)]
pub struct Selfplay {
    /// Presets or TOML files, as for `run`; their games and self-play settings count
    #[arg(value_name = "PRESET|FILE")]
    presets: Vec<String>,
    /// The network that plays
    #[arg(long)]
    model: String,
    /// The folder that gets rows/ and games/; what it holds is kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Games to play
    #[arg(long, value_name = "N", default_value = "100", value_parser = count)]
    games: u32,
    /// Simulations for each move [default: selfplay.visits]
    #[arg(long, value_name = "N", value_parser = count)]
    visits: Option<u32>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    positions: PositionFlags,
}

impl Selfplay {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let mut overrides = self.settings.overrides(&self.presets, &self.game, shared)?;
        overrides.set_by_flag("--visits", "selfplay.visits", self.visits)?;
        self.positions.add_to(&mut overrides)?;
        let config = overrides.apply(&Config::default())?.at(0);
        let model = shared.model(&self.model)?;
        let bar = progress::bar(self.games.into());
        let listener = |event: Event| progress::show(&bar, event);
        let began = Instant::now();
        let made = stages::selfplay(
            model,
            &config,
            self.games.into(),
            &self.out,
            &shared.context(&listener)?,
        )?;
        bar.finish_and_clear();

        let seconds = began.elapsed().as_secs_f64();
        let mut json = json!(made);
        json["seconds"] = json!(seconds);
        let Totals { games, rows, evaluations } = made;
        let folder = self.out.display();
        let text = format!(
            "{games} games and {rows} rows in {folder}, from {evaluations} evaluations in {seconds:.1} s"
        );
        shared.report(json, text)
    }
}
