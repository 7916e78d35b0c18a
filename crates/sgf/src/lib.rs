//! Game records in SGF and in three servers' own formats, as programs really write them.
//!
//! A [`Tree`] is one game's syntax, with every variation and comment. A [`Record`] is its main line,
//! replayed. Nothing recurses, so no file can overflow the stack. `docs/sgf.md` has the details.
//!
//! ```
//! let records = kosumi_sgf::read(b"(;SZ[9]PB[Ann];B[ab];W[aa];B[ba](;W[])(;W[ee]))")?;
//! assert_eq!(records[0].black_name.as_deref(), Some("Ann"));
//! assert_eq!((records[0].moves(), records[0].captures.black), (4, 1));
//! # Ok::<(), kosumi_sgf::SgfError>(())
//! ```

mod encoding;
mod error;
mod info;
mod limits;
mod parse;
mod read;
mod record;
mod servers;
mod tree;
mod write;

pub use error::SgfError;
pub use limits::{MAX_FILE_BYTES, MAX_NODES};
pub use read::{is_record, load, load_skipping, parse, read, read_each, read_each_tree};
pub use record::Record;
pub use tree::{Node, Tree};
