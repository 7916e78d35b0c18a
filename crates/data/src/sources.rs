//! The files that hold games, by what they hold.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use kosumi_archive::{Member, Unpacker, has_suffix, is_archive};
use kosumi_runs::FileError;
use kosumi_sgf::{MAX_FILE_BYTES, Record, SgfError, Tree, is_record};
use percent_encoding::percent_decode_str;

use crate::files::{Observer, files_in, unpack};

const PARQUET_SUFFIXES: [&str; 3] = ["parquet", "parq", "pq"];
const PARQUET_MARK: &[u8] = b"PAR1";
/// Kosumi names its own files of records by a number of this many digits.
const NUMBER_DIGITS: usize = 6;
/// The most bytes in a file of rows that is no member of an archive.
const MAX_PARQUET_BYTES: u64 = 4 << 30;

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Records,
    Rows,
    KataGoRows,
}

impl Kind {
    fn named(file: &Path) -> Option<Kind> {
        if is_record(file) {
            Some(Kind::Records)
        } else if has_suffix(file, &PARQUET_SUFFIXES) {
            Some(Kind::Rows)
        } else {
            has_suffix(file, &["npz"]).then_some(Kind::KataGoRows)
        }
    }

    /// The kind of a `member`. One that was asked for by an unusual name is known by its contents.
    pub fn of(member: &Member) -> Kind {
        let may_be_records = |bytes: &Vec<u8>| {
            let has_sgf = || bytes.windows(2).any(|two| two == b"(;");
            !bytes.starts_with(PARQUET_MARK) && (has_sgf() || kosumi_sgf::parse(bytes).is_ok())
        };
        Kind::named(&member.name).unwrap_or_else(|| match &member.contents {
            Ok(bytes) if !may_be_records(bytes) => Kind::Rows,
            _ => Kind::Records,
        })
    }
}

/// The files with games at a `place`, which may be a folder.
pub(crate) fn find(place: &Path, observer: Observer) -> Result<Vec<PathBuf>, FileError> {
    let mut files = files_in(place, observer)?;
    if files == [place] {
        return Ok(files);
    }
    files.retain(|file| is_archive(file) || Kind::named(file).is_some());
    let with_rows: HashSet<_> = files.iter().filter_map(|file| owner_of_rows(file)).collect();
    files.retain(|file| owner_of_records(file).is_none_or(|owner| !with_rows.contains(&owner)));
    if files.is_empty() {
        let cause = "the folder holds no .parquet files, no records, no .npz files and no archives";
        return Err(FileError::invalid(place, cause));
    }
    Ok(files)
}

/// The folder of a run or of self-play to which a `file` of rows belongs, if it looks like one.
fn owner_of_rows(file: &Path) -> Option<PathBuf> {
    owner(file, &["rows"]).filter(|_| Kind::named(file) == Some(Kind::Rows))
}

/// The same for a `file` of records. Such records repeat the games of that folder's rows.
fn owner_of_records(file: &Path) -> Option<PathBuf> {
    let name = file.file_name()?.to_str()?;
    let number = name.strip_suffix(".sgf")?;
    let is_numbered =
        number.len() == NUMBER_DIGITS && number.bytes().all(|byte| byte.is_ascii_digit());
    owner(file, &["games", "matches"]).filter(|_| is_numbered)
}

/// The folder above that of a `file`, if the file's own has one of these `names`.
fn owner(file: &Path, names: &[&str]) -> Option<PathBuf> {
    let folder = file.parent()?;
    names.iter().any(|name| folder.ends_with(name)).then(|| folder.with_file_name(""))
}

/// Has `visit` hear of each member of a `file` that holds games, as [`find`] would choose them.
pub(crate) fn for_each_member(
    file: &Path,
    visit: impl FnMut(Member) -> Result<ControlFlow<()>, FileError>,
) -> Result<ControlFlow<()>, FileError> {
    // Listing an archive takes a pass of its own, which only one that looks like a run needs.
    let with_rows = OnceCell::new();
    let has_rows = |owner| with_rows.get_or_init(|| owners_of_rows(file)).contains(&owner);
    let is_wanted =
        |name: &Path| Kind::named(name).is_some() && !owner_of_records(name).is_some_and(has_rows);
    let is_parquet = Kind::named(file) == Some(Kind::Rows);
    let largest = if is_parquet { MAX_PARQUET_BYTES } else { MAX_FILE_BYTES as u64 };
    unpack(file, Unpacker { largest, is_wanted: &is_wanted }, visit)
}

/// The folders in an `archive` that have rows.
fn owners_of_rows(archive: &Path) -> HashSet<PathBuf> {
    let mut owners = HashSet::new();
    // With room for no bytes, a member is named and not read. The other pass reports any damage.
    let unpacker = Unpacker { largest: 0, is_wanted: &|name| owner_of_rows(name).is_some() };
    _ = unpack(archive, unpacker, |member| {
        owners.extend(owner_of_rows(&member.name));
        Ok(ControlFlow::Continue(()))
    });
    owners
}

/// Has `visit` hear of the name and the contents of each member of some `files` that `is_wanted`.
pub(crate) fn for_each_file(
    files: &[PathBuf],
    is_wanted: fn(&Path) -> bool,
    observer: Observer,
    mut visit: impl FnMut(&Path, &[u8]) -> Result<ControlFlow<()>, FileError>,
) -> Result<(), FileError> {
    let unpacker = Unpacker { largest: MAX_FILE_BYTES as u64, is_wanted: &is_wanted };
    for file in files.iter().take_while(|_| !(observer.is_cancelled)()) {
        let flow = unpack(file, unpacker, |Member { name, contents }| match contents {
            Ok(bytes) => visit(&name, &bytes),
            Err(cause) => {
                observer.left_out(FileError::invalid(name, cause));
                Ok(ControlFlow::Continue(()))
            }
        })?;
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

/// Whether a `file` that was found at a `place` may hold records.
pub(crate) fn may_hold_records(file: &Path, place: &Path) -> bool {
    file == place || is_record(file) || is_archive(file)
}

/// Has `visit` hear of each record in the file, archive or folder at a `place`, in order and with
/// words that say where it is.
pub fn for_each_record(
    place: &Path,
    observer: Observer,
    visit: impl FnMut(&str, Record) -> Result<(), FileError>,
) -> Result<(), FileError> {
    for_each_game(place, observer, kosumi_sgf::read_each, visit)
}

/// As [`for_each_record`], with each record's variations and comments.
pub fn for_each_tree(
    place: &Path,
    observer: Observer,
    mut visit: impl FnMut(&str, Tree, Record) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let visit = |place: &str, (tree, record)| visit(place, tree, record);
    for_each_game(place, observer, kosumi_sgf::read_each_tree, visit)
}

/// Has `visit` hear of each game that `read` finds in the files of records at a `place`.
fn for_each_game<T>(
    place: &Path,
    observer: Observer,
    read: impl Fn(&Path, &[u8]) -> Vec<Result<T, SgfError>>,
    mut visit: impl FnMut(&str, T) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let mut files = files_in(place, observer)?;
    files.retain(|file| may_hold_records(file, place));
    for_each_file(&files, is_record, observer, |name, bytes| {
        for (record, number) in read(name, bytes).into_iter().zip(1..) {
            match record {
                Ok(record) => visit(&format!("{}: game {number}", name.display()), record)?,
                Err(unreadable) => observer.left_out(unreadable),
            }
        }
        Ok(ControlFlow::Continue(()))
    })
}

/// The columns that a partitioned data set keeps in its folders' names, as in `generation=12/`.
pub(crate) fn partition(file: &Path) -> Vec<(String, String)> {
    let folders = file.parent().into_iter().flatten().filter_map(|folder| folder.to_str());
    let decoded = |(name, value): (&str, &str)| {
        (name.to_owned(), percent_decode_str(value).decode_utf8_lossy().into_owned())
    };
    folders.filter_map(|folder| folder.split_once('=')).map(decoded).collect()
}
