//! The ways to name a player.

use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use kosumi_evaluator::ladder::{self, Rung};
use kosumi_evaluator::{Contestant, ContestantError};
use kosumi_net::Provenance;
use kosumi_player::{Level, Limit};
use kosumi_runs::FileError;
use kosumi_runs::layout::STATE;

use crate::backend::Backend;
use crate::built_in;
use crate::entrant::{Entrant, PlayerOptions};
use crate::model::Model;

/// The times that `,seconds=S` may give.
const SECONDS: RangeInclusive<f64> = 1e-6..=1e7;

/// Why a name leads to no player.
#[derive(Debug, thiserror::Error)]
pub enum PlayerError {
    /// The name is written wrongly.
    #[error("player `{name}`: {advice}")]
    Name {
        /// The name as it was given.
        name: String,
        /// How to write it.
        advice: String,
    },
    /// The player's model cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The player's program cannot be started.
    #[error(transparent)]
    Contestant(#[from] ContestantError),
}

/// A PLAYER's name, parsed.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayerSpec {
    name: String,
    kind: PlayerKind,
}

#[derive(Clone, Debug, PartialEq)]
enum PlayerKind {
    Random,
    Program {
        command_line: String,
    },
    /// The whole ladder, whose rungs are chosen to suit each opponent.
    Ladder,
    Rung(Rung),
    EveryRung,
    Model {
        model: String,
        terms: Terms,
    },
}

/// What follows a model in a player's name.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Terms {
    limit: Option<Limit>,
    level: Option<Level>,
}

impl Terms {
    /// The match's `options`, as these terms change them. A limit overrules the level's own.
    fn applied_to(self, options: &PlayerOptions) -> PlayerOptions {
        let limit = self.limit.or(self.level.map(Level::limit)).unwrap_or(options.limit);
        let temperature = self.level.map_or(options.temperature, Level::temperature);
        PlayerOptions { limit, temperature, ..*options }
    }
}

impl PlayerSpec {
    /// Parses `random`, `gtp:COMMAND LINE`, `ladder`, `ladder:N`, `ladder:all`, or a [`Model`] that
    /// may be followed by `,visits=N`, `,seconds=S` and `,level=L`. A run may be called `ladder`,
    /// and a file's name may hold a comma, so the file system settles those two cases.
    pub fn parse(name: &str) -> Result<PlayerSpec, PlayerError> {
        let kind = match name.split_once(':') {
            None if name == "random" => PlayerKind::Random,
            None if name == ladder::NAME && !Path::new(name).join(STATE).exists() => {
                PlayerKind::Ladder
            }
            Some(("gtp", command_line)) => {
                PlayerKind::Program { command_line: command_line.into() }
            }
            Some((ladder::NAME, "all")) => PlayerKind::EveryRung,
            Some((ladder::NAME, _)) => {
                PlayerKind::Rung(Rung::named(name).ok_or_else(|| not_a_rung(name))?)
            }
            _ => parse_model(name)?,
        };
        Ok(PlayerSpec { name: name.into(), kind })
    }

    /// Every rung of the ladder, weakest first.
    pub fn rungs() -> impl Iterator<Item = PlayerSpec> {
        Rung::all().map(|rung| PlayerSpec { name: rung.to_string(), kind: PlayerKind::Rung(rung) })
    }

    /// The name as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this stands for the whole ladder, which is no single player.
    pub fn is_ladder(&self) -> bool {
        self.kind == PlayerKind::Ladder
    }

    /// The model that plays, if it is a built-in one.
    pub fn built_in_model(&self) -> Option<&str> {
        match &self.kind {
            PlayerKind::Model { model, .. } if built_in::is_name(model) => Some(model),
            _ => None,
        }
    }

    /// The players that this stands for: each rung for `ladder:all`, each net that a run has kept
    /// for `FOLDER@all`, and otherwise itself.
    pub fn expand(self) -> Result<Vec<PlayerSpec>, PlayerError> {
        if self.kind == PlayerKind::EveryRung {
            return Ok(PlayerSpec::rungs().collect());
        }
        let PlayerKind::Model { model, terms } = &self.kind else { return Ok(vec![self]) };
        let terms_as_given = &self.name[model.len()..];
        let player = |model| PlayerSpec {
            name: format!("{model}{terms_as_given}"),
            kind: PlayerKind::Model { model, terms: *terms },
        };
        Ok(Model::expand(model)?.into_iter().map(player).collect())
    }

    /// Loads the player, which must be a single one. The `seed` fixes the weights of a random net.
    pub fn load(
        &self,
        options: &PlayerOptions,
        seed: u64,
        backend: &dyn Backend,
    ) -> Result<Entrant, PlayerError> {
        let contestant = match &self.kind {
            PlayerKind::Random => Contestant::random(),
            PlayerKind::Program { command_line } => {
                Contestant::program(command_line, options.timeout)?
            }
            PlayerKind::Rung(rung) => rung.contestant(),
            PlayerKind::Ladder | PlayerKind::EveryRung => return Err(not_a_rung(&self.name)),
            PlayerKind::Model { model, terms } => {
                let options = terms.applied_to(options);
                let model = load_model(model, seed)?;
                return Ok(Entrant::of_model(&self.name, model, &options, backend));
            }
        };
        Ok(Entrant { contestant, identity: self.name.clone(), trained_on: Provenance::default() })
    }
}

fn not_a_rung(name: &str) -> PlayerError {
    let top = Rung::all().next_back().expect("the ladder has rungs");
    PlayerError::Name { name: name.into(), advice: format!("name a rung from ladder:0 to {top}") }
}

/// Splits a player's `name` into a model and the terms that follow it.
fn parse_model(name: &str) -> Result<PlayerKind, PlayerError> {
    let wrong = |advice: &str| PlayerError::Name { name: name.into(), advice: advice.into() };
    let mut model = name;
    let mut visits = None;
    let mut time = None;
    let mut level = None;
    while !Path::new(model).exists()
        && let Some((rest, last)) = model.rsplit_once(',')
        && let Some((key, value)) = last.split_once('=')
    {
        match key.trim() {
            "visits" => {
                let count = value.trim().parse().ok().filter(|&count| count > 0);
                visits = Some(count.ok_or_else(|| wrong("visits must be a whole number above 0"))?);
            }
            "seconds" => {
                let seconds = value.trim().parse().ok().filter(|seconds| SECONDS.contains(seconds));
                let seconds = seconds.ok_or_else(|| wrong("seconds must be a number above 0"))?;
                time = Some(Duration::from_secs_f64(seconds));
            }
            "level" => {
                let advice = format!("the level must be from 1 to {}", Level::TOP);
                level = Some(value.trim().parse().map_err(|_| wrong(&advice))?);
            }
            _ => {
                let advice = "only `,visits=N`, `,seconds=S` and `,level=L` can follow a model";
                return Err(wrong(advice));
            }
        }
        model = rest;
    }
    let limit = match visits {
        Some(visits) => Some(Limit { visits, time }),
        None => time.map(Limit::time),
    };
    Ok(PlayerKind::Model { model: model.into(), terms: Terms { limit, level } })
}

/// Loads a model. A name that leads nowhere may have been meant as a program, so the error says
/// how to name one.
fn load_model(model: &str, seed: u64) -> Result<Model, FileError> {
    Model::load(model, seed).map_err(|error| {
        if model.contains(['@', ':']) || Path::new(model).exists() {
            return error;
        }
        let players = "a model, random, ladder, or a program, as in 'gtp:gnugo --mode gtp'";
        FileError::invalid(model, format!("no such file or folder; a player is {players}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(name: &str) -> PlayerKind {
        PlayerSpec::parse(name).unwrap().kind
    }

    #[test]
    fn each_way_to_name_a_player_is_told_apart() {
        assert_eq!(kind("random"), PlayerKind::Random);
        assert_eq!(kind("ladder"), PlayerKind::Ladder);
        assert_eq!(kind("ladder:3"), PlayerKind::Rung(Rung::named("ladder:3").unwrap()));
        assert_eq!(
            kind("gtp:go --set a,b=1"),
            PlayerKind::Program { command_line: "go --set a,b=1".into() }
        );
        assert_eq!(
            kind("random:1x16"),
            PlayerKind::Model { model: "random:1x16".into(), terms: Terms::default() }
        );
        let limit = Some(Limit::visits(8).within(Duration::from_millis(500)));
        assert_eq!(
            kind("run@3,seconds=0.5, visits=8"),
            PlayerKind::Model { model: "run@3".into(), terms: Terms { limit, level: None } }
        );
        let rungs = PlayerSpec::parse("ladder:all").unwrap().expand().unwrap();
        assert_eq!(rungs.len(), Rung::all().count());
    }

    #[test]
    fn a_level_plays_as_it_does_against_a_person_unless_it_is_given_a_limit() {
        let played = |name: &str| {
            let PlayerKind::Model { terms, .. } = kind(name) else { panic!("{name}") };
            let options = terms.applied_to(&PlayerOptions::new(Limit::visits(7)));
            (options.limit, options.temperature)
        };
        let weak: Level = "2".parse().unwrap();
        assert_eq!(played("net"), (Limit::visits(7), None));
        assert_eq!(played("net,level=2"), (weak.limit(), weak.temperature()));
        assert_eq!(played("net,level=10"), (Level::TOP.limit(), None));
        assert_eq!(played("net,visits=3,level=2"), (Limit::visits(3), weak.temperature()));
    }

    #[test]
    fn a_wrong_name_gets_advice() {
        for (name, advice) in [
            ("ladder:999", "name a rung from ladder:0"),
            ("net,visits=0", "visits must be"),
            ("net,seconds=-1", "seconds must be"),
            ("net,level=11", "from 1 to 10"),
            ("net,threads=2", "can follow a model"),
        ] {
            let message = PlayerSpec::parse(name).unwrap_err().to_string();
            assert!(message.contains(name) && message.contains(advice), "{message}");
        }
    }
}
