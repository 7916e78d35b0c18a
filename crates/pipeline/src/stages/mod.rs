//! Self-play and training on their own, outside a run, and what they share with one.

mod feed;
mod records;
mod train;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub use feed::Census;
use kosumi_evaluator::GameReport;
use kosumi_net::Weights;
use kosumi_replay::{Episode, shard};
use kosumi_rules::{ByColor, Color, Game};
use kosumi_selfplay::{Job, Played};
use kosumi_sgf::Tree;
use kosumi_store::Store;
pub use train::{Accuracy, TrainEvent, Trained, Training};

use crate::layout::{GAMES, ROWS, STATE};
use crate::{Config, Error, device};

/// Self-play on its own saves a shard after about this many rows.
const SHARD_ROWS: u64 = 50_000;

/// What [`selfplay`] or a worker made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Made {
    /// Games.
    pub games: u64,
    /// Their rows.
    pub rows: u64,
    /// Positions that the network evaluated.
    pub evaluations: u64,
}

/// Plays `games` games, or until `stop` is set, and adds their rows and records to the folder `out`.
/// `progress` hears how many are finished, and `notice` of chosen positions that are left out.
pub fn selfplay(
    weights: Weights,
    config: &Config,
    games: u64,
    out: &Path,
    stop: &AtomicBool,
    progress: impl Fn(u64) + Sync,
    notice: &dyn Fn(&str),
) -> Result<Made, Error> {
    let (store, network, mut made) =
        (output_store(out)?, device::network(weights), Made::default());
    let mut job = Job::new(config.game.setup()?, config.selfplay, 0, seed_of(config));
    job.mix = config.mix.clone();
    job.positions = config.load_positions(notice)?.with_share(config.positions.selfplay_share);
    let _lease = store.lease()?;
    (job.generation, job.records) = (ROWS.generations(&store)?.pop().unwrap_or(0), u64::MAX);
    while made.games < games && !stop.load(Ordering::Relaxed) {
        job.generation += 1;
        let played = job.play(&*network, |tally| {
            progress(made.games + tally.games);
            made.games + tally.started < games
                && tally.rows < SHARD_ROWS
                && !stop.load(Ordering::Relaxed)
        });
        check_targets(&played).map_err(|cause| Error::file("--model", cause))?;
        save_games(&store, job.generation, &played.episodes, &selfplay_records(&played, "Kosumi"))?;
        made.games += played.episodes.len() as u64;
        made.rows += played.episodes.iter().map(|episode| episode.rows() as u64).sum::<u64>();
        made.evaluations += played.evaluations;
    }
    Ok(made)
}

/// The games of a match between the players of these `names`, as one SGF collection.
pub fn match_records(games: &[GameReport], names: [&str; 2]) -> String {
    let record = |report: &GameReport| {
        let names = ByColor::from_fn(|color: Color| names[usize::from(color != report.first)]);
        let mut tree = Tree::of_game(&report.game, names, Some(report.outcome));
        report
            .forfeit
            .iter()
            .for_each(|reason| tree.node_mut(0).add("GC", format!("Lost by forfeit: {reason}.")));
        tree.to_string()
    };
    games.iter().map(record).collect()
}

fn output_store(out: &Path) -> Result<Store, Error> {
    let store = Store::at(out);
    match store.contains(STATE)? {
        true => Err(Error::file(
            out,
            "this folder is a run, which only `run` may write to; choose another",
        )),
        false => Ok(store),
    }
}

pub(crate) fn seed_of(config: &Config) -> u64 {
    config.run.seed.unwrap_or_else(rand::random).into()
}

/// The steps that `rows` new rows pay for.
pub(crate) fn steps_for(rows: u64, config: &Config) -> u64 {
    (rows as f64 * config.train.reuse / config.train.batch as f64).round().max(1.0) as u64
}

/// Says where the net that made these games gave something that is not a number.
pub(crate) fn check_targets(played: &Played) -> Result<(), String> {
    match played.episodes.iter().find_map(Episode::flaw) {
        Some((number, what)) => Err(format!(
            "this net overflows: its {what} at move {number} of a game is not a finite number; start from a sound one"
        )),
        None => Ok(()),
    }
}

/// The games that were `played` move by move, as SGF.
pub(crate) fn selfplay_records(played: &Played, player: &str) -> String {
    let record = |(game, episode): (&Game, &Episode)| {
        Tree::of_game(game, ByColor::from_fn(|_| player), Some(episode.outcome())).to_string()
    };
    played.records.iter().zip(&played.episodes).map(record).collect()
}

pub(crate) fn save_games(
    store: &Store,
    generation: u32,
    episodes: &[Episode],
    records: &str,
) -> Result<(), Error> {
    let name = ROWS.name(generation);
    let rows = shard::write(episodes).map_err(|cause| Error::file(store.path(&name), cause))?;
    store.put(&name, &rows)?;
    if !records.is_empty() {
        store.put(&GAMES.name(generation), records.as_bytes())?;
    }
    Ok(())
}
