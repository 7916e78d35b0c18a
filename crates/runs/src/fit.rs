//! The ratings that fit all of a run's matches at once.

use std::collections::{BTreeMap, BTreeSet};

use kosumi_evaluator::{Elo, Ratings, Score};

use crate::metrics::Metrics;
use crate::rating::{Opponent, Rating};

/// The fit to all matches that were played on the terms of the newest rated net.
pub struct RunRatings<'a> {
    newest: &'a Metrics,
    /// Each player's index in the fit. Nets are in order, since each mostly meets recent ones.
    players: BTreeMap<Opponent, usize>,
    fit: Ratings,
}

impl<'a> RunRatings<'a> {
    /// Fits the `matches`, each of which has its score from the first player's side.
    pub(crate) fn fit(newest: &'a Metrics, matches: &[([Opponent; 2], Score)]) -> RunRatings<'a> {
        let everyone: BTreeSet<_> =
            matches.iter().flat_map(|(pairing, _)| pairing.clone()).collect();
        let players: BTreeMap<_, _> = everyone.into_iter().zip(0..).collect();
        let indexed: Vec<_> = matches
            .iter()
            .map(|(pairing, score)| (pairing.each_ref().map(|player| players[player]), *score))
            .collect();
        RunRatings { newest, fit: Ratings::fit(players.len(), &indexed), players }
    }

    /// The generation of the newest rated net.
    pub fn newest(&self) -> &'a Metrics {
        self.newest
    }

    /// Everyone who has played, nets first.
    pub fn players(&self) -> impl Iterator<Item = &Opponent> {
        self.players.keys()
    }

    /// How far `player` is above `other`, if games link them.
    pub fn difference(&self, player: &Opponent, other: &Opponent) -> Option<Elo> {
        self.fit.difference(*self.players.get(player)?, *self.players.get(other)?)
    }

    /// How far the newest net is above `other`.
    pub fn lead_over(&self, other: &Opponent) -> Option<Elo> {
        self.difference(&Opponent::Net(self.newest.generation), other)
    }

    /// The newest net's rating. It is measured against the closest anchor, or else the earliest
    /// net. An anchor that `is_poor_measure` comes after both.
    pub(crate) fn rating(&self, is_poor_measure: impl Fn(&Opponent) -> bool) -> Option<Rating> {
        let own = *self.players.get(&Opponent::Net(self.newest.generation))?;
        let ranked = |(opponent, &index): (&'_ Opponent, _)| {
            let gap = self.fit.estimate(own, index)?.abs() as u32;
            let rank = match opponent {
                Opponent::Anchor(_) if is_poor_measure(opponent) => (2, gap),
                Opponent::Anchor(_) => (0, gap),
                Opponent::Net(generation) => (1, *generation),
            };
            (index != own).then(|| (rank, opponent.clone()))
        };
        let (_, against) = self.players.iter().filter_map(ranked).min()?;
        Some(Rating {
            net: self.newest.generation,
            visits: self.newest.visits,
            elo: self.lead_over(&against)?,
            against,
            gnu_go: None,
        })
    }
}
