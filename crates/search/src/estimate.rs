//! The search's estimate of a position, and how estimates are averaged.

use kosumi_net::Value;

/// A weighted mean over the positions at and under a node, in its mover's view.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Estimate {
    pub value: Value,
    pub utility: f32,
    utility_squared: f32,
}

impl Estimate {
    /// The estimate from a single evaluation or result.
    pub fn new(value: Value, utility: f32) -> Estimate {
        Estimate { value, utility, utility_squared: utility * utility }
    }

    pub fn for_opponent(self) -> Estimate {
        Estimate { value: -self.value, utility: -self.utility, ..self }
    }

    pub fn variance(&self) -> f32 {
        (self.utility_squared - self.utility.powi(2)).max(0.0)
    }

    /// The estimate of a position from those of its `moves`, each of which comes with its weight.
    ///
    /// A move that proved poor was only tried, and would not be played. So the further its utility
    /// falls short of the mean, and the more weight confirms that, the less it counts.
    pub fn of_moves(moves: impl Iterator<Item = (Estimate, f32)> + Clone) -> Estimate {
        let mut utility_sum = 0.0;
        let mut total_weight = 0.0;
        for (estimate, weight) in moves.clone() {
            utility_sum += weight * estimate.utility;
            total_weight += weight;
        }
        let mean_utility = utility_sum / total_weight;
        Estimate::mean(moves.map(|(estimate, weight)| {
            let shortfall = (mean_utility - estimate.utility).max(0.0);
            (estimate, weight / (1.0 + shortfall * weight.sqrt().sqrt()))
        }))
    }

    /// The mean of `parts` by their weights, which must not all be zero.
    pub fn mean(parts: impl IntoIterator<Item = (Estimate, f32)>) -> Estimate {
        let mut sums = [0.0; 6];
        let mut total = 0.0;
        for (Estimate { value, utility, utility_squared }, weight) in parts {
            let terms = [value.win, value.loss, value.score, value.lead, utility, utility_squared];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
            total += weight;
        }
        let [win, loss, score, lead, utility, utility_squared] = sums.map(|sum| sum / total);
        Estimate { value: Value { win, loss, score, lead }, utility, utility_squared }
    }
}
