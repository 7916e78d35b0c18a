//! Copying a run's state into another folder, where it goes on as a run of its own.
//!
//! The run that is copied, the *parent*, is only read. It may be live, and then deletes old files
//! meanwhile. So the files that it replaces soonest are read first, straight after its manifest.
//!
//! The copy counts once its own manifest is written. Until then its folder has a list of the files
//! that it may hold, by which the next attempt clears away one that was killed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use kosumi_net::Weights;
use kosumi_replay::shard;
use kosumi_runs::document::{self, Document};
use kosumi_runs::layout::{
    CHECKPOINTS, CONFIG, FORKING, FileKind, LARGER, METRICS, NETS, ROWS, STATE,
};
use kosumi_runs::{Archive, History, State};
use kosumi_store::{Lease, Store, StoreError, is_url};
use serde::{Deserialize, Serialize};

use super::replay::Refill;
use super::start;
use crate::config::Config;
use crate::config::overrides::Overrides;
use crate::context::Context;
use crate::error::{Error, SettingError};

/// The parent's manifest is read at most this often, if it keeps moving on before its newest
/// checkpoint can be read.
const MOST_ATTEMPTS: usize = 20;
/// So many files of metrics are fetched together.
const FILES_AT_ONCE: usize = 256;

/// A run as it stood after one generation, ready to be forked.
pub struct Parent {
    store: Store,
    state: State,
    config: Config,
    /// That generation's checkpoints and the nets that were in use, each with its name.
    newest_files: Vec<(String, Vec<u8>)>,
    newest_net: Weights,
}

/// The files that an unfinished copy may have written.
#[derive(Serialize, Deserialize)]
struct Forking {
    format_version: u64,
    files: Vec<String>,
}

impl Document for Forking {
    const VERSION: u64 = 1;
}

impl Parent {
    /// Reads the last finished generation of the run in `folder`, which may be live.
    pub fn read(folder: &Path) -> Result<Parent, Error> {
        let store = Store::at(folder);
        let mut state = State::read(&store)?;
        for _ in 1..MOST_ATTEMPTS {
            let failure = match Parent::at(&store, &state) {
                Ok(parent) => return Ok(parent),
                Err(failure) => failure,
            };
            let newer = State::read(&store)?;
            if newer.generation == state.generation {
                return Err(failure);
            }
            state = newer;
        }
        Parent::at(&store, &state)
    }

    fn at(store: &Store, state: &State) -> Result<Parent, Error> {
        let mut names = vec![CHECKPOINTS.name(state.generation)];
        if state.has_file(LARGER, state.generation) {
            let name = LARGER.name(state.generation);
            // A run of the first release does not list its files.
            if state.lists_files() || store.contains(&name)? {
                names.push(name);
            }
        }
        let nets = BTreeSet::from([state.generation, state.best, state.playing]);
        names.extend(nets.into_iter().map(|generation| NETS.name(generation)));
        let contents = store.get_all(&names)?;
        let (newest_net, _) = Weights::from_bytes(&contents[0])
            .map_err(|cause| Error::file(store.path(&names[0]), cause))?;
        Ok(Parent {
            store: store.clone(),
            state: state.clone(),
            config: Config::saved(store)?,
            newest_files: names.into_iter().zip(contents).collect(),
            newest_net,
        })
    }

    /// The settings of a fork with these `overrides`, if it would have any work to do.
    pub fn settings_with(&self, overrides: &Overrides) -> Result<Config, Error> {
        self.reconfigure(overrides, &mut self.state.clone())
    }

    /// Copies the parent to `folder` with its settings and its plan as they are, so that it can be
    /// forked later whatever has become of it. The copy has the rows that any of the `forks` needs.
    pub fn freeze(&self, folder: &Path, forks: &[Config], context: &Context) -> Result<(), Error> {
        let state = self.state.forked(&Parent::name_of(&self.store.path("")));
        let windows: Vec<&Config> = forks.iter().chain([&self.config]).collect();
        self.copy(&Store::at(folder), state, &self.config, &windows, context).map(drop)
    }

    /// One spelling for all the paths of a run's `folder`.
    pub fn name_of(folder: &Path) -> String {
        let whole = if is_url(folder) { None } else { folder.canonicalize().ok() };
        let whole = whole.or_else(|| resolved_by_parent(folder));
        whole.as_deref().unwrap_or(folder).to_string_lossy().trim_end_matches('/').to_owned()
    }

    /// Makes a fork with these `overrides` in the empty `store`, and returns the lease on it.
    pub(super) fn fork_into(
        &self,
        store: &Store,
        overrides: &Overrides,
        context: &Context,
    ) -> Result<Lease, Error> {
        let mut state = self.state.forked(&Parent::name_of(&self.store.path("")));
        let mut config = self.reconfigure(overrides, &mut state)?;
        start::settle_net_size(&mut config, &self.config, &self.newest_net, true, context);
        // The positions are only checked here. They are loaded again, with notices, for the work.
        config.load_positions(&|_| {})?;
        self.copy(store, state, &config, &[&config], context)
    }

    /// The parent's settings with a fresh seed, and then with the `overrides`. A new budget gives
    /// the `state` a new plan.
    fn reconfigure(&self, overrides: &Overrides, state: &mut State) -> Result<Config, Error> {
        let mut reseeded = self.config.clone();
        reseeded.run.seed = Some(rand::random());
        let config = start::reconfigure(&reseeded, overrides, state)?;
        start::check_teacher(&config, &self.config, state.rows, &self.newest_net)?;
        if state.plan.finished {
            let name = self.store.path("").display().to_string();
            return Err(SettingError::ForkWithoutBudget(name).into());
        }
        Ok(config)
    }

    /// Writes a run with this `state` and `config` to the `target`, with the rows that fill the
    /// window under each of the settings in `windows`.
    fn copy(
        &self,
        target: &Store,
        mut state: State,
        config: &Config,
        windows: &[&Config],
        context: &Context,
    ) -> Result<Lease, Error> {
        let lease = lease_cleared(target)?;
        let nets = self.earlier_nets()?;
        let metrics = self.names(METRICS)?;
        let rows = self.names(ROWS)?;
        let mut files: Vec<String> = [&nets[..], &metrics, &rows].concat();
        files.extend(self.newest_files.iter().map(|(name, _)| name.clone()));
        files.push(CONFIG.into());
        document::write(target, FORKING, &Forking { format_version: Forking::VERSION, files })?;

        self.copy_window(&rows, target, windows, context)?;
        for (name, bytes) in &self.newest_files {
            target.put(name, bytes)?;
        }
        for name in &nets {
            // A run that is short of room deletes even rated nets, and goes on without them.
            if let Some(bytes) = self.get_unless_deleted(name)? {
                target.put(name, &bytes)?;
            }
        }
        for names in metrics.chunks(FILES_AT_ONCE) {
            check_not_cancelled(target, context)?;
            for (name, bytes) in names.iter().zip(self.store.get_all(names)?) {
                target.put(name, &bytes)?;
            }
        }
        target.put(CONFIG, config.to_toml().as_bytes())?;
        Archive::open(target, &state)?.commit(&mut state)?;
        target.delete(FORKING)?;
        Ok(lease)
    }

    /// Copies the last of the files of `rows`, until they fill each of the `windows`.
    fn copy_window(
        &self,
        rows: &[String],
        target: &Store,
        windows: &[&Config],
        context: &Context,
    ) -> Result<(), Error> {
        let mut refills: Vec<_> =
            windows.iter().map(|config| Refill::new(config, &self.state)).collect();
        for name in rows.iter().rev() {
            if refills.iter().all(Refill::is_full) {
                break;
            }
            check_not_cancelled(target, context)?;
            let Some(bytes) = self.get_unless_deleted(name)? else { break };
            target.put(name, &bytes)?;
            // A file that cannot be read fills nothing. The fork reports it when it is opened.
            let episodes = shard::read(bytes).unwrap_or_default();
            for refill in &mut refills {
                refill.count(&episodes);
            }
        }
        if refills.iter().any(Refill::wants_earlier_rows) {
            context.notice(&format!(
                "{}: its older rows are gone, so the fork begins with a shorter window than its settings ask for",
                self.store.path("").display()
            ));
        }
        Ok(())
    }

    /// The names of the first net and of those that have played matches, which later nets may meet.
    fn earlier_nets(&self) -> Result<Vec<String>, Error> {
        let history = History::read(&self.store, &self.state)?;
        let rated = history.rated().map(|metrics| metrics.generation);
        let own = std::iter::once(0).chain(rated).filter(|&net| self.state.has_file(NETS, net));
        let is_read = |name: &String| self.newest_files.iter().any(|(read, _)| read == name);
        Ok(own.map(|net| NETS.name(net)).filter(|name| !is_read(name)).collect())
    }

    /// The names of the parent's own files of this `kind`, from the oldest generation on.
    fn names(&self, kind: FileKind) -> Result<Vec<String>, StoreError> {
        let mut generations = kind.generations(&self.store)?;
        generations.retain(|&generation| self.state.has_file(kind, generation));
        Ok(generations.into_iter().map(|generation| kind.name(generation)).collect())
    }

    fn get_unless_deleted(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        match self.store.get(name) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if self.store.contains(name)? => Err(error),
            Err(_) => Ok(None),
        }
    }
}

/// The whole path of a local `folder` that is gone or not yet made, if its parent is there.
fn resolved_by_parent(folder: &Path) -> Option<PathBuf> {
    let absolute = std::path::absolute(folder).ok().filter(|_| !is_url(folder))?;
    Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?))
}

/// Refuses to make a fork in the `folder` of its own `parent`.
pub(super) fn check_apart(parent: &Path, folder: &Path) -> Result<(), Error> {
    if Parent::name_of(parent) == Parent::name_of(folder) {
        return Err(Error::file(folder, "a fork needs a folder of its own; choose another --dir"));
    }
    Ok(())
}

/// Takes the lease on a `target` that is empty but for a copy that was cut short, and deletes that.
fn lease_cleared(target: &Store) -> Result<Lease, Error> {
    let left_over = || -> Result<Vec<String>, Error> {
        let forking: Option<Forking> = document::read_if_present(target, FORKING)?;
        let files = forking.map(|forking| forking.files).unwrap_or_default();
        start::check_empty(target, &files)?;
        Ok(target.list("")?)
    };
    // Nothing is written to someone else's folder, not even the lease.
    left_over()?;
    let lease = target.lease()?;
    if target.contains(STATE)? {
        return Err(Error::file(target.path(""), "another process has just made a run here"));
    }
    target.delete_all(&left_over()?)?;
    Ok(lease)
}

fn check_not_cancelled(target: &Store, context: &Context) -> Result<(), Error> {
    if context.is_cancelled() {
        let cause = "stopped before the fork was whole; repeat the command to make it";
        return Err(Error::file(target.path(""), cause));
    }
    Ok(())
}
