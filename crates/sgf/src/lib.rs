//! Game records in SGF, as servers and editors really write them.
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
mod parse;
mod record;
mod tree;
mod write;

use std::io::Read;
use std::path::Path;

pub use error::SgfError;
pub use record::Record;
pub use tree::{Node, Tree};

use crate::error::Fault;
use crate::parse::Parser;

/// The largest file that is read: some hundred thousand games.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The most nodes in one game, with all its variations, and so the deepest nesting too.
pub const MAX_NODES: usize = 1_000_000;
/// The most games in one file.
pub const MAX_GAMES: usize = 500_000;

/// The syntax of each game in the contents of a file.
pub fn parse(bytes: &[u8]) -> Result<Vec<Tree>, SgfError> {
    each_game(bytes, Ok)
}

/// The main line of each game in the contents of a file.
pub fn read(bytes: &[u8]) -> Result<Vec<Record>, SgfError> {
    each_game(bytes, |tree| Record::replay(&tree))
}

/// As [`read`], from a file, which an error then names.
pub fn load(path: &Path) -> Result<Vec<Record>, SgfError> {
    let contents = || {
        let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        if file.metadata()?.len() > MAX_FILE_BYTES as u64 {
            return Err(std::io::Error::other(too_large()));
        }
        file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    contents()
        .map_err(SgfError::of_file)
        .and_then(|bytes| read(&bytes))
        .map_err(|error| error.in_file(path))
}

fn too_large() -> String {
    format!("the file is past the limit of {} MiB", MAX_FILE_BYTES >> 20)
}

fn each_game<T>(
    bytes: &[u8],
    convert: impl Fn(Tree) -> Result<T, Fault>,
) -> Result<Vec<T>, SgfError> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(SgfError::of_file(too_large()));
    }
    let bytes = encoding::without_utf16(bytes);
    let (mut parser, mut games) = (Parser::new(&bytes), Vec::new());
    loop {
        let game = parser.next_game().and_then(|tree| tree.map(&convert).transpose());
        match game.map_err(|fault| fault.locate(&bytes, games.len() + 1))? {
            Some(_) if games.len() == MAX_GAMES => {
                return Err(SgfError::of_file(format!(
                    "the file is past the limit of {MAX_GAMES} games"
                )));
            }
            Some(game) => games.push(game),
            None if games.is_empty() => {
                return Err(SgfError::of_file("no game found: an SGF record begins with `(;`"));
            }
            None => return Ok(games),
        }
    }
}
