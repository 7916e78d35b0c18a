//! Games, rows and problems as people have them, and what a net makes of them.
//!
//! A [`Collection`] reads any mixture of records, archives, Kosumi's rows and KataGo's, and hands
//! the games back shuffled, a part at a time. A [`Judge`] says what a net thinks of their positions,
//! which can be [marked](Marks) or [taught](Teacher).
//!
//! ```
//! use kosumi_data::{Collection, Filter, Observer};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("twice.sgf"), "(;SZ[9]RE[B+R];B[ee];W[cc])".repeat(2))?;
//! let places = [folder.path().to_owned()];
//! let mut collection = Collection::read(&places, &Filter::default(), 1000, Observer::NOBODY)?;
//! let part = collection.part(0)?;
//! assert_eq!((part.counts.games, part.counts.rows, part.counts.copies), (1, 2, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod collection;
mod counts;
mod example;
mod files;
mod filter;
mod judge;
mod katago;
mod loader;
mod marks;
mod problems;
mod sources;
mod spool;
mod teacher;

pub use collection::{Collection, Entry, Part};
pub use counts::DataCounts;
pub use files::Observer;
pub use filter::{Date, Ending, Filter, FilterError, Rank};
pub use judge::{Judge, Opinion};
pub use loader::{Loader, Pass, PassOptions, Split};
pub use marks::{Figures, Marks, Phase, SizeFigures, Summary};
pub use problems::{Attempt, Problem, load_problems};
pub use sources::{for_each_record, for_each_tree};
pub use teacher::Teacher;
