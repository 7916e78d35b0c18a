//! The games of a generation, whoever played them.

use std::collections::HashSet;

use kosumi_replay::Episode;
use kosumi_rules::{Color, Game, Outcome};
use kosumi_runs::{Delivery, Metrics};
use kosumi_selfplay::{FinishedGame, SelfPlayOutput};

use crate::games::{Totals, Wanted, count_rows, player_name};
use crate::records::selfplay_record;
use crate::workers::TakenShard;

/// Workers' games are numbered from here in their generation, and the run's own from 0.
const FIRST_WORKERS_NUMBER: u32 = 1 << 31;

pub(super) struct GameSet {
    generation: u32,
    /// So many of the run's own games are kept move by move.
    most_records: usize,
    pub episodes: Vec<Episode>,
    own_records: Vec<Record>,
    /// A few games of the first shard that had any, as SGF.
    workers_records: String,
    /// A hash of the moves of each game that was added singly.
    move_hashes: HashSet<u64>,
    single_games: u32,
    rows: u64,
    moves: u64,
    repeats: u64,
    evaluations: u64,
    deliveries: Vec<Delivery>,
}

/// A game that is to be saved as SGF.
struct Record {
    game: Game,
    outcome: Outcome,
    /// Who played both sides.
    player: String,
}

impl Record {
    /// The `game` of an `episode`. Unless a teacher played it, the `net` of this generation finished it.
    fn new(game: Game, episode: &Episode, net: u32) -> Record {
        let player = episode.teacher().map_or_else(|| player_name(net), String::from);
        Record { game, outcome: episode.outcome(), player }
    }
}

impl GameSet {
    /// The empty set of a `generation`, which will keep so many games as `records`.
    pub fn new(generation: u32, records: u64) -> GameSet {
        GameSet {
            generation,
            most_records: records as usize,
            episodes: Vec::new(),
            own_records: Vec::new(),
            workers_records: String::new(),
            move_hashes: HashSet::new(),
            single_games: 0,
            rows: 0,
            moves: 0,
            repeats: 0,
            evaluations: 0,
            deliveries: Vec::new(),
        }
    }

    pub fn totals(&self) -> Totals {
        Totals { games: self.episodes.len() as u64, rows: self.rows, evaluations: self.evaluations }
    }

    pub fn has(&self, wanted: Wanted) -> bool {
        wanted.is_met_by(self.totals())
    }

    /// Adds all that a job of this generation has `played` with a `net`.
    pub fn add_job(&mut self, played: SelfPlayOutput, net: u32) {
        for (game, episode) in played.records.into_iter().zip(&played.episodes) {
            self.own_records.push(Record::new(game, episode, net));
        }
        self.rows += count_rows(&played.episodes);
        self.moves += played.moves;
        self.repeats += played.repeats;
        self.evaluations += played.evaluations;
        self.episodes.extend(played.episodes);
    }

    /// Adds a game that a `net` has `finished`, which may have begun in an earlier generation.
    pub fn add_game(&mut self, finished: FinishedGame, net: u32) {
        let is_repeat = !self.move_hashes.insert(finished.moves_hash());
        let FinishedGame { episode, game, evaluations, .. } = finished;
        self.rows += episode.rows() as u64;
        self.moves += game.turn() as u64;
        self.repeats += u64::from(is_repeat);
        self.evaluations += evaluations;
        if self.own_records.len() < self.most_records {
            self.own_records.push(Record::new(game, &episode, net));
        }
        self.episodes.push(episode.renumbered(self.generation, self.single_games));
        self.single_games += 1;
    }

    pub fn add_shard(&mut self, taken: TakenShard) {
        let Totals { games, rows, evaluations } = taken.totals();
        let label = taken.shard.label;
        self.deliveries.push(Delivery {
            shard: taken.name,
            worker: label.worker,
            threads: label.threads,
            net: label.net,
            games,
            rows,
            seconds: label.seconds,
        });
        if self.workers_records.is_empty() {
            self.workers_records = label.records;
        }
        self.rows += rows;
        self.moves += label.moves;
        self.repeats += label.repeats;
        self.evaluations += evaluations;
        let numbers = FIRST_WORKERS_NUMBER + self.episodes.len() as u32..;
        for (episode, number) in taken.shard.episodes.into_iter().zip(numbers) {
            self.episodes.push(episode.renumbered(self.generation, number));
        }
    }

    /// A few of the games as SGF: the run's own, or else a worker's.
    pub fn records(&self) -> String {
        if self.own_records.is_empty() {
            return self.workers_records.clone();
        }
        let write = |own: &Record| selfplay_record(&own.game, own.outcome, &own.player);
        self.own_records.iter().map(write).collect()
    }

    pub fn add_to(&self, metrics: &mut Metrics) {
        let sizes = || self.episodes.iter().map(Episode::size);
        let count = |test: fn(Outcome) -> bool| {
            self.episodes.iter().filter(|episode| test(episode.outcome())).count() as u64
        };
        metrics.size = sizes().next().filter(|&first| sizes().all(|size| size == first));
        metrics.points = sizes().map(|size| size.area() as u64).sum();
        metrics.games = self.episodes.len() as u64;
        metrics.black_wins = count(|outcome| outcome.winner() == Some(Color::Black));
        metrics.white_wins = count(|outcome| outcome.winner() == Some(Color::White));
        metrics.no_results = count(|outcome| outcome == Outcome::NoResult);
        metrics.moves = self.moves;
        metrics.repeats = self.repeats;
        metrics.rows = self.rows;
        metrics.evaluations = self.evaluations;
        metrics.deliveries.clone_from(&self.deliveries);
    }
}
