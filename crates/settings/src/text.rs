//! From a file of settings to its text, and from that text to keys and values.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::error::Error;
use crate::schema::Schema;
use crate::values;

const MAX_FILE_MEBIBYTES: u64 = 1;
const MAX_FILE_BYTES: u64 = MAX_FILE_MEBIBYTES << 20;
/// A TOML file with more keys than this is taken to be some other kind of document.
const MAX_KEYS: usize = 1000;

/// The text of a file of settings.
pub fn read_text(path: &Path) -> Result<String, Error> {
    match read_bounded(path) {
        Ok(bytes) => Ok(decode(&bytes)),
        Err(cause) => Err(Error::File { path: path.to_owned(), cause }),
    }
}

/// Reads `bytes` as UTF-8, or as UTF-16 if they begin with its byte-order mark. Bytes that are
/// neither become U+FFFD, which does no harm in a comment.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let cause = format!("a config file may be at most {MAX_FILE_MEBIBYTES} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}

/// One value that the user gave for one key.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    /// A file with its line, or a flag.
    pub place: String,
    pub key: String,
    pub value: Value,
}

/// The changes in a TOML `text`, which errors call `name`.
pub(crate) fn parse_toml(name: &str, text: &str, schema: &Schema) -> Result<Vec<Change>, Error> {
    let place = |offset| format!("{name}, line {}", line_index(text, offset) + 1);
    let syntax_error = |error: toml::de::Error| {
        let offset = error.span().map_or(0, |span| span.start);
        let line = text.lines().nth(line_index(text, offset)).unwrap_or_default();
        Error::Syntax { place: place(offset), cause: explain(error.message(), line) }
    };
    let table: Table = text.parse().map_err(syntax_error)?;
    let spans = DeTable::parse(text).map_err(syntax_error)?;

    let leaves = values::flatten(&table, &|key, inner| schema.is_one_value(key, inner));
    if leaves.len() > MAX_KEYS {
        let cause = format!("not a config file: it has {} keys", leaves.len());
        return Err(Error::Syntax { place: name.to_owned(), cause });
    }
    let mut changes = Vec::new();
    for (key, value) in leaves {
        let place = place(offset_of(spans.get_ref(), &key).unwrap_or(0));
        if value.to_string().contains(char::REPLACEMENT_CHARACTER) {
            let cause = format!("the value of `{key}` is not UTF-8; save the file as UTF-8");
            return Err(Error::Syntax { place, cause });
        }
        changes.push(Change { place, key, value });
    }
    Ok(changes)
}

/// The line, counted from 0, that holds the byte at `offset`.
fn line_index(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The parser's `message` about a `line`. If the line looks right in an editor, the user also needs
/// to hear of the character that does not show, such as a no-break space from a web page.
fn explain(message: &str, line: &str) -> String {
    let is_invisible = |c: &char| (c.is_whitespace() || c.is_control()) && !matches!(c, ' ' | '\t');
    match line.chars().find(is_invisible) {
        Some(invisible) => format!(
            "{message}; the line has the invisible character U+{:04X}, and the file should be \
             UTF-8 with ordinary spaces and line ends",
            u32::from(invisible)
        ),
        None => message.to_owned(),
    }
}

/// The byte at which the last part of a dotted `key` stands in the text.
fn offset_of(table: &DeTable, key: &str) -> Option<usize> {
    let (first, rest) = key.split_once('.').unwrap_or((key, ""));
    let (name, value) = table.iter().find(|(name, _)| name.get_ref() == first)?;
    match value.get_ref() {
        DeValue::Table(inner) if !rest.is_empty() => offset_of(inner, rest),
        _ => Some(name.span().start),
    }
}
