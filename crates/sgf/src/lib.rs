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

use crate::error::{Cursor, Fault};
use crate::parse::Parser;

/// The largest file that is read: some hundred thousand games.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The most nodes in one game, with all its variations, and so the deepest nesting too.
pub const MAX_NODES: usize = 1_000_000;
/// The most games in one file.
pub const MAX_GAMES: usize = 500_000;
/// Games with broken syntax after which [`load_each`] gives up on a file.
const MAX_BROKEN: usize = 100;
const NO_GAME: &str = "no game found: an SGF record begins with `(;`";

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
    contents(path).and_then(|bytes| read(&bytes)).map_err(|error| error.in_file(path))
}

/// As [`load`], but goes on past a damaged game, whose error takes its place.
pub fn load_each(path: &Path) -> Vec<Result<Record, SgfError>> {
    let games = contents(path).map_or_else(|error| vec![Err(error)], |bytes| salvage(&bytes));
    games.into_iter().map(|game| game.map_err(|error| error.in_file(path))).collect()
}

fn contents(path: &Path) -> Result<Vec<u8>, SgfError> {
    if path.is_dir() {
        return Err(SgfError::of_file("it is a folder; name one of the SGF files in it"));
    }
    let (file, mut bytes) = (std::fs::File::open(path).map_err(SgfError::of_file)?, Vec::new());
    let limit = MAX_FILE_BYTES as u64;
    if file.metadata().map_err(SgfError::of_file)?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes).map_err(SgfError::of_file)? as u64 > limit
    {
        return Err(SgfError::of_file(too_large()));
    }
    Ok(bytes)
}

fn salvage(bytes: &[u8]) -> Vec<Result<Record, SgfError>> {
    let bytes = encoding::without_utf16(bytes);
    let (mut parser, mut games) = (Parser::new(&bytes), Vec::new());
    let (mut cursor, mut broken) = (Cursor::default(), 0);
    while let Some(tree) = parser.next_game().transpose() {
        if games.len() == MAX_GAMES || broken == MAX_BROKEN {
            let limits = format!("{MAX_GAMES} games, or {MAX_BROKEN} with broken syntax");
            games.push(Err(SgfError::of_file(format!("the rest is past the limit of {limits}"))));
            break;
        }
        if tree.is_err() {
            broken += 1;
            parser.recover();
        }
        let (game, number) = (tree.and_then(|tree| Record::replay(&tree)), games.len() + 1);
        games.push(game.map_err(|fault| fault.locate(&bytes, number, &mut cursor)));
    }
    if games.is_empty() { vec![Err(SgfError::of_file(NO_GAME))] } else { games }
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
        match game.map_err(|fault| fault.locate(&bytes, games.len() + 1, &mut Cursor::default()))? {
            Some(_) if games.len() == MAX_GAMES => {
                return Err(SgfError::of_file(format!(
                    "the file is past the limit of {MAX_GAMES} games"
                )));
            }
            Some(game) => games.push(game),
            None if games.is_empty() => return Err(SgfError::of_file(NO_GAME)),
            None => return Ok(games),
        }
    }
}
