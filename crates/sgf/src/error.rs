//! What is wrong with a record, and where.

use std::fmt;
use std::path::{Path, PathBuf};

/// A record that cannot be read. It prints as the file, the game, the place and the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct SgfError {
    file: Option<PathBuf>,
    /// The game, line and column, each from 1.
    place: Option<[usize; 3]>,
    cause: String,
}

impl SgfError {
    pub(crate) fn of_file(cause: impl ToString) -> SgfError {
        SgfError { file: None, place: None, cause: cause.to_string() }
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
        if let Some([game, line, column]) = self.place {
            write!(f, "game {game}, line {line}, column {column}: ")?;
        }
        f.write_str(&self.cause)
    }
}

/// A cause at a byte offset.
#[derive(Debug)]
pub(crate) struct Fault {
    offset: usize,
    cause: String,
}

impl Fault {
    pub fn new(offset: usize, cause: impl ToString) -> Fault {
        Fault { offset, cause: cause.to_string() }
    }

    /// `cursor` is where the last fault in these `bytes` was, so that many cost no more than one.
    pub fn locate(self, bytes: &[u8], game: usize, cursor: &mut Cursor) -> SgfError {
        cursor.move_to(self.offset, bytes);
        let place = Some([game, cursor.line + 1, cursor.column + 1]);
        SgfError { file: None, place, cause: self.cause }
    }
}

/// A place in a file, counted from 0.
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
        let passed = String::from_utf8_lossy(&bytes[self.offset..offset]);
        self.column += passed.trim_start_matches('\u{feff}').chars().count();
        self.offset = offset;
    }
}

/// The start of some text from a file, safe to show in a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    let shown = text.chars().take(30).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(text.chars().nth(30).map(|_| '…')).collect()
}
