//! All that a run has done, read back from its metrics.

use std::collections::{BTreeMap, HashMap};

use kosumi_evaluator::Score;
use kosumi_store::Store;

use crate::document;
use crate::error::FileError;
use crate::fit::RunRatings;
use crate::layout::METRICS;
use crate::metrics::{Metrics, RatingMatch};
use crate::rating::{Opponent, Rating};
use crate::state::State;

/// So many files of metrics are fetched together.
const FILES_AT_ONCE: usize = 256;

/// The metrics of a run's generations.
#[derive(Clone, Debug, Default)]
pub struct History {
    generations: Vec<Metrics>,
    damage: Vec<String>,
}

impl History {
    /// Reads the metrics of the run in `store`, which may be live, as far as its `state` goes.
    pub fn read(store: &Store, state: &State) -> Result<History, FileError> {
        let mut history = History::default();
        let mut generations = METRICS.generations(store)?;
        generations.retain(|&generation| state.has_file(METRICS, generation));
        for batch in generations.chunks(FILES_AT_ONCE) {
            let names: Vec<_> = batch.iter().map(|&generation| METRICS.name(generation)).collect();
            for (&generation, bytes) in batch.iter().zip(store.get_all(&names)?) {
                let path = store.path(&METRICS.name(generation));
                match document::parse(&bytes).map_err(|error| error.in_file(&path)) {
                    Ok(metrics) => history.generations.push(Metrics { generation, ..metrics }),
                    Err(newer @ FileError::Newer { .. }) => return Err(newer),
                    Err(error) => history.damage.push(format!("{error}; its figures are left out")),
                }
            }
        }
        Ok(history)
    }

    /// Every generation's metrics, oldest first.
    pub fn generations(&self) -> &[Metrics] {
        &self.generations
    }

    /// What is wrong with each file that could not be read.
    pub fn damage(&self) -> &[String] {
        &self.damage
    }

    /// The size of the newest net, if a generation tells it.
    pub fn net(&self) -> Option<&str> {
        self.generations.last().map(|last| last.net.as_str()).filter(|net| !net.is_empty())
    }

    /// The rating of the last net that played on the calibrated ladder, or else of the last that
    /// played any match.
    pub fn rating(&self) -> Option<Rating> {
        let on_ladder = self.comparable().rev().find_map(Metrics::ladder_rating);
        on_ladder.or_else(|| self.ratings()?.rating(|opponent| self.is_poor_measure(opponent)))
    }

    /// The ratings of everyone who has played on the terms of the newest rated net.
    pub fn ratings(&self) -> Option<RunRatings<'_>> {
        Some(RunRatings::fit(self.rated().next_back()?, &self.comparable_matches()))
    }

    /// The anchors that have forfeited games, with how many.
    pub fn forfeits(&self) -> BTreeMap<String, u32> {
        let mut forfeits = BTreeMap::new();
        for played in self.matches().filter(|played| played.score.forfeits > 0) {
            *forfeits.entry(played.opponent.to_string()).or_default() += played.score.forfeits;
        }
        forfeits
    }

    /// Adds the next generation, and returns its net's rating if it has earned one.
    pub fn add(&mut self, metrics: &Metrics) -> Option<Rating> {
        self.generations.push(Metrics {
            opening: Vec::new(),
            diagnostics: None,
            ..metrics.clone()
        });
        if !metrics.is_rated() {
            return None;
        }
        let rating = self.rating().filter(|rating| rating.net == metrics.generation)?;
        // A net that had no time for its games on the ladder gets no figure on another scale.
        let met_ladder = metrics.matches.iter().any(|played| played.opponent.rung().is_some());
        let is_on_scale = rating.gnu_go.is_some() || !(metrics.calibrated && met_ladder);
        is_on_scale.then_some(rating)
    }

    /// Frees the opening policies and the diagnostics, which take most of the memory and which only
    /// a report needs.
    pub fn forget_details(&mut self) {
        for metrics in &mut self.generations {
            metrics.opening = Vec::new();
            metrics.diagnostics = None;
        }
    }

    /// The generations whose nets played matches.
    pub fn rated(&self) -> impl DoubleEndedIterator<Item = &Metrics> {
        self.generations.iter().filter(|metrics| metrics.is_rated())
    }

    /// The generations whose nets played on the same terms as the newest rated one.
    pub fn comparable(&self) -> impl DoubleEndedIterator<Item = &Metrics> {
        let terms = self.rated().next_back().map(|newest| &newest.terms);
        self.rated().filter(move |metrics| Some(&metrics.terms) == terms)
    }

    /// Whether `opponent` is an anchor that has won all of its games on the newest terms, so that
    /// nothing says how far ahead it is.
    pub fn is_unbeaten(&self, opponent: &Opponent) -> bool {
        let score = self.score_against(opponent);
        matches!(opponent, Opponent::Anchor(_))
            && score.games() > 0
            && score.losses == score.games()
    }

    /// Whether a rating against `opponent` would hide the run's progress. A rung that has lost all
    /// of its games is one such, since the run moves on from it after a few of them.
    fn is_poor_measure(&self, opponent: &Opponent) -> bool {
        let score = self.score_against(opponent);
        let is_passed_rung = opponent.rung().is_some() && score.wins == score.games();
        is_passed_rung || self.is_unbeaten(opponent)
    }

    /// The score of all the run's nets against `opponent` on the newest terms, outside the gate.
    fn score_against(&self, opponent: &Opponent) -> Score {
        let matches = self.comparable().flat_map(|metrics| &metrics.matches);
        let own = matches.filter(|played| played.opponent == *opponent);
        own.map(|played| played.score).sum()
    }

    /// All matches that were not the gate's.
    pub fn matches(&self) -> impl DoubleEndedIterator<Item = &RatingMatch> {
        self.generations.iter().flat_map(|metrics| &metrics.matches)
    }

    /// The matches of the comparable generations, the gate's included. An anchor's name may have
    /// stood for another player before, whose games are left out.
    fn comparable_matches(&self) -> Vec<([Opponent; 2], Score)> {
        let identified = self.matches().filter(|played| !played.identity.is_empty());
        let identities: HashMap<_, _> =
            identified.map(|played| (&played.opponent, &played.identity)).collect();
        let is_current = |played: &&RatingMatch| {
            played.identity.is_empty() || identities[&played.opponent] == &played.identity
        };
        let mut matches = Vec::new();
        for metrics in self.comparable() {
            let net = Opponent::Net(metrics.generation);
            if let Some(gate) = metrics.gate {
                matches.push(([net.clone(), Opponent::Net(gate.incumbent)], gate.score));
            }
            for played in metrics.matches.iter().filter(is_current) {
                matches.push(([net.clone(), played.opponent.clone()], played.score));
            }
        }
        matches.retain(|(_, score)| score.games() > 0);
        matches
    }
}

#[cfg(test)]
mod tests {
    use kosumi_evaluator::ladder::Rung;

    use super::*;
    use crate::metrics::GateResult;

    /// The rating of a first net that won and lost so many games in the gate.
    fn after(wins: u32, losses: u32) -> String {
        let mut history = History::default();
        let score = Score { wins, losses, ..Score::default() };
        let gate = GateResult { score, ..GateResult::default() };
        history.add(&Metrics { generation: 1, gate: Some(gate), ..Metrics::default() });
        history.rating().unwrap().to_string()
    }

    fn played(name: &str, wins: u32, losses: u32) -> RatingMatch {
        let score = Score { wins, losses, ..Score::default() };
        let opponent = Opponent::Anchor(name.into());
        RatingMatch { opponent, identity: String::new(), score, seconds: 1.0 }
    }

    #[test]
    fn the_ladders_scale_is_used_only_where_it_is_calibrated() {
        let rating = |calibrated| {
            let mut history = History::default();
            let matches = vec![played("ladder:5", 50, 50)];
            history.add(&Metrics { generation: 1, matches, calibrated, ..Metrics::default() });
            history.rating().unwrap()
        };
        let rung = Rung::named("ladder:5").unwrap();
        assert_eq!(rating(true).elo.rounded().elo, rung.elo());
        assert!(rating(true).to_string().contains("GNU Go is"));
        assert_eq!(rating(false).elo.rounded().elo, 0.0);
        assert!(rating(false).to_string().contains("against ladder:5, as the ladder is not"));
    }

    #[test]
    fn games_against_what_an_anchors_name_once_stood_for_are_not_pooled() {
        let mut history = History::default();
        for (generation, identity, wins) in [(1, "weak", 90), (2, "strong", 50)] {
            let anchor = RatingMatch { identity: identity.into(), ..played("a", wins, 100 - wins) };
            let sibling =
                RatingMatch { opponent: Opponent::Net(generation - 1), ..played("", 50, 50) };
            history.add(&Metrics {
                generation,
                matches: vec![anchor, sibling],
                ..Metrics::default()
            });
        }
        assert_eq!(history.rating().unwrap().elo.rounded().elo, 0.0);
    }

    #[test]
    fn an_anchor_is_the_measure_only_once_it_has_lost_a_game() {
        let measure = |matches| {
            let mut history = History::default();
            history.add(&Metrics { generation: 1, matches, ..Metrics::default() });
            history.rating().unwrap().against.to_string()
        };
        assert_eq!(measure(vec![played("weak", 99, 1), played("strong", 0, 2)]), "weak");
        assert_eq!(measure(vec![played("weak", 99, 1), played("strong", 1, 3)]), "strong");
        assert_eq!(measure(vec![played("strong", 0, 2)]), "strong");
    }

    #[test]
    fn an_uncalibrated_rung_is_the_measure_only_once_it_has_won_a_game() {
        let measure = |rung| {
            let mut history = History::default();
            let first_net = RatingMatch { opponent: Opponent::Net(0), ..played("", 27, 3) };
            let matches = vec![rung, first_net];
            history.add(&Metrics { generation: 1, matches, ..Metrics::default() });
            history.rating().unwrap().against.to_string()
        };
        assert_eq!(measure(played("ladder:8", 4, 0)), "net 0");
        assert_eq!(measure(played("ladder:8", 3, 1)), "ladder:8");
    }

    #[test]
    fn a_clean_sweep_is_told_as_a_bound() {
        assert!(after(20, 0).contains("is at least +"), "{}", after(20, 0));
        assert!(after(0, 20).contains("is at most -"), "{}", after(0, 20));
        assert!(after(18, 2).contains("95% interval"), "{}", after(18, 2));
    }
}
