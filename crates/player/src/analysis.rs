//! What a search has found, in the detail that people study.

use kosumi_net::{Evaluation, Value};
use kosumi_rules::{Color, Game, Move};
use kosumi_search::{Candidate, Search, Visits};

/// A search's findings, all for the side to move.
#[derive(Clone, Debug, PartialEq)]
pub struct Analysis {
    /// Visits to the root.
    pub visits: u32,
    /// What those visits count for together.
    pub weight: f32,
    /// The mean value of those visits.
    pub value: Value,
    /// The mean utility of those visits.
    pub utility: f32,
    /// How the game may end.
    pub forecast: Forecast,
    /// The searched moves, best first.
    pub moves: Vec<Variation>,
    /// The other moves that the search could have tried, likeliest first.
    pub unsearched: Vec<Candidate>,
    /// The network's own probability for every legal move.
    pub policy: Vec<(Move, f32)>,
}

/// A move, and what is expected to follow it.
#[derive(Clone, Debug, PartialEq)]
pub struct Variation {
    /// The move, its outlook and its line.
    pub candidate: Candidate,
    /// How the game may end after it.
    pub forecast: Forecast,
    /// The visits of each move of its line.
    pub line_visits: Vec<Visits>,
}

/// How a game may end.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    /// The standard deviation of the final margin, in points.
    pub spread: f32,
    /// Each point's expected owner, from -1 (the opponent) to 1 (the side to move at the root).
    pub ownership: Vec<f32>,
    /// The standard deviation of each point's ownership over the positions searched.
    pub ownership_spread: Vec<f32>,
}

impl Analysis {
    /// The searched moves, and then as many others as it takes to have at `least` so many. Those
    /// have the forecast of the whole.
    pub fn variations(&self, least: usize) -> Vec<Variation> {
        let unsearched = self.unsearched.iter().map(|candidate| Variation {
            candidate: candidate.clone(),
            forecast: self.forecast.clone(),
            line_visits: vec![Visits::default()],
        });
        self.moves.iter().cloned().chain(unsearched).take(least.max(self.moves.len())).collect()
    }
}

/// Sums of the evaluations under each move of the root, by the move's index.
#[derive(Debug, Default)]
pub(crate) struct Details(Vec<Sums>);

/// Sums of evaluations, from White's side.
#[derive(Clone, Debug, Default)]
struct Sums {
    count: f64,
    score: f64,
    score_square: f64,
    ownership: Vec<f64>,
    ownership_square: Vec<f64>,
}

impl Sums {
    fn add(&mut self, mover: Color, evaluation: &Evaluation) {
        self.count += 1.0;
        self.score += f64::from(mover.sign() * evaluation.value.score);
        self.score_square += f64::from(evaluation.score_square);
        self.ownership.resize(evaluation.ownership.len(), 0.0);
        for (sum, own) in self.ownership.iter_mut().zip(&evaluation.ownership) {
            *sum += f64::from(mover.sign() * own);
        }
        self.ownership_square.resize(evaluation.ownership.len(), 0.0);
        for (sum, &own) in self.ownership_square.iter_mut().zip(&evaluation.ownership) {
            *sum += f64::from(own).powi(2);
        }
    }

    fn merge(mut self, other: &Sums) -> Sums {
        self.count += other.count;
        self.score += other.score;
        self.score_square += other.score_square;
        self.ownership.iter_mut().zip(&other.ownership).for_each(|(sum, more)| *sum += more);
        let squares = self.ownership_square.iter_mut().zip(&other.ownership_square);
        squares.for_each(|(sum, more)| *sum += more);
        self
    }

    fn forecast(&self, player: Color) -> Forecast {
        let mean = |sum: f64| (sum / self.count) as f32;
        let spread = |(sum, squares): (&f64, &f64)| {
            (squares / self.count - (sum / self.count).powi(2)).max(0.0).sqrt() as f32
        };
        Forecast {
            spread: spread((&self.score, &self.score_square)),
            ownership_spread: self
                .ownership
                .iter()
                .zip(&self.ownership_square)
                .map(spread)
                .collect(),
            ownership: self.ownership.iter().map(|&sum| player.sign() * mean(sum)).collect(),
        }
    }
}

impl Details {
    /// Adds the `evaluation` of a position with this `mover`, under the root's move of this `index`.
    pub fn add(&mut self, index: usize, mover: Color, evaluation: &Evaluation) {
        self.0.resize_with(self.0.len().max(index + 1), Sums::default);
        self.0[index].add(mover, evaluation);
    }

    /// A move with no evaluations of its own takes the forecast of the whole.
    pub fn analysis(&self, search: &Search, game: &Game, root: &Evaluation) -> Analysis {
        let mover = game.to_move();
        let mut own = Sums::default();
        own.add(mover, root);
        let whole = self.0.iter().fold(own, Sums::merge);
        let variation = |candidate: Candidate| {
            let index = game.size().move_index(candidate.mv);
            let sums = self.0.get(index).filter(|sums| sums.count > 0.0).unwrap_or(&whole);
            let line_visits = search.visits_along(&candidate.line);
            Variation { candidate, forecast: sums.forecast(mover), line_visits }
        };
        Analysis {
            visits: search.visits(),
            weight: search.weight(),
            value: search.value(),
            utility: search.utility(),
            forecast: whole.forecast(mover),
            moves: search.candidates().into_iter().map(variation).collect(),
            unsearched: search.unsearched(),
            policy: root.policy.clone(),
        }
    }
}
