//! `kosumi play`.

use std::io::{BufReader, IsTerminal, Write, stderr, stdin, stdout};
use std::path::PathBuf;

use clap::Args;
use kosumi_engine::{Console, EngineOptions, Sitting};
use kosumi_models::built_in;
use kosumi_player::{Level, Player};
use kosumi_rules::{ByColor, Color, Count, Game, Size};
use kosumi_runs::Output;
use kosumi_sgf::Tree;
use serde_json::json;

use crate::options::{FlagError, GameFlags, Shared, Thinking};

#[derive(Args)]
pub struct Play {
    /// The network that plays
    #[arg(long, default_value = built_in::NAME)]
    model: String,
    /// How hard it tries, from 1 (very weak) to 10 [default: 4, or 10 with --visits or --seconds]
    #[arg(long)]
    level: Option<Level>,
    /// Your stones; Black plays first and gets any handicap
    #[arg(long, alias = "colour", default_value = "black", value_parser = color)]
    color: Color,
    /// A new file for the record [default: a new game-001.sgf, game-002.sgf and so on]
    #[arg(long, value_name = "FILE")]
    sgf: Option<PathBuf>,
    /// Let it play hopeless games to the end
    #[arg(long)]
    no_resign: bool,
    #[command(flatten)]
    thinking: Thinking,
    #[command(flatten)]
    game: GameFlags,
}

fn color(name: &str) -> Result<Color, FlagError> {
    Color::parse(name).ok_or(FlagError::Color)
}

impl Play {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let mut options = EngineOptions::new(self.game.setup(Size::NINE)?);
        let handicap = self.game.handicap.unwrap_or(0).into();
        let komi = self.game.komi.or(Sitting::komi_for(handicap));
        options.setup.komi = komi.unwrap_or(options.setup.komi);
        let model = shared.model(&self.model)?;
        options.limit = self.thinking.given();
        options.resigns = !self.no_resign;
        options.trained_on = model.trained_on();
        options.seed = shared.seed();
        let player = Player::new(&*shared.network(model), shared.search_options());
        let level =
            self.level.unwrap_or(if options.limit.is_some() { Level::TOP } else { Level::EASY });
        let start = Game::new(options.setup);
        let mut console = Console::new(player, options, self.color, level);
        // With --json, the standard output is kept for the result.
        let screen: Box<dyn Write> =
            if shared.json { Box::new(stderr()) } else { Box::new(stdout()) };
        let is_terminal = if shared.json { stderr().is_terminal() } else { stdout().is_terminal() };
        console.is_colored = is_terminal && std::env::var_os("NO_COLOR").is_none();

        let file = self.sgf.unwrap_or_else(fresh_file);
        anyhow::ensure!(
            !file.exists(),
            "{} exists; name a new file for the record",
            file.display()
        );
        let names = ByColor::from_fn(|color| if color == self.color { "You" } else { "Kosumi" });
        Output::Records.check(&file, &[])?;
        let save = |game: &Game, outcome, count: Option<&Count>| {
            let record = match count {
                Some(count) => Tree::of_counted_game(game, names, count),
                None => Tree::of_game(game, names, outcome),
            };
            kosumi_store::write_file(&file, record.to_string().as_bytes())
        };
        save(&start, None, None)?;
        let mut saved = Ok(());
        let mut moves = 0;
        let outcome = console.play(BufReader::new(stdin()), screen, |game, outcome, count| {
            moves = game.turn();
            saved = save(game, outcome, count)
        })?;
        saved?;
        let result = json!({
            "file": file.display().to_string(),
            "color": self.color.to_string().to_lowercase(),
            "moves": moves,
            "result": outcome.map(|outcome| outcome.to_string()),
        });
        shared.report(result, format_args!("The game is saved in {}.", file.display()))
    }
}

fn fresh_file() -> PathBuf {
    let mut files = (1..).map(|number| PathBuf::from(format!("game-{number:03}.sgf")));
    files.find(|file| !file.exists()).expect("numbers go on")
}
