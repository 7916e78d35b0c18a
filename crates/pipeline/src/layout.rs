//! What a run's files are called.

use kosumi_store::{Store, StoreError};

pub(crate) const CONFIG: &str = "config.toml";
pub(crate) const STATE: &str = "state.json";

/// A kind of file, of which a generation has at most one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Kind {
    folder: &'static str,
    suffix: &'static str,
}

pub(crate) const NETS: Kind = Kind { folder: "nets", suffix: ".safetensors" };
pub(crate) const CHECKPOINTS: Kind = Kind { folder: "checkpoints", suffix: ".safetensors" };
pub(crate) const ROWS: Kind = Kind { folder: "rows", suffix: ".parquet" };
pub(crate) const GAMES: Kind = Kind { folder: "games", suffix: ".sgf" };
pub(crate) const METRICS: Kind = Kind { folder: "metrics", suffix: ".jsonl" };
pub(crate) const MATCH_RESULTS: Kind = Kind { folder: "matches", suffix: ".json" };
pub(crate) const MATCH_GAMES: Kind = Kind { folder: "matches", suffix: ".sgf" };
pub(crate) const KINDS: [Kind; 7] =
    [NETS, CHECKPOINTS, ROWS, GAMES, METRICS, MATCH_RESULTS, MATCH_GAMES];

impl Kind {
    pub fn name(self, generation: u32) -> String {
        format!("{}/{generation:06}{}", self.folder, self.suffix)
    }

    /// The generations that have such a file, in order.
    pub fn generations(self, store: &Store) -> Result<Vec<u32>, StoreError> {
        let number = |name: &String| {
            let generation =
                name[self.folder.len() + 1..].strip_suffix(self.suffix)?.parse().ok()?;
            (self.name(generation) == *name).then_some(generation)
        };
        let mut generations: Vec<u32> =
            store.list(self.folder)?.iter().filter_map(number).collect();
        generations.sort_unstable();
        Ok(generations)
    }
}
