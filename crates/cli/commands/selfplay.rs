//! `kosumi selfplay`.

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, value_parser};
use kosumi_pipeline::stages::{SelfPlayBudget, SelfPlayer};
use kosumi_pipeline::{Config, Event, Totals, stages};
use serde_json::json;

use crate::options::{GameFlags, PositionFlags, SettingFlags, Shared, count, positive};
use crate::progress::{self, SHARE_STEPS};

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
    /// Games to play [default: 100, unless there is another bound]
    #[arg(long, value_name = "N", value_parser = count)]
    games: Option<u32>,
    /// Play for this long
    #[arg(long, value_name = "M", value_parser = positive, allow_negative_numbers = true)]
    minutes: Option<f64>,
    /// Make about this many rows
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    rows: Option<u64>,
    /// Spend about this many evaluations
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    evaluations: Option<u64>,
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
        let budget = SelfPlayBudget {
            games: self.games.map(u64::from),
            rows: self.rows,
            evaluations: self.evaluations,
            seconds: self.minutes.map(|minutes| 60.0 * minutes),
        };

        let bar = progress::bar(SHARE_STEPS);
        let listener = |event: Event| progress::show(&bar, event);
        let began = Instant::now();
        let context = shared.context(&listener)?;
        let player = SelfPlayer::of_model(model, &config, &context);
        let made = stages::selfplay(player, &config, budget, &self.out, &context)?;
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
