//! Self-play into a folder of rows and records, which are saved as the games end.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use kosumi_models::{Backend, Model, checksum};
use kosumi_net::{Network, Weights};
use kosumi_replay::{Episode, shard};
use kosumi_rules::Size;
use kosumi_runs::document::{self, Document};
use kosumi_runs::layout::{GAMES, ROWS, SELFPLAY, unused_number};
use kosumi_selfplay::{GameEvent, SelfPlayJob, SelfPlayProgress};
use kosumi_store::Store;
use serde::{Deserialize, Serialize};

use super::folder::{SAVE_EVERY, output_store};
use super::unfinished;
use crate::clock::Clock;
use crate::config::Config;
use crate::context::Context;
use crate::error::Error;
use crate::event::Event;
use crate::games::{Totals, check_targets};
use crate::records::selfplay_record;

/// A budget with no bound is for this many games.
const DEFAULT_GAMES: u64 = 100;
/// A shard is saved early if it has this many rows.
const SHARD_ROWS: u64 = 50_000;
/// The time between two copies of the games in progress.
const SNAPSHOT_EVERY: Duration = Duration::from_secs(5);
/// Self-play waits while so many events of its games wait for a slow store.
const MAX_UNREAD_EVENTS: usize = 4096;

/// Remembers the numbers that are used up, even after their files have been moved away.
#[derive(Serialize, Deserialize)]
struct SelfPlayManifest {
    format_version: u64,
    last_number: u32,
}

impl Document for SelfPlayManifest {
    const VERSION: u64 = 1;
}

/// The bounds of self-play on its own, which stops at the first that it reaches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SelfPlayBudget {
    /// The games to play.
    pub games: Option<u64>,
    /// The rows to make.
    pub rows: Option<u64>,
    /// The evaluations to spend on finished games.
    pub evaluations: Option<u64>,
    /// The time to work.
    pub seconds: Option<f64>,
}

impl SelfPlayBudget {
    /// The same budget, or [`DEFAULT_GAMES`] if it has no bound.
    fn or_default(self) -> SelfPlayBudget {
        let is_unbounded = self == SelfPlayBudget::default();
        SelfPlayBudget { games: self.games.or(is_unbounded.then_some(DEFAULT_GAMES)), ..self }
    }

    /// The whole games that the rest of it has room for, once some were `made` in so many `seconds`.
    /// Until there are any, a `guess` says what a game takes.
    fn next_round(&self, made: Totals, guess: Totals, seconds: f64) -> Option<SelfPlayBudget> {
        let typical = if made.games > 0 { made } else { guess };
        let room = |bound: Option<u64>, part: fn(Totals) -> u64| {
            let left = u128::from(bound?.saturating_sub(part(made)));
            let games = (left * u128::from(typical.games)).div_ceil(part(typical).max(1).into());
            Some(games as u64)
        };
        let rooms = [
            room(self.games, |totals| totals.games),
            room(self.rows, |totals| totals.rows),
            room(self.evaluations, |totals| totals.evaluations),
        ];
        let games = rooms.into_iter().flatten().min().filter(|&games| games > 0)?;
        let seconds = self.seconds.map(|bound| bound - seconds);
        let round = SelfPlayBudget { games: Some(games), seconds, ..SelfPlayBudget::default() };
        seconds.is_none_or(|left| left > 0.0).then_some(round)
    }

    /// The share that is spent after this `progress` in so many `seconds`.
    fn spent(&self, progress: SelfPlayProgress, seconds: f64) -> f64 {
        let share = |done: u64, bound: Option<u64>| bound.map(|bound| done as f64 / bound as f64);
        let shares = [
            share(progress.games, self.games),
            share(progress.rows, self.rows),
            share(progress.evaluations, self.evaluations),
            self.seconds.map(|bound| seconds / bound),
        ];
        shares.into_iter().flatten().fold(0.0, f64::max)
    }
}

/// Who plays in self-play on its own.
pub struct SelfPlayer {
    network: Arc<dyn Network>,
    /// Only a player of the same identity goes on with its unfinished games.
    identity: String,
    /// Whoever learns from its games also learns from these.
    teachers: Vec<String>,
    /// Whether its caller is likely to change it before the next self-play, so that games in progress
    /// might never be finished.
    is_passing: bool,
}

impl SelfPlayer {
    /// The net of a `model` that suits the games of a `config`. The `context` hears of those that it
    /// was not trained on.
    pub fn of_model(model: Model, config: &Config, context: &Context) -> SelfPlayer {
        let weights = model.weights_for(config.sizes());
        let mut trained_on = weights.provenance.clone();
        for (size, rules) in config.kinds_of_game() {
            for warning in trained_on.unfamiliar_warnings(size, rules) {
                context.notice(&warning);
            }
        }
        SelfPlayer::of_weights(weights, context)
    }

    fn of_weights(weights: Weights, context: &Context) -> SelfPlayer {
        SelfPlayer {
            identity: format!("net {:08x}", checksum([&weights])),
            teachers: weights.provenance.outside_sources(),
            network: context.device().network(weights),
            is_passing: false,
        }
    }

    /// A `network` that is not Kosumi's, and of which nothing is known but its `name`.
    pub fn from_elsewhere(name: &str, network: Arc<dyn Network>) -> SelfPlayer {
        SelfPlayer { network, identity: name.into(), teachers: vec![name.into()], is_passing: true }
    }
}

/// Has a `player` play until the `budget` is spent or the `context` is cancelled, and adds the rows
/// and records to the folder `out`. Games that are in progress then are kept there, and are the
/// first that the same self-play goes on with.
pub fn selfplay(
    player: SelfPlayer,
    config: &Config,
    budget: SelfPlayBudget,
    out: &Path,
    context: &Context,
) -> Result<Totals, Error> {
    let play = |budget| context.install(|| play(&player, config, budget, out, context));
    if !player.is_passing || (budget.rows.is_none() && budget.evaluations.is_none()) {
        return play(budget.or_default());
    }
    // Hundreds of games are in progress on a device. To stop among them would save only the shortest.
    let clock = Clock::starting_at(0.0);
    let area = config.sizes().into_iter().map(Size::area).max().unwrap_or(1) as u64;
    let evaluations = area * u64::from(config.selfplay.visits);
    let guess = Totals { games: 1, rows: area, evaluations };
    let mut made = Totals::default();
    while !context.is_cancelled()
        && let Some(round) = budget.next_round(made, guess, clock.seconds())
    {
        made += play(round)?;
    }
    Ok(made)
}

fn play(
    player: &SelfPlayer,
    config: &Config,
    budget: SelfPlayBudget,
    out: &Path,
    context: &Context,
) -> Result<Totals, Error> {
    let store = output_store(out)?;
    let recipe = recipe(player, config);
    let SelfPlayer { network, teachers, .. } = player;
    let teacher = (!teachers.is_empty()).then(|| teachers.join("; ").into());
    let mut job =
        SelfPlayJob::new(config.game.setup()?, config.selfplay, 0, config.seed_or_random());
    job.mix = config.mix.clone();
    let positions = config.load_positions(&|text| context.notice(text))?;
    job.positions = positions.with_share(config.positions.selfplay_share);
    let _lease = store.lease()?;
    let manifest = document::read_if_present::<SelfPlayManifest>(&store, SELFPLAY)?;
    let last_number = manifest.map_or(0, |manifest| manifest.last_number);
    // The generation is also the upper half of the games' ids, so they are unique in the folder.
    job.generation = unused_number(&store, &[ROWS, GAMES], last_number)?;
    job.snapshot_every = Some(SNAPSHOT_EVERY);
    job.resumed = unfinished::load(&store, &recipe, context)?;

    let (sender, events) = mpsc::sync_channel(MAX_UNREAD_EVENTS);
    std::thread::scope(|scope| {
        let saver = scope.spawn(|| save_as_they_come(&store, &job, &recipe, teacher, events));
        let clock = Clock::starting_at(0.0);
        let spent = |progress| budget.spent(progress, clock.seconds());
        let played = job.stream(
            &**network,
            |progress| saver.is_finished() || context.is_cancelled() || spent(progress) >= 1.0,
            |progress| {
                context.emit(Event::Rows { rows: progress.rows, done: spent(progress) });
                budget.games.is_none_or(|games| progress.started < games)
            },
            // If nobody receives it, the saver's error says why.
            |id, event| _ = sender.send((id, event)),
        );
        drop(sender);
        let totals = saver.join().expect("saving does not panic")?;
        Ok(Totals { evaluations: played.evaluations, ..totals })
    })
}

/// A text that changes with the net, and with the games that it is to play.
fn recipe(player: &SelfPlayer, config: &Config) -> String {
    let settings = (&config.game, &config.mix, &config.positions, &config.selfplay);
    let settings = serde_json::to_vec(&settings).unwrap_or_default();
    format!("{}, settings {:08x}", player.identity, crc32c::crc32c(&settings))
}

/// Saves the games of a `job` as their `events` arrive, with credit to any `teacher`.
fn save_as_they_come(
    store: &Store,
    job: &SelfPlayJob,
    recipe: &str,
    teacher: Option<Arc<str>>,
    events: Receiver<(u64, GameEvent)>,
) -> Result<Totals, Error> {
    let mut totals = Totals::default();
    let mut number = job.generation;
    let resumed_ids = (0..).map(|number| job.id_of(number));
    let mut in_progress: BTreeMap<_, _> = resumed_ids.zip(job.resumed.clone()).collect();
    let mut is_over = false;
    while !is_over {
        let due = Instant::now() + SAVE_EVERY;
        let mut episodes = Vec::new();
        let mut records = String::new();
        let mut rows = 0;
        while rows < SHARD_ROWS && Instant::now() < due {
            match events.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Ok((id, GameEvent::InProgress(game))) => _ = in_progress.insert(id, game),
                Ok((id, GameEvent::Finished(mut episode, game))) => {
                    teacher.iter().for_each(|name| episode.credit(name.clone()));
                    in_progress.remove(&id);
                    check_targets([&episode]).map_err(|cause| Error::file("--model", cause))?;
                    rows += episode.rows() as u64;
                    records += &selfplay_record(&game, episode.outcome(), "Kosumi");
                    episodes.push(episode);
                }
                Err(silence) => {
                    is_over = silence == RecvTimeoutError::Disconnected;
                    break;
                }
            }
        }
        // This goes first, so that no game is ever kept both as finished and as unfinished.
        unfinished::save(store, recipe, in_progress.values())?;
        if !episodes.is_empty() {
            number = save(store, number, &episodes, &records)? + 1;
            totals.games += episodes.len() as u64;
            totals.rows += rows;
        }
    }
    Ok(totals)
}

/// Saves a shard and its records under the first free number from `number` on, and returns that.
fn save(store: &Store, number: u32, episodes: &[Episode], records: &str) -> Result<u32, Error> {
    let is_taken = store.contains(&ROWS.name(number))? || store.contains(&GAMES.name(number))?;
    let number = if is_taken { unused_number(store, &[ROWS, GAMES], number)? } else { number };
    document::write(
        store,
        SELFPLAY,
        &SelfPlayManifest { format_version: SelfPlayManifest::VERSION, last_number: number },
    )?;
    let name = ROWS.name(number);
    let rows = shard::write(episodes).map_err(|cause| Error::file(store.path(&name), cause))?;
    store.put(&name, &rows)?;
    store.put(&GAMES.name(number), records.as_bytes())?;
    Ok(number)
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use kosumi_net::CpuNetwork;
    use kosumi_rules::Rules;
    use kosumi_runs::layout::{FileKind, UNFINISHED};

    use super::*;

    #[test]
    fn games_that_were_in_progress_at_a_kill_are_finished_with_all_their_rows() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        let mut config = Config::default();
        config.game.size = Size::square(5).unwrap();
        config.game.rules = Rules::JAPANESE;
        config.selfplay.opening_share = 0.0;
        config.selfplay.decided_fast_share = 0.0;
        let weights = Weights::random("1x16".parse().unwrap(), 1);

        let mut job = SelfPlayJob::new(config.game.setup().unwrap(), config.selfplay, 1, 1);
        job.snapshot_every = Some(Duration::ZERO);
        let begun = Mutex::new(BTreeMap::new());
        let keep_at_third_move = |id, event| match event {
            GameEvent::InProgress(game) if game.game.turn() <= 3 => {
                _ = begun.lock().unwrap().insert(id, game)
            }
            _ => {}
        };
        job.stream(
            &CpuNetwork::new(weights.clone()),
            |_| false,
            |progress| progress.started < 3,
            keep_at_third_move,
        );
        let begun = begun.into_inner().unwrap();
        let player = || SelfPlayer::of_weights(weights.clone(), &Context::default());
        unfinished::save(&store, &recipe(&player(), &config), begun.values()).unwrap();

        let listener = |event: Event| assert!(!matches!(event, Event::Notice(_)), "{event:?}");
        let context = Context::default().with_listener(&listener);
        for games in [1, 2] {
            let budget = SelfPlayBudget { games: Some(games), ..SelfPlayBudget::default() };
            play(&player(), &config, budget, folder.path(), &context).unwrap();
        }
        assert!(!store.contains(UNFINISHED).unwrap());
        let files = |kind: FileKind| [1, 2].map(|number| store.get(&kind.name(number)).unwrap());
        let records = kosumi_sgf::read(&files(GAMES).concat()).unwrap();
        let episodes = files(ROWS).map(|bytes| shard::read(bytes).unwrap()).concat();
        assert_eq!(begun.len(), 3);
        for start in begun.values() {
            let moves: Vec<_> = start.game.moves().collect();
            let place =
                records.iter().position(|record| record.line().starts_with(&moves)).unwrap();
            let (_, rows) = episodes[place].clone().into_id_and_rows();
            assert!(!moves.is_empty() && rows.len() > start.rows.len());
            let first_rows = |rows: &[_]| {
                Episode::new(0, 0, &start.game, kosumi_rules::Outcome::NoResult, rows.to_vec())
            };
            assert!(first_rows(&rows[..moves.len()]) == first_rows(&start.rows));
        }
    }
}
