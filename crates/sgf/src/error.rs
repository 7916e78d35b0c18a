//! What is wrong with a record, and where.

use std::fmt;
use std::path::{Path, PathBuf};

use kosumi_archive::UnpackError;
use kosumi_rules::{Color, Size};

use crate::limits::{MAX_BROKEN_GAMES, MAX_GAMES, MAX_NODES, MAX_VALUES};

/// A message quotes no more than this many characters of a file.
const EXCERPT_CHARS: usize = 30;

/// A record that cannot be read. It prints as the file, the game, the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SgfError {
    file: Option<PathBuf>,
    place: Option<Place>,
    cause: Cause,
}

/// A place in a file. Each number is counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    game: usize,
    line: usize,
    column: usize,
}

/// What is wrong. Text from the file is held as an [`excerpt`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Cause {
    #[error(transparent)]
    Unpack(UnpackError),
    #[error("it is a folder; name one of the SGF files in it")]
    Folder,
    #[error("the file is past the limit of {MAX_GAMES} games")]
    TooManyGames,
    #[error(
        "the rest is past the limit of {MAX_GAMES} games, or {MAX_BROKEN_GAMES} with broken syntax"
    )]
    RestUnread,
    #[error("no game found: an SGF record begins with `(;`")]
    NoGame,
    #[error("no game found: the archive has no record that can be read")]
    NoRecords,

    #[error("the game is past the limit of {MAX_NODES} nodes or levels of nesting")]
    TooManyNodes,
    #[error("the game is past the limit of {MAX_VALUES} values")]
    TooManyValues,
    #[error("a move stands outside any game; the one before has a `)` too many")]
    MoveOutsideGame,
    #[error("unexpected end of file: the game lacks its closing `)`")]
    UnclosedGame,
    #[error("unexpected end of file: the value that opens here lacks its `]`")]
    UnclosedValue,
    #[error("unexpected `{}`; a `]` inside text must be written `\\]`", .0.escape_ascii())]
    UnexpectedByte(u8),
    #[error("expected `[` after a property's name; a `]` inside text must be written `\\]`")]
    NameWithoutValue,
    #[error("`{line}` is not {expected}")]
    BadLine { line: String, expected: &'static str },
    #[error("unexpected end of file: the game lacks {0}")]
    Unended(&'static str),

    #[error("the game is not Go: its GM is {0}, and Go's is 1")]
    NotGo(String),
    #[error("board size `{0}` is not supported: each side must be a whole number from 2 to 19")]
    BadSize(String),
    #[error("komi `{0}` is not a number")]
    BadKomi(String),
    #[error("handicap `{0}` is not a number of stones")]
    BadHandicap(String),
    #[error("`{0}` is not a point, which is two letters")]
    BadPoint(String),
    #[error("`{letters}` is off the board, which is {size}")]
    OffBoard { letters: String, size: Size },
    #[error("{color} plays {point} (`{letters}`), which is occupied")]
    Occupied { color: Color, point: String, letters: String },
    #[error("{property}: {cause}")]
    InSetup { property: &'static str, cause: Box<Cause> },
    #[error("move {number}: {cause}")]
    InMove { number: usize, cause: Box<Cause> },
}

impl SgfError {
    /// What is wrong, without where.
    pub fn cause(&self) -> impl std::fmt::Display {
        &self.cause
    }

    /// An error that concerns a whole file, and no place in it.
    pub(crate) fn of_file(cause: Cause) -> SgfError {
        SgfError { file: None, place: None, cause }
    }

    pub(crate) fn in_file(self, path: &Path) -> SgfError {
        SgfError { file: Some(path.to_owned()), ..self }
    }
}

impl fmt::Display for SgfError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{}: ", file.display())?;
        }
        if let Some(Place { game, line, column }) = self.place {
            write!(f, "game {game}, line {line}, column {column}: ")?;
        }
        write!(f, "{}", self.cause)
    }
}

/// A cause at a byte offset, whose line and column have not been counted yet.
#[derive(Debug)]
pub(crate) struct Fault {
    offset: usize,
    cause: Cause,
}

impl Fault {
    pub fn new(offset: usize, cause: Cause) -> Fault {
        Fault { offset, cause }
    }

    /// The error, for a fault in the `game` with this number among the file's `bytes`. The `cursor`
    /// stands at the last fault in them, so that many faults cost no more than one.
    pub fn locate(self, bytes: &[u8], game: usize, cursor: &mut Cursor) -> SgfError {
        cursor.move_to(self.offset, bytes);
        let place = Place { game, line: cursor.line + 1, column: cursor.column + 1 };
        SgfError { file: None, place: Some(place), cause: self.cause }
    }
}

/// A byte offset in a file, with its line and column. Each number is counted from 0.
#[derive(Default)]
pub(crate) struct Cursor {
    offset: usize,
    line: usize,
    column: usize,
}

impl Cursor {
    fn move_to(&mut self, offset: usize, bytes: &[u8]) {
        if offset < self.offset {
            *self = Cursor::default();
        }
        for at in self.offset..offset {
            if bytes[at] == b'\n' || (bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')) {
                *self = Cursor { offset: at + 1, line: self.line + 1, column: 0 };
            }
        }
        self.column += String::from_utf8_lossy(&bytes[self.offset..offset]).chars().count();
        self.offset = offset;
    }
}

/// The start of some text from a file, safe to show in a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    let shown = text.chars().take(EXCERPT_CHARS).map(|c| if c.is_control() { ' ' } else { c });
    let ellipsis = text.chars().nth(EXCERPT_CHARS).map(|_| '…');
    shown.chain(ellipsis).collect()
}
