//! What a tournament has played, so that it can go on.

use std::collections::BTreeMap;

use kosumi_evaluator::Score;
use kosumi_store::Store;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::document::{open_ledger, write_json};
use crate::layout::GAMES;

const FILE: &str = "tournament.json";
const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Ledger {
    format_version: u64,
    pub seed: u64,
    /// How every game begins.
    game: String,
    /// What each name stood for.
    players: BTreeMap<String, String>,
    /// By the first player, then by the second.
    matches: BTreeMap<String, BTreeMap<String, Score>>,
    /// The files of records that count.
    records: u32,
}

impl Ledger {
    pub fn new(seed: u64, game: String) -> Ledger {
        let (players, matches) = Default::default();
        Ledger { format_version: FORMAT_VERSION, seed, game, players, matches, records: 0 }
    }

    /// The ledger in `store` if that has one, which must be of the same game as this.
    pub fn or_saved(self, store: &Store) -> Result<Ledger, Error> {
        match open_ledger::<Ledger>(store, FILE, FORMAT_VERSION, "tournament")? {
            Some(saved) if saved.game != self.game => {
                Err(changed(store, "its game", &saved.game, &self.game))
            }
            saved => Ok(saved.unwrap_or(self)),
        }
    }

    /// Enters a player, unless one of that `name` had another `identity`.
    pub fn enter(&mut self, store: &Store, name: &str, identity: &str) -> Result<(), Error> {
        match self.players.entry(name.into()).or_insert_with(|| identity.into()) {
            known if known == identity => Ok(()),
            known => Err(changed(store, &format!("player `{name}`"), known, identity)),
        }
    }

    /// From the `first` player's side, in whichever order the two were named before.
    pub fn score(&mut self, [first, second]: [&str; 2]) -> &mut Score {
        let swapped = self.matches.get_mut(second).and_then(|scores| scores.remove(first));
        let score = self.matches.entry(first.into()).or_default().entry(second.into());
        score.or_insert(swapped.unwrap_or_default().mirrored())
    }

    /// Saves the scores, with the `records` of the games since the last time.
    pub fn save(&mut self, store: &Store, records: &str) -> Result<(), Error> {
        if !records.is_empty() {
            self.records += 1;
            store.put(&GAMES.name(self.records), records.as_bytes())?;
        }
        write_json(store, FILE, self)
    }

    /// The records of every game that it has saved.
    pub fn records(&self, store: &Store) -> Result<String, Error> {
        let kept = GAMES.generations(store)?.into_iter().filter(|&number| number <= self.records);
        kept.map(
            |number| Ok(String::from_utf8_lossy(&store.get(&GAMES.name(number))?).into_owned()),
        )
        .collect()
    }
}

fn changed(store: &Store, what: &str, before: &str, now: &str) -> Error {
    let cause = format!(
        "{what} was `{before}` and would now be `{now}`; repeat the first command, or choose another folder"
    );
    Error::file(store.path(FILE), cause)
}
