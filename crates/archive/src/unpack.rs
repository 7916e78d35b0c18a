//! The walk through a file, and through the archives inside it.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipArchive};

use crate::codec::Codec;
use crate::error::{ALWAYS_ALLOWED_BYTES, MAX_DEPTH, MAX_RATIO, UnpackError};
use crate::names::{has_suffix, is_archive, member_name};

/// So many first bytes tell what a stream is. They are a tar's first header.
const HEAD_BYTES: u64 = 512;
/// A tar's header has this mark at this offset.
const TAR_MARK: (usize, &[u8]) = (257, b"ustar");
/// How a zip begins, and how an empty one does.
const ZIP_MARKS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
/// Archives that are not read, and how each begins.
const FOREIGN_MARKS: [(&str, &[u8]); 2] = [("7-Zip", b"7z\xbc\xaf"), ("RAR", b"Rar!\x1a")];

/// A file that is no archive.
#[derive(Debug)]
pub struct Member {
    /// The path of the outermost file, followed by the member's path in each archive.
    pub name: PathBuf,
    /// What it holds, or why that cannot be read. A damaged archive is a member with an error too.
    pub contents: Result<Vec<u8>, UnpackError>,
}

/// Hears of each member, and may end the walk.
type Visit<'a> = dyn FnMut(Member) -> ControlFlow<()> + 'a;

/// Which members are read, and how large they may be.
#[derive(Clone, Copy)]
pub struct Unpacker<'a> {
    /// The most bytes in a member.
    pub largest: u64,
    /// Whether a member of this name is read. A file that is no archive always is.
    pub is_wanted: &'a dyn Fn(&Path) -> bool,
}

impl Unpacker<'_> {
    /// Has `visit` hear of each member of the file at `path`, in the order they are stored.
    pub fn unpack(self, path: &Path, visit: &mut Visit) {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
        let (metadata, mut file) = match opened {
            Ok(opened) => opened,
            Err(cause) => {
                let contents = Err(UnpackError::Unreadable(cause.to_string()));
                _ = visit(Member { name: path.to_owned(), contents });
                return;
            }
        };
        let budget = Budget::for_size(metadata.len());
        let mut walk = Walk { unpacker: self, budget: &budget, visit };
        // A zip keeps its directory at its end. In a pipe, that can only be reached in memory.
        _ = if metadata.is_file() && is_zip_file(path, &mut file) {
            let result = walk.zip(path, file, 0);
            walk.report(path, result)
        } else {
            walk.file(path, &mut file, 0)
        };
    }

    /// As [`Unpacker::unpack`], for a file of this `name` whose `bytes` are at hand.
    pub fn unpack_bytes(self, name: &Path, mut bytes: &[u8], visit: &mut Visit) {
        let budget = Budget::for_size(bytes.len() as u64);
        _ = Walk { unpacker: self, budget: &budget, visit }.file(name, &mut bytes, 0);
    }
}

fn is_zip_file(name: &Path, file: &mut File) -> bool {
    let head = head_of(file);
    file.rewind().is_ok() && head.is_ok_and(|head| is_zip(name, &head))
}

/// NumPy's `.npz` is a zip too, but its members mean nothing apart.
fn is_zip(name: &Path, head: &[u8]) -> bool {
    ZIP_MARKS.iter().any(|mark| head.starts_with(mark)) && !has_suffix(name, &["npz"])
}

fn is_tar(name: &Path, head: &[u8]) -> bool {
    let (offset, mark) = TAR_MARK;
    // The oldest tars have no mark.
    head.get(offset..).is_some_and(|rest| rest.starts_with(mark)) || has_suffix(name, &["tar"])
}

fn head_of(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    stream.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// The bytes that a file may still unpack to.
struct Budget(Cell<u64>);

impl Budget {
    fn for_size(packed_bytes: u64) -> Budget {
        Budget(Cell::new(packed_bytes.saturating_mul(MAX_RATIO).max(ALWAYS_ALLOWED_BYTES)))
    }

    fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}

/// A decoder whose output is paid for from a budget.
struct Metered<'a, R>(R, &'a Budget);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Metered(decoder, budget) = self;
        if budget.is_spent() {
            return Err(io::Error::other(UnpackError::TooMuch));
        }
        let count = decoder.read(buffer)?;
        budget.0.set(budget.0.get().saturating_sub(count as u64));
        Ok(count)
    }
}

/// What became of a file: whether the walk goes on, or why the file cannot be read any further.
type Walked = Result<ControlFlow<()>, UnpackError>;

/// Each method takes a file's name, and the number of layers around it as its `depth`.
struct Walk<'a, 'b> {
    unpacker: Unpacker<'a>,
    budget: &'a Budget,
    visit: &'a mut Visit<'b>,
}

impl Walk<'_, '_> {
    fn file(&mut self, name: &Path, stream: &mut dyn Read, depth: usize) -> ControlFlow<()> {
        let walked = self.by_kind(name, stream, depth);
        self.report(name, walked)
    }

    /// Hands over the error of a file that has one.
    fn report(&mut self, name: &Path, walked: Walked) -> ControlFlow<()> {
        walked.unwrap_or_else(|error| {
            let is_spent = self.budget.is_spent();
            let error = if is_spent { UnpackError::TooMuch } else { error };
            (self.visit)(Member { name: name.to_owned(), contents: Err(error) })?;
            if is_spent { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    fn by_kind(&mut self, name: &Path, stream: &mut dyn Read, depth: usize) -> Walked {
        if depth > MAX_DEPTH {
            return Err(UnpackError::TooDeep);
        }
        let head = head_of(stream).map_err(|cause| unreadable(cause, depth))?;
        if let Some((packer, _)) = FOREIGN_MARKS.iter().find(|(_, mark)| head.starts_with(mark)) {
            return Err(UnpackError::Method(packer.to_string()));
        }
        let mut whole = head.chain(stream);
        if let Some(codec) = Codec::of(&head) {
            let decoder = codec.decoder(whole).map_err(UnpackError::damaged)?;
            self.by_kind(name, &mut Metered(decoder, self.budget), depth + 1)
        } else if is_zip(name, &head) {
            let bytes = self.contents(&mut whole, depth)?;
            self.zip(name, Cursor::new(bytes), depth)
        } else if is_tar(name, &head) {
            self.tar(name, &mut whole, depth)
        } else {
            let contents = Ok(self.contents(&mut whole, depth)?);
            Ok((self.visit)(Member { name: name.to_owned(), contents }))
        }
    }

    fn contents(&self, stream: &mut dyn Read, depth: usize) -> Result<Vec<u8>, UnpackError> {
        let largest = self.unpacker.largest;
        let mut bytes = Vec::new();
        let read = stream.take(largest + 1).read_to_end(&mut bytes);
        let count = read.map_err(|cause| unreadable(cause, depth))?;
        if count as u64 > largest { Err(UnpackError::TooLarge(largest)) } else { Ok(bytes) }
    }

    /// The name of a member that an `archive` stores under these `bytes`, if it is to be read.
    fn wanted(&self, archive: &Path, bytes: &[u8]) -> Option<PathBuf> {
        member_name(archive, bytes)
            .filter(|name| is_archive(name) || (self.unpacker.is_wanted)(name))
    }

    fn tar(&mut self, name: &Path, stream: &mut dyn Read, depth: usize) -> Walked {
        let mut archive = tar::Archive::new(stream);
        for entry in archive.entries().map_err(UnpackError::damaged)? {
            let mut entry = entry.map_err(UnpackError::damaged)?;
            if entry.header().entry_type().is_file()
                && let Some(member) = self.wanted(name, &entry.path_bytes())
                && self.file(&member, &mut entry, depth + 1).is_break()
            {
                return Ok(ControlFlow::Break(()));
            }
        }
        // A compression's checksum comes after the last member, and only it shows some damage.
        io::copy(archive.into_inner(), &mut io::sink()).map_err(UnpackError::damaged)?;
        Ok(ControlFlow::Continue(()))
    }

    fn zip(&mut self, name: &Path, file: impl Read + Seek, depth: usize) -> Walked {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_seekable(file, &mut buffer).map_err(UnpackError::damaged)?;
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(UnpackError::damaged)? {
            let member = self.wanted(name, entry.file_path().as_bytes());
            let Some(member) = member.filter(|_| !entry.is_dir()) else { continue };
            let walked = self.zip_member(&member, &archive, &entry, depth + 1);
            if self.report(&member, walked).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn zip_member(
        &mut self,
        name: &Path,
        archive: &ZipArchive<impl ReaderAt>,
        entry: &rawzip::ZipFileHeaderRecord,
        depth: usize,
    ) -> Walked {
        if entry.flags().is_encrypted() {
            return Err(UnpackError::Encrypted);
        }
        let stored = archive.get_entry(entry.wayfinder()).map_err(UnpackError::damaged)?;
        let packed = stored.reader();
        let decoder: io::Result<Box<dyn Read>> = match entry.compression_method() {
            CompressionMethod::STORE => Ok(Box::new(packed)),
            CompressionMethod::DEFLATE => Ok(Box::new(DeflateDecoder::new(packed))),
            CompressionMethod::BZIP2 => Codec::Bzip2.decoder(packed),
            CompressionMethod::XZ => Codec::Xz.decoder(packed),
            CompressionMethod::ZSTD => Codec::Zstd.decoder(packed),
            other => return Err(UnpackError::Method(other.to_string())),
        };
        let checked = stored.verifying_reader(decoder.map_err(UnpackError::damaged)?);
        self.by_kind(name, &mut Metered(checked, self.budget), depth)
    }
}

/// Only the system can fail to read an outermost file. Further in, the data is at fault.
fn unreadable(cause: io::Error, depth: usize) -> UnpackError {
    if depth == 0 {
        UnpackError::Unreadable(cause.to_string())
    } else {
        UnpackError::damaged(cause)
    }
}
