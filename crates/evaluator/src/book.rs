//! The book of results: who has played, and the score between each two of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::score::Score;

/// The results of matches that were all played on the same terms.
///
/// A name is tied to an identity, which is text that changes if the player does. So the games of two
/// different players are never added up under one name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Book {
    /// The identity that each name stands for.
    pub players: BTreeMap<String, String>,
    /// Each score from its first player's side, by that player's name and then by the second's.
    pub matches: BTreeMap<String, BTreeMap<String, Score>>,
}

/// A name in a [`Book`] has stood for another player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("player `{name}` was `{before}` and would now be `{now}`")]
pub struct ChangedPlayer {
    name: String,
    before: String,
    now: String,
}

impl Book {
    /// Enters a player, unless its `name` has stood for another `identity`.
    pub fn enter(&mut self, name: &str, identity: &str) -> Result<(), ChangedPlayer> {
        match self.players.entry(name.into()).or_insert_with(|| identity.into()) {
            known if known == identity => Ok(()),
            known => Err(ChangedPlayer {
                name: name.into(),
                before: known.clone(),
                now: identity.into(),
            }),
        }
    }

    /// Enters a player. If its `name` has stood for another `identity`, those games are forgotten.
    pub fn replace(&mut self, name: &str, identity: &str) {
        let before = self.players.insert(name.into(), identity.into());
        if before.is_some_and(|before| before != identity) {
            self.matches.remove(name);
            for scores in self.matches.values_mut() {
                scores.remove(name);
            }
        }
    }

    /// Whether the player of this `name` has finished a game.
    pub fn has_played(&self, name: &str) -> bool {
        self.matches.iter().any(|(first, scores)| {
            let is_its_match = |second: &str| first == name || second == name;
            scores.iter().any(|(second, score)| is_its_match(second) && score.games() > 0)
        })
    }

    /// The score from the `first` player's side, in whichever order the two were named before.
    pub fn score(&mut self, [first, second]: [&str; 2]) -> &mut Score {
        let is_known = self.matches.get(first).is_some_and(|scores| scores.contains_key(second));
        let mut swapped = None;
        if !is_known && let Some(scores) = self.matches.get_mut(second) {
            swapped = scores.remove(first);
        }
        let entry = self.matches.entry(first.into()).or_default().entry(second.into());
        entry.or_insert(swapped.unwrap_or_default().mirrored())
    }

    /// Mends scores that count forfeits as wins and losses, as the first release did. For the names
    /// of a match and its score, `forfeits_by` says how many were each player's. A match whose
    /// forfeits do not add up is forgotten.
    pub fn remove_forfeits(&mut self, forfeits_by: impl Fn([&str; 2], &Score) -> [u32; 2]) {
        for (first, scores) in &mut self.matches {
            for (second, score) in scores.iter_mut().filter(|(_, score)| score.forfeits > 0) {
                *score =
                    score.without_forfeits(forfeits_by([first, second], score)).unwrap_or_default();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn book_where_a_beat_b() -> Book {
        let mut book = Book::default();
        book.enter("a", "net 1").unwrap();
        book.enter("b", "net 2").unwrap();
        book.score(["a", "b"]).wins = 3;
        book
    }

    #[test]
    fn a_match_is_found_from_either_side() {
        let mut book = book_where_a_beat_b();
        assert_eq!(book.score(["b", "a"]).losses, 3);
        assert_eq!(book.score(["a", "b"]).wins, 3);
    }

    #[test]
    fn a_name_keeps_its_games_only_while_it_stands_for_the_same_player() {
        let mut book = book_where_a_beat_b();
        let refusal = book.enter("b", "net 3").unwrap_err();
        assert_eq!(refusal.to_string(), "player `b` was `net 2` and would now be `net 3`");
        book.replace("b", "net 2");
        assert_eq!(book.score(["a", "b"]).games(), 3);
        book.replace("b", "net 3");
        assert_eq!(book.score(["a", "b"]).games(), 0);
    }
}
