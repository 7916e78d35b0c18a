//! The files inside archives and compressed files, one at a time and never written to disk.
//!
//! It reads zip and tar, and whatever gzip, bzip2, xz or zstd has packed. Contents decide which it
//! is, so a file of any other kind comes back as it is.
//!
//! ```
//! use std::ops::ControlFlow;
//! use std::path::Path;
//!
//! use kosumi_archive::{Unpacker, has_suffix};
//!
//! let unpacker = Unpacker { largest: 1 << 20, is_wanted: &|name| has_suffix(name, &["sgf"]) };
//! let mut found = Vec::new();
//! unpacker.unpack_bytes(Path::new("game.sgf"), b"(;B[dd])", &mut |member| {
//!     found.push(member.contents);
//!     ControlFlow::Continue(())
//! });
//! assert_eq!(found, [Ok(b"(;B[dd])".to_vec())]);
//! ```

mod codec;
mod error;
mod names;
mod unpack;

pub use error::UnpackError;
pub use names::{has_suffix, is_archive};
pub use unpack::{Member, Unpacker};
