//! What is believed about a position, and how beliefs are averaged.

use kosumi_net::Value;

/// A weighted mean over the positions at and under a node, in its mover's view.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    pub value: Value,
    pub utility: f32,
    utility_squared: f32,
}

impl Estimate {
    /// Of one position alone.
    pub fn new(value: Value, utility: f32) -> Estimate {
        Estimate { value, utility, utility_squared: utility * utility }
    }

    pub fn for_opponent(self) -> Estimate {
        Estimate { value: -self.value, utility: -self.utility, ..self }
    }

    pub fn variance(&self) -> f32 {
        (self.utility_squared - self.utility.powi(2)).max(0.0)
    }

    /// Of a choice among `moves` that have had so many visits. Those that proved poor were only
    /// tried, and would not be played, so they count for less than their visits.
    pub fn of_choice(moves: impl Iterator<Item = (Estimate, f32)> + Clone) -> Estimate {
        let (sum, total) = (moves.clone()).fold((0.0, 0.0), |(sum, total), (one, visits)| {
            (sum + visits * one.utility, total + visits)
        });
        Estimate::mean(moves.map(|(one, visits)| {
            let shortfall = (sum / total - one.utility).max(0.0);
            (one, visits / (1.0 + shortfall * visits.sqrt().sqrt()))
        }))
    }

    /// The mean of `parts` by their weights, which must not all be zero.
    pub fn mean(parts: impl IntoIterator<Item = (Estimate, f32)>) -> Estimate {
        let (mut sums, mut total) = ([0.0; 6], 0.0);
        for (Estimate { value, utility, utility_squared }, weight) in parts {
            let terms = [value.win, value.loss, value.score, value.lead, utility, utility_squared];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
            total += weight;
        }
        let [win, loss, score, lead, utility, utility_squared] = sums.map(|sum| sum / total);
        Estimate { value: Value { win, loss, score, lead }, utility, utility_squared }
    }
}
