//! Ratings from all of a run's matches at once.

use std::collections::BTreeMap;
use std::fmt;

use kosumi_evaluator::{Elo, Score, ratings};
use serde::{Deserialize, Serialize};

use crate::History;

/// An interval that reaches this far to one side, and under half as far to the other, is only a bound.
const OPEN_REACH: f64 = 700.0;

/// A player in a run's matches.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Rival {
    /// The run's net of this generation.
    Net(u32),
    /// The player of this name, from outside the run.
    Anchor(String),
}

impl fmt::Display for Rival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Rival::Net(generation) => write!(f, "net {generation}"),
            Rival::Anchor(name) => f.write_str(name),
        }
    }
}

/// How strong a net is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rating {
    /// Its generation.
    pub net: u32,
    /// The anchor that is closest to it in strength and not unbeaten, or else the first net.
    pub against: Rival,
    /// Its advantage over that.
    #[serde(flatten)]
    pub elo: Elo,
}

impl Rating {
    /// As "at least +390", if clean sweeps leave the interval open on one side. The estimate then
    /// comes from the prior, and not from the games.
    pub(crate) fn bound(&self) -> Option<String> {
        let Elo { elo, low, high } = self.elo.rounded();
        let sides = [("least", low, high - elo), ("most", high, elo - low)];
        let is_open =
            |&(_, end, reach): &(_, f64, f64)| reach > OPEN_REACH.max(2.0 * (elo - end).abs());
        sides.into_iter().find(is_open).map(|(side, end, _)| format!("at {side} {end:+}"))
    }
}

impl fmt::Display for Rating {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Rating { net, against, elo } = self;
        match self.bound() {
            Some(bound) => {
                write!(f, "net {net} is {bound} Elo against {against}, by one-sided matches")
            }
            None => write!(f, "net {net} is {elo} against {against}"),
        }
    }
}

/// The matches that bear on the newest rated net: those on its terms that lead to it.
pub(crate) struct Ladder {
    net: u32,
    /// That net first.
    players: Vec<Rival>,
    matches: Vec<([usize; 2], Score)>,
}

impl Ladder {
    pub fn of(history: &History) -> Option<Ladder> {
        let newest = history.rated().next_back()?;
        let mut waiting = Vec::new();
        for metrics in history.rated().rev().filter(|metrics| metrics.terms == newest.terms) {
            let net = Rival::Net(metrics.generation);
            waiting.extend(metrics.results().map(|(rival, score)| ([net.clone(), rival], score)));
        }
        let net = newest.generation;
        let mut ladder = Ladder { net, players: vec![Rival::Net(net)], matches: Vec::new() };
        while let Some(next) = (waiting.iter())
            .position(|(pairing, _)| pairing.iter().any(|player| ladder.players.contains(player)))
        {
            let (pairing, score) = waiting.remove(next);
            let pairing = pairing.map(|player| ladder.enter(player));
            ladder.matches.push((pairing, score));
        }
        Some(ladder)
    }

    fn enter(&mut self, player: Rival) -> usize {
        self.players.iter().position(|known| *known == player).unwrap_or_else(|| {
            self.players.push(player);
            self.players.len() - 1
        })
    }

    pub fn newest(&self) -> &Rival {
        &self.players[0]
    }

    /// Every player's advantage over `zero`, who is one of them.
    pub fn against(&self, zero: &Rival) -> BTreeMap<Rival, Elo> {
        let zero = self.players.iter().position(|player| player == zero).unwrap_or(0);
        let swap = |index| {
            if index == zero {
                0
            } else if index == 0 {
                zero
            } else {
                index
            }
        };
        let matches: Vec<_> =
            self.matches.iter().map(|&(pairing, score)| (pairing.map(swap), score)).collect();
        let elos = ratings(self.players.len(), &matches);
        self.players
            .iter()
            .zip(0..)
            .map(|(player, index)| (player.clone(), elos[swap(index)]))
            .collect()
    }

    /// Whether `rival` is an anchor that has won all of its games, so that nothing says how far
    /// ahead it is.
    pub fn is_unbeaten_anchor(&self, rival: &Rival) -> bool {
        let own = self.matches.iter().filter(|([_, second], _)| self.players[*second] == *rival);
        let mut scores = own.map(|(_, score)| score).peekable();
        matches!(rival, Rival::Anchor(_))
            && scores.peek().is_some()
            && scores.all(|score| score.losses == score.games())
    }

    /// Of the newest net.
    pub fn rating(&self) -> Rating {
        let others = self.against(self.newest());
        let distance = |(rival, elo): &(&Rival, &Elo)| match rival {
            Rival::Anchor(_) if self.is_unbeaten_anchor(rival) => (2, elo.elo.abs() as u32),
            Rival::Anchor(_) => (0, elo.elo.abs() as u32),
            Rival::Net(generation) => (1, *generation),
        };
        let rivals = others.iter().filter(|(rival, _)| *rival != self.newest());
        let (against, theirs) = rivals.min_by_key(distance).expect("a match has two players");
        let elo = Elo { elo: -theirs.elo, low: -theirs.high, high: -theirs.low };
        Rating { net: self.net, against: against.clone(), elo }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{GateResult, Metrics, RatingMatch};

    fn after(wins: u32, losses: u32) -> String {
        let (mut history, mut gate) = (History::default(), GateResult::default());
        (gate.score.wins, gate.score.losses) = (wins, losses);
        history.add(&mut Metrics { generation: 1, gate: Some(gate), ..Metrics::default() });
        history.rating().unwrap().to_string()
    }

    #[test]
    fn an_anchor_is_the_measure_only_once_it_has_lost_a_game() {
        let played = |name: &str, wins, losses| {
            let mut score = Score::default();
            (score.wins, score.losses) = (wins, losses);
            RatingMatch { rival: Rival::Anchor(name.into()), score, seconds: 1.0 }
        };
        let measure = |matches| {
            let mut history = History::default();
            history.add(&mut Metrics { generation: 1, matches, ..Metrics::default() });
            history.rating().unwrap().against.to_string()
        };
        assert_eq!(measure(vec![played("weak", 99, 1), played("strong", 0, 2)]), "weak");
        assert_eq!(measure(vec![played("weak", 99, 1), played("strong", 1, 3)]), "strong");
        assert_eq!(measure(vec![played("strong", 0, 2)]), "strong");
    }

    #[test]
    fn a_clean_sweep_is_told_as_a_bound() {
        assert!(after(20, 0).contains("is at least +"), "{}", after(20, 0));
        assert!(after(0, 20).contains("is at most -"), "{}", after(0, 20));
        assert!(after(18, 2).contains("95% interval"), "{}", after(18, 2));
    }
}
