//! What a search has found, in the detail that people study.

use kosumi_net::{Evaluation, Value};
use kosumi_rules::{Color, Move, Size};
use kosumi_search::{Candidate, Search};

/// A search's findings, all for the side to move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// Visits to the root.
    pub visits: u32,
    /// Their mean outlook.
    pub value: Value,
    /// Their mean utility.
    pub utility: f32,
    /// How the game may end.
    pub forecast: Forecast,
    /// The searched moves, best first, and how it may end after each.
    pub moves: Vec<(Candidate, Forecast)>,
    /// The network's own probability for every legal move.
    pub policy: Vec<(Move, f32)>,
}

/// How a game may end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The standard deviation of the final margin.
    pub spread: f32,
    /// For each point, from -1 (the opponent's) to 1.
    pub ownership: Vec<f32>,
}

/// Sums of the evaluations under each move of the root, by the move's index.
#[derive(Debug, Default)]
pub(crate) struct Details(Vec<Sums>);

/// From White's side.
#[derive(Clone, Debug, Default)]
struct Sums {
    count: f64,
    score: f64,
    score_square: f64,
    ownership: Vec<f64>,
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
    }

    fn merge(mut self, other: &Sums) -> Sums {
        self.count += other.count;
        self.score += other.score;
        self.score_square += other.score_square;
        self.ownership.iter_mut().zip(&other.ownership).for_each(|(sum, more)| *sum += more);
        self
    }

    fn forecast(&self, player: Color) -> Forecast {
        let mean = |sum: f64| (sum / self.count) as f32;
        Forecast {
            spread: (mean(self.score_square) - mean(self.score).powi(2)).max(0.0).sqrt(),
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
    pub fn analysis(
        &self,
        search: &Search,
        size: Size,
        mover: Color,
        root: &Evaluation,
    ) -> Analysis {
        let mut own = Sums::default();
        own.add(mover, root);
        let whole = self.0.iter().fold(own, Sums::merge);
        let with_forecast = |candidate: Candidate| {
            let sums = self.0.get(size.move_index(candidate.mv)).filter(|sums| sums.count > 0.0);
            (candidate, sums.unwrap_or(&whole).forecast(mover))
        };
        Analysis {
            visits: search.visits(),
            value: search.value(),
            utility: search.utility(),
            forecast: whole.forecast(mover),
            moves: search.candidates().into_iter().map(with_forecast).collect(),
            policy: root.policy.clone(),
        }
    }
}
