//! Named blobs in a folder. A blob appears whole or not at all, and is on disk once it is put.
//!
//! ```
//! use kosumi_store::Store;
//!
//! let folder = tempfile::tempdir()?;
//! let store = Store::at(folder.path());
//! store.put("nets/first", b"weights")?;
//! assert_eq!(store.list("nets")?, ["nets/first"]);
//! assert_eq!(store.get("nets/first")?, b"weights");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Files on their way in are hidden under this prefix.
const TEMPORARY: &str = ".partial-";
const LOCK: &str = ".lock";

/// A folder of blobs, whose names use `/` between their parts.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// The right to be in charge of a store. It ends when dropped, or when the process does.
#[derive(Debug)]
pub struct Lease {
    locked: File,
}

impl Drop for Lease {
    /// A child process that is just being started shares the file, so closing it is not enough.
    fn drop(&mut self) {
        _ = self.locked.unlock();
    }
}

/// A failure, with the file that it concerns.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The system refused.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// On what.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
    /// Another process holds the lease.
    #[error("{} is in use by another process", .0.display())]
    Leased(PathBuf),
}

fn failed(action: &'static str, path: &Path) -> impl Fn(io::Error) -> StoreError + use<> {
    let path = path.to_owned();
    move |cause| StoreError::Io { action, path: path.clone(), cause }
}

impl Store {
    /// The store in this folder, which is made when the first blob is put.
    pub fn at(root: impl Into<PathBuf>) -> Store {
        Store { root: root.into() }
    }

    /// Where a blob is, for messages. The empty name is the store itself.
    pub fn path(&self, name: &str) -> PathBuf {
        name.split('/')
            .filter(|part| !part.is_empty())
            .fold(self.root.clone(), |path, part| path.join(part))
    }

    /// Whether there is a blob of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.path(name).is_file()
    }

    /// A blob's length in bytes.
    pub fn size(&self, name: &str) -> Result<u64, StoreError> {
        Ok(fs::metadata(self.path(name)).map_err(failed("read", &self.path(name)))?.len())
    }

    /// A blob's contents.
    pub fn get(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        fs::read(self.path(name)).map_err(failed("read", &self.path(name)))
    }

    /// Writes a blob, in place of any of that name.
    pub fn put(&self, name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        write_file(&self.path(name), bytes)
    }

    /// Writes a blob unless there is one of that name, and says whether it did.
    pub fn create(&self, name: &str, bytes: &[u8]) -> Result<bool, StoreError> {
        let path = self.path(name);
        match stage(&path, bytes).and_then(|file| Ok(file.persist_noclobber(&path)?)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_file() => Ok(false),
            written => written
                .and_then(|_| sync_folder_of(&path))
                .map(|()| true)
                .map_err(failed("write", &path)),
        }
    }

    /// Removes a blob, if it is there.
    pub fn delete(&self, name: &str) -> Result<(), StoreError> {
        match fs::remove_file(self.path(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                Err(failed("remove", &self.path(name))(error))
            }
            _ => Ok(()),
        }
    }

    /// The names of all blobs under `folder`, at any depth and in order. Hidden ones are left out.
    pub fn list(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let mut names = self.walk(folder)?;
        names.retain(|name| !file_of(name).starts_with('.'));
        names.sort();
        Ok(names)
    }

    fn walk(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let (mut names, mut folders) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = folders.pop() {
            let fail = failed("list", &self.path(&folder));
            let entries = match fs::read_dir(self.path(&folder)) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                entries => entries.map_err(&fail)?,
            };
            for entry in entries {
                let entry = entry.map_err(&fail)?;
                let file = entry.file_name().to_string_lossy().into_owned();
                let name =
                    if folder.is_empty() { file.clone() } else { format!("{folder}/{file}") };
                let kind = match entry.file_type() {
                    // Another process has just renamed it.
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    kind => kind.map_err(&fail)?,
                };
                if !kind.is_dir() {
                    names.push(name);
                } else if !file.starts_with('.') {
                    folders.push(name);
                }
            }
        }
        Ok(names)
    }

    /// Whether any process has ever held the lease.
    pub fn was_leased(&self) -> bool {
        self.contains(LOCK)
    }

    /// Takes the lease, and clears away what an earlier holder left half written.
    pub fn lease(&self) -> Result<Lease, StoreError> {
        fs::create_dir_all(&self.root).map_err(failed("create", &self.root))?;
        let fail = failed("lock", &self.path(LOCK));
        let file =
            File::options().create(true).append(true).open(self.path(LOCK)).map_err(&fail)?;
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => StoreError::Leased(self.root.clone()),
            TryLockError::Error(error) => fail(error),
        })?;
        let is_partial = |name: &&String| file_of(name).starts_with(TEMPORARY);
        for name in self.walk("")?.iter().filter(is_partial) {
            self.delete(name)?;
        }
        Ok(Lease { locked: file })
    }
}

/// Writes a single file as a store writes a blob.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let written = stage(path, bytes).and_then(|file| Ok(file.persist(path)?));
    written.and_then(|_| sync_folder_of(path)).map_err(failed("write", path))
}

fn file_of(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    if !folder_of(path).is_dir() {
        fs::create_dir_all(folder_of(path))?;
        sync_folder_of(folder_of(path))?;
    }
    // Made by `File` and not by `tempfile`, whose files only their owner can read.
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY)
        .make_in(folder_of(path), |path| File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// A new name survives a power cut only once its folder is synced, which Windows does by itself.
fn sync_folder_of(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn put_replaces_and_create_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path().join("new"));
        assert!(store.create("a/b", b"1").unwrap());
        assert!(!store.create("a/b", b"2").unwrap());
        assert_eq!(store.get("a/b").unwrap(), b"1");
        store.put("a/b", b"3").unwrap();
        assert_eq!(store.get("a/b").unwrap(), b"3");
        assert_eq!(store.walk("").unwrap(), ["a/b"]);
    }

    #[test]
    fn one_lease_at_a_time_and_it_sweeps() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(folder.path());
        store.put("rows/.partial-x", b"").unwrap();
        assert!(store.list("").unwrap().is_empty());
        store.put("mine.partial-1", b"").unwrap();
        let lease = store.lease().unwrap();
        assert!(!store.contains("rows/.partial-x") && store.contains("mine.partial-1"));
        assert!(matches!(store.lease(), Err(StoreError::Leased(_))));
        drop(lease);
        store.lease().unwrap();
    }

    #[test]
    fn errors_name_the_file() {
        let message = Store::at("nowhere").get("state.json").unwrap_err().to_string();
        assert!(
            message.starts_with("cannot read nowhere") && message.contains("state.json"),
            "{message}"
        );
    }
}
