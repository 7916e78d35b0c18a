//! A job of self-play: which games to play, and what came of them.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use kosumi_player::Positions;
use kosumi_replay::{Episode, Row};
use kosumi_rules::{Game, Setup};

use crate::mix::Mix;
use crate::settings::SelfPlaySettings;
use crate::teacher::PlayingTeacher;

/// Some games of self-play, all with one network but for those of a teacher.
#[derive(Clone, Debug)]
pub struct SelfPlayJob {
    /// How a game begins. Each game's komi is drawn from around this setup's.
    pub setup: Setup,
    /// The boards, rules, komi and handicaps that games draw in place of the setup's.
    pub mix: Mix,
    /// Positions that some games begin from, in place of a setup.
    pub positions: Positions,
    /// How games are played.
    pub settings: SelfPlaySettings,
    /// Who plays some of the games in the network's place, if anybody does.
    pub teacher: Option<PlayingTeacher>,
    /// The generation is recorded in the rows, and is the upper half of each game's id.
    pub generation: u32,
    /// With one thread, the same seed gives the same games.
    pub seed: u64,
    /// How many of the first games are also returned move by move.
    pub records: u64,
    /// Games that the job goes on with, before it begins any new one.
    pub resumed: Vec<Unfinished>,
    /// How often [`SelfPlayJob::stream`] reports the games in progress, if at all.
    pub snapshot_every: Option<Duration>,
}

/// A game that another job can go on with.
#[derive(Clone, Debug)]
pub struct Unfinished {
    /// The moves so far, none of which is in a clean-up phase.
    pub game: Game,
    /// The rows of those moves.
    pub rows: Vec<Row>,
}

/// A game that has been played to its end.
#[derive(Debug)]
pub struct FinishedGame {
    pub(crate) id: u64,
    /// Its rows, with their targets.
    pub episode: Episode,
    /// Its moves.
    pub game: Game,
    /// The number of positions that the network evaluated for it.
    pub evaluations: u64,
}

impl FinishedGame {
    /// A hash of its moves, by which repeats are counted.
    pub fn moves_hash(&self) -> u64 {
        let moves: Vec<_> = self.game.moves().collect();
        BuildHasherDefault::<DefaultHasher>::default().hash_one(moves)
    }
}

/// What [`SelfPlayJob::stream`] reports about a game.
pub enum GameEvent {
    /// The game has ended, with these rows and these moves.
    Finished(Episode, Game),
    /// The game has come this far.
    InProgress(Unfinished),
}

/// How far self-play has come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SelfPlayProgress {
    /// The number of games that have begun.
    pub started: u64,
    /// The number of games that have finished.
    pub games: u64,
    /// The number of rows in the finished games.
    pub rows: u64,
    /// The number of positions that the network evaluated for the finished games.
    pub evaluations: u64,
}

impl SelfPlayProgress {
    /// Counts one more game as begun, and returns its number.
    pub fn begin(&mut self) -> u64 {
        self.started += 1;
        self.started - 1
    }

    /// Counts a `finished` game.
    pub fn add(&mut self, finished: &FinishedGame) {
        self.games += 1;
        self.rows += finished.episode.rows() as u64;
        self.evaluations += finished.evaluations;
    }
}

/// What a job made.
#[derive(Debug, Default)]
pub struct SelfPlayOutput {
    /// Every game, in the order they began.
    pub episodes: Vec<Episode>,
    /// The first [`SelfPlayJob::records`] games, move by move.
    pub records: Vec<Game>,
    /// The number of moves in all games.
    pub moves: u64,
    /// The number of games that were the same as an earlier one, move for move.
    pub repeats: u64,
    /// The number of positions that the network evaluated.
    pub evaluations: u64,
    /// The number of visits, with those that the cache or the rules answered.
    pub visits: u64,
    /// The time that threads spent on everything but the network, added up.
    pub outside_network: Duration,
}

impl SelfPlayJob {
    /// A job whose games all begin from `setup`, and that returns no records.
    pub fn new(
        setup: Setup,
        settings: SelfPlaySettings,
        generation: u32,
        seed: u64,
    ) -> SelfPlayJob {
        SelfPlayJob {
            setup,
            mix: Mix::default(),
            positions: Positions::default(),
            settings,
            teacher: None,
            generation,
            seed,
            records: 0,
            resumed: Vec::new(),
            snapshot_every: None,
        }
    }

    /// The id of the job's game with this `number`, counted from 0.
    pub fn id_of(&self, number: u64) -> u64 {
        u64::from(self.generation) << 32 | number
    }
}
