//! What self-play teaches: games as rows, their Parquet files, and batches drawn from recent ones.
//!
//! Rows do not depend on the network that made them, so a net of any size can train on them.
//! `docs/formats.md` lists the columns.
//!
//! ```
//! use kosumi_replay::{Window, shard};
//!
//! let bytes = shard::write(&[])?;
//! let mut window = Window::default();
//! window.extend(shard::read(bytes)?);
//! assert_eq!(window.rows(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
mod episode;
mod regroup;
mod row;
mod settings;
pub mod shard;
mod sorter;
mod window;

pub use batch::{PolicyTarget, Sample, TrainingBatch};
pub use episode::{Episode, is_held_out};
pub use row::{Label, Row, ShortTerm};
pub use settings::ReplaySettings;
pub use sorter::{SortedGames, Sorter, part_of};
pub use window::Window;
