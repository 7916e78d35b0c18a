//! What the names of files and members say about them.

use std::path::{Component, Path, PathBuf};

/// These follow the suffix of a file that is compressed, as in `game.sgf.gz` or `a.parquet.snappy`.
const CODEC_SUFFIXES: [&str; 10] =
    ["br", "brotli", "bz2", "gz", "gzip", "lz4", "snappy", "xz", "zst", "zstd"];
const ARCHIVE_SUFFIXES: [&str; 9] =
    ["7z", "rar", "zip", "tar", "tgz", "tbz", "tbz2", "txz", "tzst"];

/// Whether a file's `name` ends in one of the `suffixes`, in capitals or not, and perhaps then in
/// that of a compression.
pub fn has_suffix(name: &Path, suffixes: &[&str]) -> bool {
    let ends_in = |name: &Path, suffixes: &[&str]| {
        name.extension().is_some_and(|own| suffixes.iter().any(|one| own.eq_ignore_ascii_case(one)))
    };
    ends_in(name, suffixes)
        || (ends_in(name, &CODEC_SUFFIXES) && ends_in(&name.with_extension(""), suffixes))
}

/// Whether a file has the `name` of an archive.
pub fn is_archive(name: &Path) -> bool {
    has_suffix(name, &ARCHIVE_SUFFIXES)
}

/// The name of a member that an `archive` stores under these `bytes`, unless it is hidden, as the
/// files are that macOS adds. The name is safe to show in a terminal.
pub(crate) fn member_name(archive: &Path, bytes: &[u8]) -> Option<PathBuf> {
    let text = String::from_utf8_lossy(bytes).replace('\\', "/").replace(char::is_control, " ");
    let parts = Path::new(&text).components().filter(|part| matches!(part, Component::Normal(_)));
    let inside: PathBuf = parts.collect();
    let is_hidden = inside.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
    (!is_hidden).then(|| archive.join(inside))
}
