//! The players from outside a run that its nets are rated against.

use std::env;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use kosumi_models::{Entrant, Model, PlayerOptions, PlayerSpec, built_in};
use kosumi_player::Limit;
use kosumi_rules::Scoring;

use crate::config::Config;
use crate::context::Context;
use crate::error::Error;

/// A program that takes longer than this to start is not waited for until its first match.
const CHECK_TIMEOUT: Duration = Duration::from_secs(1);
/// In `rating.anchors`, this stands for GNU Go if it is installed, and otherwise for nobody.
const GNU_GO: &str = "gnugo";
/// GNU Go plays only on square boards with at least this side.
const GNU_GO_SMALLEST_SIDE: usize = 5;
/// Debian installs GNU Go in this folder, which is often not on the path.
const DEBIAN_GAMES_FOLDER: &str = "/usr/games";

/// Those of `rating.anchors` that can play.
#[derive(Default)]
pub(super) struct Anchors {
    /// Whether the ladder is among them. Its rungs are chosen anew for each net.
    pub has_ladder: bool,
    /// The other anchors, each under a name of its own.
    pub players: Vec<Entrant>,
}

impl Anchors {
    /// Loads the anchors. Any that cannot play is left out, with a notice.
    pub fn load(config: &Config, context: &Context) -> Anchors {
        let mut anchors = Anchors::default();
        if config.rating.share > 0.0 {
            for name in &config.rating.anchors {
                if let Err(error) = anchors.add(name, config, context) {
                    context.notice(&format!("`rating.anchors`: {error}; it is left out"));
                }
            }
        }
        anchors
    }

    fn add(&mut self, name: &str, config: &Config, context: &Context) -> Result<(), Error> {
        let options = PlayerOptions::new(Limit::visits(config.gate.visits));
        let load = |spec: PlayerSpec| spec.load(&options, 0, context.device());
        let spec = PlayerSpec::parse(name)?;
        let anchor = match name {
            _ if spec.is_ladder() => {
                self.has_ladder = true;
                return Ok(());
            }
            GNU_GO => match gnu_go_player(config) {
                Some(player) => load(PlayerSpec::parse(&player)?)?.named("GNU Go"),
                None => return Ok(()),
            },
            _ => match spec.built_in_model() {
                Some(model) => {
                    let label = built_in_label(name, model)?;
                    load(spec)?.named(label)
                }
                None => load(spec)?,
            },
        };
        let began = Instant::now();
        anchor.contestant.check(&config.game.setup()?, &|| began.elapsed() > CHECK_TIMEOUT)?;
        if self.players.iter().all(|earlier| earlier.name() != anchor.name()) {
            self.players.push(anchor);
        }
        Ok(())
    }
}

/// What to call the anchor of this `name`, which plays with a built-in `model`. Another release may
/// carry other nets, so a checksum keeps their games apart.
fn built_in_label(name: &str, model: &str) -> Result<String, Error> {
    let checksum = Model::load(model, 0)?.checksum();
    let name = name.replacen(built_in::NAME, "built-in", 1);
    Ok(format!("{name} {:04x}", checksum >> 16))
}

/// GNU Go as a player's name, if it is installed and can play on the run's board.
fn gnu_go_player(config: &Config) -> Option<String> {
    let size = config.game.size;
    if !size.is_square() || size.width() < GNU_GO_SMALLEST_SIDE {
        return None;
    }
    let rules = match config.game.rules.scoring {
        Scoring::Area => "--chinese-rules --capture-all-dead",
        Scoring::Territory => "--japanese-rules",
    };
    let program = find_gnu_go()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    Some(format!("gtp:{} --mode gtp --level 10 {rules}", shlex::try_quote(&program).ok()?))
}

fn find_gnu_go() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let file_name = format!("{GNU_GO}{}", env::consts::EXE_SUFFIX);
    let mut files =
        folders.chain([DEBIAN_GAMES_FOLDER.into()]).map(|folder| folder.join(&file_name));
    files.find(|file| file.is_file())
}
