//! The files that a user means by a path.

use std::path::{Path, PathBuf};

use kosumi_store::Store;

use crate::Error;

/// `place` itself, or every file at any depth of that folder, in order and without the hidden ones.
pub(crate) fn files_in(place: &Path) -> Result<Vec<PathBuf>, Error> {
    if !place.metadata().map_err(|cause| Error::file(place, cause))?.is_dir() {
        return Ok(vec![place.to_owned()]);
    }
    let store = Store::at(place);
    Ok(store.list("")?.iter().map(|name| store.path(name)).collect())
}

/// In any case.
pub(crate) fn has_suffix(file: &Path, suffix: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(suffix))
}
