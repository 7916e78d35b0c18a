//! What a run's files are called.

use std::fmt::Display;

use kosumi_store::{Store, StoreError};

pub(crate) const CONFIG: &str = "config.toml";
pub(crate) const STATE: &str = "state.json";
pub(crate) const REPORT: &str = "report.html";
/// Where workers put their shards.
pub(crate) const INBOX: &str = "inbox";
/// While this is there, workers rest.
pub(crate) const ENOUGH: &str = "inbox/.enough";
/// Where files that cannot be used are put.
const DAMAGED: &str = "damaged";

/// Moves a file that cannot be used for some `cause` out of the way, and returns what to tell the user.
pub(crate) fn set_aside(
    store: &Store,
    name: &str,
    cause: impl Display,
) -> Result<String, StoreError> {
    let aside = format!("{DAMAGED}/{name}.damaged");
    store.put(&aside, &store.get(name)?)?;
    store.delete(name)?;
    let (file, aside) = (store.path(name), store.path(&aside));
    Ok(format!("{}: {cause}; it is set aside as {}", file.display(), aside.display()))
}

/// A kind of file, of which a generation has at most one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Kind {
    folder: &'static str,
    prefix: &'static str,
    suffix: &'static str,
}

pub(crate) const NETS: Kind = Kind::new("nets", ".safetensors");
pub(crate) const CHECKPOINTS: Kind = Kind::new("checkpoints", ".safetensors");
/// Of the larger net, while one is in training.
pub(crate) const LARGER: Kind = Kind::new("checkpoints", ".larger.safetensors");
pub(crate) const ROWS: Kind = Kind::new("rows", ".parquet");
pub(crate) const GAMES: Kind = Kind::new("games", ".sgf");
pub(crate) const METRICS: Kind = Kind::new("metrics", ".jsonl");
pub(crate) const MATCH_RESULTS: Kind = Kind::new("matches", ".json");
pub(crate) const MATCH_GAMES: Kind = Kind::new("matches", ".sgf");
pub(crate) const EVENTS: Kind =
    Kind { folder: "tensorboard", prefix: "events.out.tfevents.", suffix: "" };
pub(crate) const KINDS: [Kind; 9] =
    [NETS, CHECKPOINTS, LARGER, ROWS, GAMES, METRICS, MATCH_RESULTS, MATCH_GAMES, EVENTS];

impl Kind {
    const fn new(folder: &'static str, suffix: &'static str) -> Kind {
        Kind { folder, prefix: "", suffix }
    }

    pub fn name(self, generation: u32) -> String {
        format!("{}/{}{generation:06}{}", self.folder, self.prefix, self.suffix)
    }

    /// The generations that have such a file, in order.
    pub fn generations(self, store: &Store) -> Result<Vec<u32>, StoreError> {
        let number = |name: &String| {
            let file = name[self.folder.len() + 1..].strip_prefix(self.prefix)?;
            let generation = file.strip_suffix(self.suffix)?.parse().ok()?;
            (self.name(generation) == *name).then_some(generation)
        };
        let mut generations: Vec<u32> =
            store.list(self.folder)?.iter().filter_map(number).collect();
        generations.sort_unstable();
        Ok(generations)
    }
}
