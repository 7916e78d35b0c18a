//! The files that a user means by a path.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use kosumi_archive::{Member, Unpacker};
use kosumi_runs::FileError;
use kosumi_store::{Store, is_url};
use walkdir::{DirEntry, WalkDir};

/// Whoever waits while files are read.
#[derive(Clone, Copy)]
pub struct Observer<'a> {
    /// Hears of each file and game that is left out.
    pub notice: &'a dyn Fn(&str),
    /// Says whether to stop early.
    pub is_cancelled: &'a dyn Fn() -> bool,
}

impl Observer<'_> {
    /// Hears nothing, and never stops.
    pub const NOBODY: Observer<'static> = Observer { notice: &|_| {}, is_cancelled: &|| false };

    /// Tells that something is left out, for a `cause` that names it.
    pub(crate) fn left_out(&self, cause: impl Display) {
        (self.notice)(&format!("{cause}; it is left out"));
    }
}

/// `place` itself, or every file at any depth of that folder, in order and without the hidden ones.
/// Links are followed, and a file that several lead to is there once.
pub(crate) fn files_in(place: &Path, observer: Observer) -> Result<Vec<PathBuf>, FileError> {
    let store = Store::at(place);
    if !store.is_folder()? {
        if !store.contains("")? {
            place.metadata().map_err(|cause| FileError::invalid(place, cause))?;
        }
        return Ok(vec![place.to_owned()]);
    }
    if is_url(place) {
        return Ok(store.list("")?.iter().map(|name| store.path(name)).collect());
    }
    let mut seen = HashSet::new();
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        !is_hidden && entry.path().canonicalize().map_or(true, |real| seen.insert(real))
    };
    let entries = WalkDir::new(place).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in entries.into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) if error.loop_ancestor().is_some() => {}
            Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                Some(link) => {
                    observer.left_out(format_args!("{}: the link is broken", link.display()))
                }
                None => return Err(FileError::invalid(place, error)),
            },
        }
    }
    Ok(files)
}

/// Has `visit` hear of each member of a `file`, which may be at a URL, until it fails or breaks off.
pub(crate) fn unpack(
    file: &Path,
    unpacker: Unpacker,
    mut visit: impl FnMut(Member) -> Result<ControlFlow<()>, FileError>,
) -> Result<ControlFlow<()>, FileError> {
    let mut result = Ok(ControlFlow::Continue(()));
    let mut visit = |member| {
        result = visit(member);
        *result.as_ref().unwrap_or(&ControlFlow::Break(()))
    };
    if is_url(file) {
        unpacker.unpack_bytes(file, &Store::at(file).get("")?, &mut visit);
    } else {
        unpacker.unpack(file, &mut visit);
    }
    result
}
