//! The ways to name a player.

use std::path::Path;
use std::time::Duration;

use kosumi_evaluator::Contestant;
use kosumi_player::Limit;
use kosumi_store::Store;

use crate::model::kept_nets;
use crate::{Error, Model};

/// How players play, unless their names say otherwise.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Terms {
    /// A network's search for each move.
    pub limit: Limit,
    /// Whether networks resign.
    pub resign: bool,
    /// How long a program may take over one command.
    pub patience: Duration,
}

impl Terms {
    /// With no resigning, and two minutes of patience.
    pub fn new(limit: Limit) -> Terms {
        Terms { limit, resign: false, patience: Duration::from_secs(120) }
    }

    /// The player of this `name`: `random`, `gtp:COMMAND LINE`, or a [`Model`] that may be
    /// followed by `,visits=N` and `,seconds=S`. The `seed` fixes the weights of a random one.
    pub fn contestant(&self, name: &str, seed: u64) -> Result<Contestant, Error> {
        Ok(self.identified(name, seed)?.0)
    }

    /// The same, with text that changes if the player does.
    pub(crate) fn identified(&self, name: &str, seed: u64) -> Result<(Contestant, String), Error> {
        if name == "random" {
            return Ok((Contestant::random(), name.into()));
        }
        if let Some(command_line) = name.strip_prefix("gtp:") {
            return Ok((Contestant::program(command_line, self.patience)?, name.into()));
        }
        let (model, own) = split_limit(name)?;
        let (model, limit) = (load(model, seed)?, own.unwrap_or(self.limit));
        let checksum = model.checksum();
        let visits = (limit.visits < u32::MAX).then(|| format!(", {} visits", limit.visits));
        let time = limit.time.map(|time| format!(", {} seconds", time.as_secs_f64()));
        let parts = [visits, time, self.resign.then(|| ", resigning".into())];
        let identity =
            format!("net {checksum:08x}{}", String::from_iter(parts.into_iter().flatten()));
        let contestant = Contestant::network(name, model.network(), limit);
        Ok((if self.resign { contestant.resigning() } else { contestant }, identity))
    }
}

/// As [`Model::load`], but a name that leads nowhere may have been meant as a program.
fn load(model: &str, seed: u64) -> Result<Model, Error> {
    let players = "a model, random, or a program, as in 'gtp:gnugo --mode gtp'";
    Model::load(model, seed).map_err(|error| {
        match model.contains(['@', ':']) || Path::new(model).exists() {
            true => error,
            false => Error::file(model, format!("no such file or folder; a player is {players}")),
        }
    })
}

/// A name for each net that a run has kept, if this `name` is `FOLDER@all`.
pub(crate) fn every_net(name: &str) -> Result<Option<Vec<String>>, Error> {
    let model = if name.starts_with("gtp:") { "" } else { split_limit(name)?.0 };
    let folder = match model.strip_suffix("@all") {
        Some(folder) if Store::at(folder).is_folder()? => folder,
        _ => return Ok(None),
    };
    let named = |generation| format!("{folder}@{generation}{}", &name[model.len()..]);
    Ok(Some(kept_nets(Path::new(folder))?.into_iter().map(named).collect()))
}

/// The model in a player's `name`, and the limit that follows it.
fn split_limit(name: &str) -> Result<(&str, Option<Limit>), Error> {
    let (mut model, mut visits, mut time) = (name, None, None);
    while !Path::new(model).exists()
        && let Some((rest, last)) = model.rsplit_once(',')
        && let Some((key, value)) = last.split_once('=')
    {
        let wrong = |advice| Error::Setting(format!("player `{name}`: {advice}"));
        match key.trim() {
            "visits" => {
                let count = value.trim().parse().ok().filter(|&count| count > 0);
                visits = Some(count.ok_or_else(|| wrong("visits must be a whole number above 0"))?);
            }
            "seconds" => {
                let seconds = value.trim().parse().ok().filter(|x| (1e-6..=1e7).contains(x));
                time = Some(seconds.ok_or_else(|| wrong("seconds must be a number above 0"))?);
            }
            _ => return Err(wrong("only `,visits=N` and `,seconds=S` can follow a model")),
        }
        model = rest;
    }
    let (visits, time) = (visits.map(Limit::visits), time.map(Duration::from_secs_f64));
    Ok((model, time.map(|time| visits.unwrap_or(Limit::time(time)).within(time)).or(visits)))
}
