//! `sweep.json`: what a sweep has begun and played, so that it can go on.

use std::collections::BTreeMap;

use kosumi_evaluator::{Book, Score};
use kosumi_models::Entrant;
use kosumi_runs::document::{self, Document};
use kosumi_runs::layout::SWEEP;
use kosumi_runs::{FileError, State};
use kosumi_store::Store;
use serde::{Deserialize, Serialize};

/// What runs must share to be compared, by name: every setting of the base, the defaults too.
pub(super) type Conditions = BTreeMap<String, String>;

/// The file has a book of results for each of the terms that games were played on, in two tables.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    format_version: u64,
    seed: u32,
    /// The folder or URL of the run that all of the sweep's runs are forks of, if they are forks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fork: Option<String>,
    /// The conditions under which the runs began. Version 1 did not keep them.
    #[serde(default, skip_serializing_if = "Conditions::is_empty")]
    conditions: Conditions,
    /// The settings of each run, by its folder's name.
    runs: BTreeMap<String, String>,
    /// Each book's players, by its terms.
    #[serde(default)]
    players: BTreeMap<String, BTreeMap<String, String>>,
    /// Each book's matches, by its terms.
    matches: BTreeMap<String, BTreeMap<String, BTreeMap<String, Score>>>,
}

impl Document for Stored {
    /// Version 1 counted a forfeit as a win and a loss, and knew players by their names alone.
    const VERSION: u64 = 2;
}

/// A sweep's manifest, opened at the book for the terms of this command's games.
pub(super) struct Manifest {
    store: Store,
    /// All of the file but that book.
    rest: Stored,
    terms: String,
    pub book: Book,
}

impl Manifest {
    /// Reads the manifest in `store`, or makes a new one with this `seed` if the store is empty.
    pub fn open(store: &Store, seed: u32, terms: String) -> Result<Manifest, FileError> {
        let saved = document::read_manifest(store, SWEEP, "sweep")?;
        let mut rest =
            saved.unwrap_or(Stored { format_version: Stored::VERSION, seed, ..Stored::default() });
        if rest.format_version < Stored::VERSION {
            rest.upgrade();
        }
        let book = Book {
            players: rest.players.remove(&terms).unwrap_or_default(),
            matches: rest.matches.remove(&terms).unwrap_or_default(),
        };
        Ok(Manifest { store: store.clone(), rest, terms, book })
    }

    /// The seed that the sweep began with.
    pub fn seed(&self) -> u32 {
        self.rest.seed
    }

    pub fn save(&self) -> Result<(), FileError> {
        let mut whole = self.rest.clone();
        let Book { players, matches } = self.book.clone();
        if !players.is_empty() {
            whole.players.insert(self.terms.clone(), players);
        }
        if !matches.is_empty() {
            whole.matches.insert(self.terms.clone(), matches);
        }
        document::write(&self.store, SWEEP, &whole)
    }

    /// Enters the run that the sweep's runs are forks of, or that there is none. This fails if any
    /// of them has been entered with another start.
    pub fn enter_fork(&mut self, fork: Option<String>) -> Result<(), FileError> {
        if self.rest.runs.is_empty() || self.rest.fork == fork {
            self.rest.fork = fork;
            return Ok(());
        }
        let start = match &self.rest.fork {
            Some(run) => format!("with --fork {run}"),
            None => "without --fork".into(),
        };
        let cause =
            format!("the sweep began {start}; repeat the first command, or choose another folder");
        Err(FileError::invalid(self.store.path(SWEEP), cause))
    }

    /// Enters the `present` conditions, given the state of each of the `runs` that has begun. This
    /// fails if a run would train under other conditions than the first ones did.
    pub fn enter_conditions(
        &mut self,
        present: Conditions,
        runs: &[Option<State>],
    ) -> Result<(), FileError> {
        if runs.iter().all(Option::is_none) {
            self.rest.conditions = present;
            return Ok(());
        }
        let begins_any = runs.iter().any(Option::is_none);
        let trains_any = begins_any || runs.iter().flatten().any(|run| !run.plan.finished);
        let first = &self.rest.conditions;
        let changed = first.iter().find(|&(name, value)| present.get(name) != Some(value));
        let difference = match changed {
            Some((name, value)) if trains_any => format!("they began with `{name}` at {value}"),
            None if first.is_empty() && begins_any => "an earlier version began them".into(),
            _ => return Ok(()),
        };
        let cause = format!(
            "runs that train now could not be compared with its first ones, since {difference}; go on with the same version, --threads and --jobs, or choose another folder"
        );
        Err(FileError::invalid(self.store.path(SWEEP), cause))
    }

    /// Enters a run, unless one of that `name` has other `settings`.
    pub fn enter_run(&mut self, name: &str, settings: String) -> Result<(), FileError> {
        let entered = self.rest.runs.entry(name.to_owned()).or_insert_with(|| settings.clone());
        if *entered == settings {
            return Ok(());
        }
        let before = only_in(entered, &settings);
        let now = only_in(&settings, entered);
        let cause = format!(
            "run `{name}` began with {before} and would now have {now}; repeat the first command, or choose another folder"
        );
        Err(FileError::invalid(self.store.path(SWEEP), cause))
    }

    /// Enters an `anchor`, unless its name has stood for another player.
    pub fn enter_anchor(&mut self, anchor: &Entrant) -> Result<(), FileError> {
        self.book.enter(anchor.name(), &anchor.identity).map_err(|changed| {
            let cause =
                format!("{changed}; name the one that it was, or give the new one another name");
            FileError::invalid(self.store.path(SWEEP), cause)
        })
    }
}

impl Stored {
    /// Takes the forfeits out of the wins and losses of version 1.
    fn upgrade(&mut self) {
        self.format_version = Stored::VERSION;
        for matches in self.matches.values_mut() {
            let mut book = Book { matches: std::mem::take(matches), ..Book::default() };
            // The first player is always a run, which cannot forfeit.
            book.remove_forfeits(|_, score| [0, score.forfeits]);
            *matches = book.matches;
        }
    }
}

/// The words of these `settings` that the `others` lack, for a message.
fn only_in(settings: &str, others: &str) -> String {
    let others: Vec<_> = others.split(' ').collect();
    let words: Vec<_> = settings.split(' ').filter(|word| !others.contains(word)).collect();
    if words.is_empty() { "other settings".into() } else { format!("`{}`", words.join(" ")) }
}
