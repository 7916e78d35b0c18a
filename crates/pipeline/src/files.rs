//! The files that a user means by a path.

use std::path::{Path, PathBuf};

use kosumi_store::{Store, is_url};

use crate::Error;

/// `place` itself, or every file at any depth of that folder, in order and without the hidden ones.
pub(crate) fn files_in(place: &Path) -> Result<Vec<PathBuf>, Error> {
    let store = Store::at(place);
    if !store.is_folder()? {
        if !store.contains("")? {
            place.metadata().map_err(|cause| Error::file(place, cause))?;
        }
        return Ok(vec![place.to_owned()]);
    }
    Ok(store.list("")?.iter().map(|name| store.path(name)).collect())
}

/// In any case.
pub(crate) fn has_suffix(file: &Path, suffix: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(suffix))
}

/// Records are read from the file system alone.
pub(crate) fn check_local(records: &Path) -> Result<(), Error> {
    match is_url(records) {
        true => {
            Err(Error::file(records, "records cannot be read from a URL; copy them to a folder"))
        }
        false => Ok(()),
    }
}
