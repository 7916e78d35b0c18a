//! What a command may write over, when its user names the file.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use flate2::read::GzDecoder;
use kosumi_store::{Store, is_url};

use crate::error::FileError;
use crate::layout::{
    CONFIG, KINDS, REPORT, RESULTS_CSV, RESULTS_TABLE, SELFPLAY, STATE, SWEEP, TOURNAMENT, TRAINING,
};
use crate::state::State;

/// So many of a file's first bytes are enough to tell what wrote it.
const HEAD_BYTES: u64 = 1 << 20;
/// A safetensors file begins with the length of its JSON header, in so many bytes.
const SAFETENSORS_HEADER_OFFSET: usize = 8;
/// The producer's name is the second field of an ONNX file, and begins at this byte.
const ONNX_PRODUCER_OFFSET: usize = 4;
/// A ZIP file has the name of its first member at this byte.
const ZIP_NAME_OFFSET: usize = 30;
/// The files that mark a folder as one that a command keeps.
const MANIFESTS: [&str; 5] = [STATE, TOURNAMENT, SWEEP, SELFPLAY, TRAINING];

/// A kind of file that a user can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// Kosumi's weights.
    Weights,
    /// A net in KataGo's format.
    KataGoNet,
    /// An ONNX graph.
    Onnx,
    /// A game's features, as NumPy arrays.
    Features,
    /// SGF records, which are added to those that the file holds.
    Records,
    /// SGF records with a review. Since people add their own notes to those, none is replaced.
    ReviewedRecords,
    /// A review as a page.
    ReviewPage,
    /// An engine's log, which is added to.
    Log,
}

impl Output {
    /// Fails unless `file` is free for this kind of output: new, empty, or an earlier output of the
    /// same kind, and neither one of the command's `inputs` nor a file of a run.
    pub fn check(self, file: &Path, inputs: &[&Path]) -> Result<(), FileError> {
        let refuse =
            |cause: &str| Err(FileError::invalid(file, format!("{cause}; name another file")));
        let resolved = resolve(file);
        if inputs.iter().any(|input| resolve(input) == resolved) {
            return refuse("it is an input of this command");
        }
        // A link may lead into a run, or a run's own folder or file may be a link out of it.
        for spelling in [&resolved, file] {
            if let Some(folder) = owner(spelling)? {
                return refuse(&format!("it belongs to {}", folder.display()));
            }
        }
        match Store::at(&resolved).size("")? {
            // A log may go to a terminal or a pipe.
            None if resolved.exists() && self != Output::Log => {
                refuse("it is not an ordinary file")
            }
            None | Some(0) => Ok(()),
            Some(_) if self.wrote(&resolved)? => Ok(()),
            Some(_) => refuse(&format!("it exists, and is not {}", self.description())),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Output::Weights => "an export of Kosumi's weights",
            Output::KataGoNet => "a net that Kosumi exported for KataGo",
            Output::Onnx => "a net that Kosumi exported as ONNX",
            Output::Features => "a file of Kosumi's features",
            Output::Records => "a collection of SGF records that can be added to",
            Output::ReviewedRecords => "empty",
            Output::ReviewPage => "a page of Kosumi's reviews",
            Output::Log => "a file of text",
        }
    }

    /// Whether the `file` is of this kind.
    fn wrote(self, file: &Path) -> Result<bool, FileError> {
        let most =
            if self == Output::Records { kosumi_sgf::MAX_FILE_BYTES as u64 } else { HEAD_BYTES };
        let head = head(file, most)?;
        let has_at = |offset: usize, text: &[u8]| {
            head.get(offset..).is_some_and(|rest| rest.starts_with(text))
        };
        let holds = |text: &[u8]| head.windows(text.len()).any(|bytes| bytes == text);
        Ok(match self {
            // A checkpoint is not replaced, since its optimiser would be lost.
            Output::Weights => {
                has_at(SAFETENSORS_HEADER_OFFSET, b"{")
                    && holds(b"\"kosumi\"")
                    && !holds(b"\"attached.")
            }
            Output::KataGoNet => {
                let mut name = [0; 7];
                GzDecoder::new(&head[..]).read_exact(&mut name).is_ok() && name == *b"kosumi-"
            }
            Output::Onnx => has_at(ONNX_PRODUCER_OFFSET, b"Kosumi"),
            Output::Features => has_at(ZIP_NAME_OFFSET, b"format_version.npy"),
            Output::Records => {
                let games = |bytes: &[u8]| kosumi_sgf::parse(bytes).ok().map(|games| games.len());
                let before = if head.trim_ascii().is_empty() { Some(0) } else { games(&head) };
                let after = games(&[&head, &b"\n(;GM[1])\n"[..]].concat());
                before.is_some_and(|before| after == Some(before + 1))
            }
            Output::ReviewedRecords => false,
            Output::ReviewPage => holds(b"<meta name=\"generator\" content=\"kosumi review\">"),
            Output::Log => !head.contains(&0),
        })
    }
}

/// The first bytes of a `file`, up to the `most`.
fn head(file: &Path, most: u64) -> Result<Vec<u8>, FileError> {
    if is_url(file) {
        return Ok(Store::at(file).get("")?);
    }
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|opened| opened.take(most).read_to_end(&mut bytes));
    read.map_err(|cause| FileError::invalid(file, cause))?;
    Ok(bytes)
}

/// One spelling for all the paths of a `file`, which need not exist yet.
fn resolve(file: &Path) -> PathBuf {
    let Some(whole) = std::path::absolute(file).ok().filter(|_| !is_url(file)) else {
        return file.to_owned();
    };
    let mut resolved = PathBuf::new();
    for part in whole.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}

/// The run, or the folder of another command, that has a `file` of this name for itself.
fn owner(file: &Path) -> Result<Option<PathBuf>, FileError> {
    // A relative path would lack the folders that are looked for.
    let file = &if is_url(file) { file.to_owned() } else { Path::new(".").join(file) };
    let last_part = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
    let Some((folder, name)) = file.parent().zip(last_part(file)) else { return Ok(None) };
    let mut own_names = MANIFESTS.iter().chain(&[CONFIG, REPORT, RESULTS_TABLE, RESULTS_CSV]);
    if own_names.any(|own| *own == name) && is_kept(&Store::at(folder))? {
        return Ok(Some(folder.to_owned()));
    }

    let Some((root, subfolder)) = folder.parent().zip(last_part(folder)) else { return Ok(None) };
    let name = format!("{subfolder}/{name}");
    let Some(generation) = KINDS.iter().find_map(|kind| kind.generation_of(&name)) else {
        return Ok(None);
    };
    let store = Store::at(root);
    let is_owned = match store.contains(STATE)? {
        true => generation <= State::read(&store)?.generation + 1,
        false => is_kept(&store)? && store.contains(&name)?,
    };
    Ok(is_owned.then(|| root.to_owned()))
}

/// Whether the `store` is the folder of a run or of another command.
fn is_kept(store: &Store) -> Result<bool, FileError> {
    for manifest in MANIFESTS {
        if store.contains(manifest)? {
            return Ok(true);
        }
    }
    Ok(store.was_leased()?)
}
