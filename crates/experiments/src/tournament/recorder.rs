//! Saves a tournament's scores and games as it goes.

use std::path::Path;

use kosumi_evaluator::{GameReport, Score, match_records};
use kosumi_pipeline::Context;
use kosumi_runs::FileError;
use kosumi_store::Store;

use super::manifest::Manifest;
use crate::retired::Retired;
use crate::save_timer::SaveTimer;

pub(super) struct Recorder<'a> {
    manifest: Manifest,
    retired: Retired,
    /// The tournament's folder, if it has one.
    store: Option<Store>,
    /// The SGF file that the games are added to, if there is one.
    collection: Option<Store>,
    /// The games since the last save.
    records: String,
    timer: SaveTimer,
    context: &'a Context<'a>,
}

impl<'a> Recorder<'a> {
    /// A `collection` that is new begins with the games that the folder already has.
    pub fn open(
        manifest: Manifest,
        retired: Retired,
        store: Option<Store>,
        collection: Option<&Path>,
        context: &'a Context<'a>,
    ) -> Result<Recorder<'a>, FileError> {
        let collection = collection.map(Store::at);
        if let Some(collection) = &collection {
            let mut earlier = Vec::new();
            if let Some(store) = &store
                && collection.size("")?.unwrap_or(0) == 0
            {
                earlier = manifest.read_records(store)?.concat();
            }
            // Even with nothing to add, this shows before any game whether the file can be written.
            collection.append("", &earlier)?;
        }
        let mut recorder = Recorder {
            manifest,
            retired,
            store,
            collection,
            records: String::new(),
            timer: SaveTimer::new(),
            context,
        };
        recorder.save()?;
        Ok(recorder)
    }

    /// The seed that the tournament began with.
    pub fn seed(&self) -> u64 {
        self.manifest.seed
    }

    /// The score so far between the players of these `names`, from the first one's side.
    pub fn score(&mut self, names: [&str; 2]) -> Score {
        *self.manifest.book.score(names)
    }

    /// Whether the match between the players of these `names` may have more games.
    pub fn may_add_to(&self, names: [&str; 2]) -> bool {
        !names.iter().any(|name| self.retired.contains(name))
    }

    /// Notes that some `games` have brought a match to this `score`, and saves if that is due.
    pub fn add(
        &mut self,
        names: [&str; 2],
        score: Score,
        games: &[GameReport],
    ) -> Result<(), FileError> {
        *self.manifest.book.score(names) = score;
        if self.store.is_some() || self.collection.is_some() {
            self.records += &match_records(games, names);
        }
        if self.timer.is_due() { self.save() } else { Ok(()) }
    }

    pub fn save(&mut self) -> Result<(), FileError> {
        let records = std::mem::take(&mut self.records);
        self.timer.time(|| {
            if let Some(store) = &self.store {
                self.manifest.save(store, &records, self.context)?;
            }
            if let Some(collection) = self.collection.as_ref().filter(|_| !records.is_empty()) {
                collection.append("", records.as_bytes())?;
            }
            Ok(())
        })
    }
}
