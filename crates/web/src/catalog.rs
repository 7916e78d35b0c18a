//! The runs, sweeps and nets under the folder that is served.
//!
//! The page names them only by the names that are listed here. No name that it sends is ever made
//! into a path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kosumi_runs::layout::{NETS, PARENT, RESULTS_TABLE, STATE, SWEEP, TRAINING};
use kosumi_runs::{FileError, State};
use kosumi_store::Store;
use serde_json::{Value, json};
use walkdir::{DirEntry, WalkDir};

use crate::refusal::Refusal;

/// A sweep's runs are three folders down, if the sweep is in the served folder.
const MAX_DEPTH: usize = 5;
/// No more than so many files and folders are looked at, besides those inside runs.
const MAX_ENTRIES: usize = 20_000;
const NET_SUFFIXES: [&str; 3] = [".safetensors", ".bin.gz", ".txt.gz"];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Run,
    Training,
    Sweep,
    Net,
}

/// What a folder held when it was looked through, by name.
pub(crate) struct Catalog(BTreeMap<String, (Kind, PathBuf)>);

impl Catalog {
    /// Looks through a `folder`, which need not exist yet. Links are not followed, since they may lead
    /// out of it.
    pub fn of(folder: &Path) -> Catalog {
        let mut found = BTreeMap::new();
        let walk = WalkDir::new(folder).max_depth(MAX_DEPTH).into_iter();
        let mut entries = walk.filter_entry(|entry| entry.depth() == 0 || !is_private(entry));
        for _ in 0..MAX_ENTRIES {
            let Some(entry) = entries.next() else { break };
            let Some((kind, entry)) = entry.ok().and_then(|entry| Some((kind_of(&entry)?, entry)))
            else {
                continue;
            };
            if matches!(kind, Kind::Run | Kind::Training) {
                entries.skip_current_dir();
            }
            found.insert(name_of(&entry, folder), (kind, entry.into_path()));
        }
        Catalog(found)
    }

    /// The folder of the run with this `name`.
    pub fn run(&self, name: &str) -> Result<&Path, Refusal> {
        match self.0.get(name) {
            Some((Kind::Run, folder)) => Ok(folder),
            _ => Err(unknown(name)),
        }
    }

    /// The file of the net with this `name`, or of that run's `generation`, which is by default its best.
    pub fn net_file(&self, name: &str, generation: Option<u32>) -> Result<PathBuf, Refusal> {
        match self.0.get(name) {
            Some((Kind::Net, file)) => Ok(file.clone()),
            Some((Kind::Run | Kind::Training, folder)) => {
                let which = generation.map(|number| number.to_string());
                Ok(kosumi_models::net_in(folder, which.as_deref())?)
            }
            _ => Err(unknown(name)),
        }
    }

    /// What the page is told of it.
    pub fn to_json(&self) -> Value {
        let describe = |(name, (kind, path)): (&String, &(Kind, PathBuf))| {
            let mut entry = describe(*kind, path)
                .unwrap_or_else(|error| json!({"kind": "damaged", "error": error.to_string()}));
            entry["name"] = json!(name);
            entry
        };
        self.0.iter().map(describe).collect()
    }
}

fn describe(kind: Kind, path: &Path) -> Result<Value, FileError> {
    let store = Store::at(path);
    Ok(match kind {
        Kind::Net => json!({"kind": "net"}),
        Kind::Training => json!({"kind": "training", "generations": NETS.generations(&store)?}),
        Kind::Sweep => {
            let table = store.get(RESULTS_TABLE).unwrap_or_default();
            json!({"kind": "sweep", "results": String::from_utf8_lossy(&table)})
        }
        Kind::Run => {
            let state = State::read(&store)?;
            json!({
                "kind": "run", "generations": kosumi_models::kept_nets(path)?,
                "id": state.id, "generation": state.generation, "finished": state.plan.finished,
            })
        }
    })
}

fn unknown(name: &str) -> Refusal {
    Refusal::because(format_args!("the folder that is served has no `{name}`"))
}

/// Whether an `entry` is hidden, or is a sweep's own copy of the run that it forks.
fn is_private(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
        || (entry.file_name() == PARENT && entry.path().with_file_name(SWEEP).is_file())
}

fn kind_of(entry: &DirEntry) -> Option<Kind> {
    if entry.file_type().is_file() {
        let name = entry.file_name().to_string_lossy().to_ascii_lowercase();
        return NET_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)).then_some(Kind::Net);
    }
    let manifests = [(STATE, Kind::Run), (SWEEP, Kind::Sweep), (TRAINING, Kind::Training)];
    let is_here = |name| entry.file_type().is_dir() && entry.path().join(name).is_file();
    manifests.into_iter().find_map(|(name, kind)| is_here(name).then_some(kind))
}

/// The path of an `entry` under the `folder`, with slashes, or the folder's own name.
fn name_of(entry: &DirEntry, folder: &Path) -> String {
    let under = entry.path().strip_prefix(folder).ok().filter(|_| entry.depth() > 0);
    let parts = under.unwrap_or(entry.file_name().as_ref()).iter();
    parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}
