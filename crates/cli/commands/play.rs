//! `kosumi play`.

use std::io::{BufReader, IsTerminal, stdin, stdout};
use std::path::PathBuf;

use clap::Args;
use kosumi_engine::{Console, Level, Options};
use kosumi_pipeline::built_in;
use kosumi_player::Player;
use kosumi_rules::{ByColor, Color, Game, Komi, Size};
use kosumi_sgf::Tree;

use crate::options::{GameFlags, Shared, Thinking};
use crate::terminal::say;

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

fn color(name: &str) -> Result<Color, &'static str> {
    Color::parse(name).ok_or("it must be black or white")
}

impl Play {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let mut options = Options::new(self.game.setup(Size::NINE)?);
        // A handicap of one is the first move, with no komi to pay for it.
        if self.game.handicap > Some(0) && self.game.komi.is_none() {
            options.setup.komi = Komi::nearest(0.5);
        }
        let model = shared.model(&self.model)?;
        (options.limit, options.resigns) = (self.thinking.given(), !self.no_resign);
        (options.trained_on, options.seed) = (model.trained_on(), shared.seed());
        let player = Player::new(&*model.network(), shared.search_options());
        let level =
            self.level.unwrap_or(if options.limit.is_some() { Level::TOP } else { Level::EASY });
        let start = Game::new(options.setup);
        let mut console = Console::new(player, options, self.color, level);
        console.colours = stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();

        let file = self.sgf.unwrap_or_else(fresh_file);
        anyhow::ensure!(
            !file.exists(),
            "{} exists; name a new file for the record",
            file.display()
        );
        let names = ByColor::from_fn(|color| if color == self.color { "You" } else { "Kosumi" });
        let save = |game: &Game, outcome| {
            kosumi_store::write_file(
                &file,
                Tree::of_game(game, names, outcome).to_string().as_bytes(),
            )
        };
        save(&start, None)?;
        let mut saved = Ok(());
        console.play(BufReader::new(stdin()), stdout().lock(), |game, outcome| {
            saved = save(game, outcome)
        })?;
        saved?;
        say(format_args!("The game is saved in {}.", file.display()))
    }
}

fn fresh_file() -> PathBuf {
    let mut files = (1..).map(|number| PathBuf::from(format!("game-{number:03}.sgf")));
    files.find(|file| !file.exists()).expect("numbers go on")
}
