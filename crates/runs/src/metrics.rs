//! What each generation did, as it is saved.

use std::collections::BTreeMap;

use kosumi_evaluator::Score;
use kosumi_evaluator::ladder::{self, Climb};
use kosumi_rules::Size;
use serde::{Deserialize, Serialize};

use crate::diagnostics::Diagnostics;
use crate::document::Document;
use crate::rating::{Opponent, Rating};

/// What one generation did: a line of `metrics/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metrics {
    /// The version of the file's format.
    pub format_version: u64,
    /// The generation's number.
    pub generation: u32,
    /// The time that the run had worked when the generation ended.
    pub seconds: f64,
    /// The number of self-play games.
    pub games: u64,
    /// The board of the games, if all had the same.
    pub size: Option<Size>,
    /// The points of the games' boards, added up.
    pub points: u64,
    /// The moves of all games.
    pub moves: u64,
    /// The games that repeated an earlier one of this generation, move for move.
    pub repeats: u64,
    /// The games that Black won.
    pub black_wins: u64,
    /// The games that White won.
    pub white_wins: u64,
    /// The games that ended with no result.
    pub no_results: u64,
    /// The training rows that the games gave.
    pub rows: u64,
    /// The positions that the network evaluated for the games.
    pub evaluations: u64,
    /// The time over which the run played the games, or took them in from workers.
    pub selfplay_seconds: f64,
    /// Whether training went on during that time, and not after it.
    pub overlapped: bool,
    /// What the run's threads spent their time on.
    pub thread_seconds: ThreadSeconds,
    /// The shards in which workers sent games.
    pub deliveries: Vec<Delivery>,
    /// The size of the generation's net, as in `4x48`.
    pub net: String,
    /// The larger net that trained beside the generation's own, if one did.
    pub growth: Option<Growth>,
    /// The rows in the window that training drew from.
    pub window: u64,
    /// The number of training steps.
    pub steps: u64,
    /// The samples in those steps.
    pub samples: u64,
    /// The samples that the net has been trained on in all, before the run too, if that is known.
    pub lifetime_samples: Option<u64>,
    /// The time that training took.
    pub train_seconds: f64,
    /// The last step's learning rate.
    pub rate: f64,
    /// The mean losses of the training steps.
    pub loss: Losses,
    /// The new net's losses on games that training never sees, if there are any.
    pub held_out_loss: Option<Losses>,
    /// The games of this generation that were held out of training.
    pub held_out_games: u64,
    /// The signs of a plateau. A generation with no rows has none, nor has one of an older Kosumi.
    pub diagnostics: Option<Diagnostics>,
    /// The chance that the new net gives the answer to each lesson, by the lesson's name.
    pub lessons: BTreeMap<String, f32>,
    /// How the new net does on the problems that the run follows, if it follows any.
    pub problems: Option<ProblemScore>,
    /// The new net's policy for a game's first move: points in index order, then the pass.
    pub opening: Vec<f32>,
    /// The new net's gating match, if it had one.
    pub gate: Option<GateResult>,
    /// The new net's other matches.
    pub matches: Vec<RatingMatch>,
    /// The game and the visits of the matches, in words. Only matches on the same terms are rated
    /// together.
    pub terms: String,
    /// The new net's visits for each move of the matches.
    pub visits: u32,
    /// Whether the ladder's ratings hold for the game of the matches.
    pub calibrated: bool,
    /// The new net's rating by all matches until then, if it played any.
    pub rating: Option<Rating>,
}

impl Document for Metrics {
    const VERSION: u64 = 1;
}

impl Metrics {
    /// The time in which the games were played. Workers also play while the run trains.
    pub fn playing_seconds(&self) -> f64 {
        let covers_all_play = self.overlapped || self.deliveries.is_empty();
        self.selfplay_seconds + if covers_all_play { 0.0 } else { self.train_seconds }
    }

    /// The net's games against the rungs of the ladder.
    pub fn climb(&self) -> Climb {
        let mut climb = Climb::default();
        for played in &self.matches {
            if let Some(rung) = played.opponent.rung() {
                climb.add(rung, played.score);
            }
        }
        climb
    }

    /// The net's rating by its own games against the rungs, if they are calibrated for its game.
    pub fn ladder_rating(&self) -> Option<Rating> {
        Some(Rating {
            net: self.generation,
            visits: self.visits,
            against: Opponent::Anchor(ladder::NAME.into()),
            elo: self.climb().rating().filter(|_| self.calibrated)?,
            gnu_go: Some(ladder::GNU_GO),
        })
    }

    /// Whether the net finished any game in a match.
    pub fn is_rated(&self) -> bool {
        let gate = self.gate.iter().map(|gate| gate.score);
        gate.chain(self.matches.iter().map(|played| played.score)).any(|score| score.games() > 0)
    }
}

/// The time that a run's threads gave to each kind of work, added up over the threads. What is
/// missing from the run's time multiplied by its threads was idle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ThreadSeconds {
    /// Playing the run's own games.
    pub selfplay: f64,
    /// A teacher's labelling of games.
    pub teaching: f64,
    /// Training steps, for all of the threads that were set aside for them.
    pub training: f64,
    /// Filling the window, and copying nets and checkpoints out of the trainer. One thread does
    /// this while training waits.
    pub between_steps: f64,
    /// The gate's games, a larger net's, and those for ratings.
    pub matches: f64,
    /// Reading and checking workers' shards.
    pub intake: f64,
    /// Examining the net, encoding the files and fitting the ratings, without the wait for the
    /// disk. One thread does this, beside training.
    pub saving: f64,
}

/// How a net does on some problems, with no search.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ProblemScore {
    /// The number of problems.
    pub count: usize,
    /// The number in which its first choice is a right move.
    pub solved: usize,
    /// The mean share of its policy that goes to the right moves.
    pub chance: f32,
}

/// The mean loss of each of a net's heads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// The cross-entropy against the search's policy.
    pub policy: f32,
    /// The cross-entropy against the game's result.
    pub value: f32,
    /// The loss of every other head, by name, so that runs with different heads can all be read.
    #[serde(flatten)]
    pub auxiliary: BTreeMap<String, f32>,
}

/// A new net's match against the best one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GateResult {
    /// The version of the file's format.
    pub format_version: u64,
    /// The new net's generation.
    pub candidate: u32,
    /// The best net's generation.
    pub incumbent: u32,
    /// The score, from the new net's side.
    pub score: Score,
    /// The sequential test's log-likelihood ratio, which is positive in the new net's favour.
    pub log_ratio: f64,
    /// Whether the new net became the best.
    pub passed: bool,
    /// The time that the match took.
    pub seconds: f64,
}

impl Document for GateResult {
    const VERSION: u64 = 1;
}

/// A new net's match that was played only to rate it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RatingMatch {
    /// Whom the new net played.
    #[serde(rename = "rival")]
    pub opponent: Opponent,
    /// What an anchor's name stood for, where that can change.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub identity: String,
    /// The score, from the new net's side.
    pub score: Score,
    /// The time that the match took.
    pub seconds: f64,
}

/// A larger net's part in a generation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Growth {
    /// The larger net's size.
    pub net: String,
    /// The larger net's mean losses, on the samples that the smaller one had.
    pub loss: Losses,
    /// The match between the two nets, if they had one.
    pub challenge: Option<Challenge>,
}

/// A larger net's match against the run's own.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Challenge {
    /// The score, from the larger net's side.
    pub score: Score,
    /// The larger net's visits for each move, and the smaller net's.
    pub visits: [u32; 2],
    /// Whether the larger net took over.
    pub passed: bool,
    /// The time that the match took.
    pub seconds: f64,
}

/// A worker's shard that a generation took in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Delivery {
    /// The shard's name in the store.
    pub shard: String,
    /// The worker's name.
    pub worker: String,
    /// The threads that the worker played on.
    pub threads: usize,
    /// The generation of the net that the worker played with.
    pub net: u32,
    /// The games in the shard.
    pub games: u64,
    /// The rows in the shard.
    pub rows: u64,
    /// The time that the worker took to play them.
    pub seconds: f64,
}
