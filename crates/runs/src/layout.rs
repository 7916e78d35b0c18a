//! What the files of a run, and of the other folders that Kosumi keeps, are called.

use std::fmt::Display;

use kosumi_store::{Store, StoreError};

use crate::error::FileError;

/// A run's settings.
pub const CONFIG: &str = "config.toml";
/// A run's manifest, the [`State`](crate::State).
pub const STATE: &str = "state.json";
/// A run's page of charts and games.
pub const REPORT: &str = "report.html";
/// The list of the files of the generation that is being saved.
pub(crate) const PENDING: &str = ".pending.json";
/// The list of the files of a fork that is being copied.
pub const FORKING: &str = ".forking.json";
/// The folder in which workers put their shards.
pub const INBOX: &str = "inbox";
/// Workers pause while this file is there.
pub const ENOUGH: &str = "inbox/.enough";
/// The manifest of a tournament's folder.
pub const TOURNAMENT: &str = "tournament.json";
/// The manifest of a sweep's folder.
pub const SWEEP: &str = "sweep.json";
/// The folder in which a sweep keeps its copy of the run that it forks.
pub const PARENT: &str = "parent";
/// The ratings of a tournament or a sweep, as Markdown.
pub const RESULTS_TABLE: &str = "results.md";
/// The ratings of a tournament or a sweep, as CSV.
pub const RESULTS_CSV: &str = "results.csv";
/// The manifest of a folder that `kosumi selfplay` writes.
pub const SELFPLAY: &str = "selfplay.json";
/// The games that `kosumi selfplay` has in progress.
pub const UNFINISHED: &str = ".unfinished";
/// The manifest of a folder that `kosumi train` writes.
pub const TRAINING: &str = "training.json";
/// The version of that manifest's format. The trainer writes it, and loading a model reads it.
pub const TRAINING_VERSION: u64 = 1;

/// A kind of numbered file, of which a generation has at most one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileKind {
    folder: &'static str,
    prefix: &'static str,
    suffix: &'static str,
}

/// A generation's weights.
pub const NETS: FileKind = FileKind::new("nets", ".safetensors");
/// The weights of a training on files at its lowest held-out loss.
pub const BEST_NETS: FileKind = FileKind::new("best", ".safetensors");
/// A generation's weights with the optimiser's state.
pub const CHECKPOINTS: FileKind = FileKind::new("checkpoints", ".safetensors");
/// The checkpoint of the larger net, while one is in training.
pub const LARGER: FileKind = FileKind::new("checkpoints", ".larger.safetensors");
/// A generation's training rows.
pub const ROWS: FileKind = FileKind::new("rows", ".parquet");
/// Records of some of a generation's games.
pub const GAMES: FileKind = FileKind::new("games", ".sgf");
/// A generation's [`Metrics`](crate::Metrics).
pub const METRICS: FileKind = FileKind::new("metrics", ".jsonl");
/// The result of a generation's gating match.
pub const MATCH_RESULTS: FileKind = FileKind::new("matches", ".json");
/// Records of some games of a generation's gating match.
pub const MATCH_GAMES: FileKind = FileKind::new("matches", ".sgf");
/// TensorBoard's events. Such a file also holds generations after the one that it is named for.
pub const EVENTS: FileKind =
    FileKind { folder: "tensorboard", prefix: "events.out.tfevents.", suffix: "" };
pub(crate) const KINDS: [FileKind; 9] =
    [NETS, CHECKPOINTS, LARGER, ROWS, GAMES, METRICS, MATCH_RESULTS, MATCH_GAMES, EVENTS];

impl FileKind {
    const fn new(folder: &'static str, suffix: &'static str) -> FileKind {
        FileKind { folder, prefix: "", suffix }
    }

    pub(crate) fn folder(self) -> &'static str {
        self.folder
    }

    /// The name of a `generation`'s file, as in `nets/000012.safetensors`.
    pub fn name(self, generation: u32) -> String {
        format!("{}/{}{generation:06}{}", self.folder, self.prefix, self.suffix)
    }

    /// The form of its names, as in `nets/*.safetensors`.
    pub(crate) fn pattern(self) -> String {
        format!("{}/{}*{}", self.folder, self.prefix, self.suffix)
    }

    /// The generation whose file of this kind has this `name`.
    pub(crate) fn generation_of(self, name: &str) -> Option<u32> {
        let file = name.strip_prefix(self.folder)?.strip_prefix('/')?;
        let generation = file.strip_prefix(self.prefix)?.strip_suffix(self.suffix)?.parse().ok()?;
        (self.name(generation) == name).then_some(generation)
    }

    /// The generations that have such a file in the `store`, in order.
    pub fn generations(self, store: &Store) -> Result<Vec<u32>, StoreError> {
        let names = store.list(self.folder)?;
        let mut generations: Vec<u32> =
            names.iter().filter_map(|name| self.generation_of(name)).collect();
        generations.sort_unstable();
        Ok(generations)
    }
}

/// The number after `last`, and after those of all files of these `kinds`.
pub fn unused_number(store: &Store, kinds: &[FileKind], mut last: u32) -> Result<u32, FileError> {
    for kind in kinds {
        last = last.max(kind.generations(store)?.pop().unwrap_or(0));
    }
    let cause = "its files have used up their numbers; choose another folder";
    last.checked_add(1).ok_or_else(|| FileError::invalid(store.path(""), cause))
}

/// Moves a file that cannot be used for some `cause` out of the way, and returns what to tell the user.
pub fn set_aside(store: &Store, name: &str, cause: impl Display) -> Result<String, StoreError> {
    let aside = move_to_new_name(store, name, "damaged", ".damaged")?;
    Ok(format!("{}: {cause}; it is set aside as {aside}", store.path(name).display()))
}

/// Frees a `name` that Kosumi is about to write for the first time. If a file has it, that is moved
/// away, and `notice` hears of it.
pub fn free_name(store: &Store, name: &str, notice: &dyn Fn(&str)) -> Result<(), StoreError> {
    if store.contains(name)? {
        let aside = move_to_new_name(store, name, "aside", ".aside")?;
        let file = store.path(name);
        notice(&format!(
            "{}: its name is needed for a new file, so it is now {aside}",
            file.display()
        ));
    }
    Ok(())
}

/// Moves a file into a `folder`, and returns its new path. The `suffix` keeps it from being taken
/// for rows or records.
fn move_to_new_name(
    store: &Store,
    name: &str,
    folder: &str,
    suffix: &str,
) -> Result<String, StoreError> {
    let mut target = format!("{folder}/{name}{suffix}");
    let mut copy = 1;
    while store.contains(&target)? {
        copy += 1;
        target = format!("{folder}/{name}.{copy}{suffix}");
    }
    store.rename(name, &target)?;
    Ok(store.path(&target).display().to_string())
}
