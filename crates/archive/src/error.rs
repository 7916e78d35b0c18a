//! Why a file could not be unpacked.

/// The most that a file may unpack to, as a multiple of its own size. Records pack to a twentieth
/// at best.
pub(crate) const MAX_RATIO: u64 = 200;
/// A file of any size may unpack to this much.
pub(crate) const ALWAYS_ALLOWED_BYTES: u64 = 1 << 30;
/// The most archives and compressions inside each other.
pub(crate) const MAX_DEPTH: usize = 6;

/// Why a file or a member could not be read. The caller knows its name and should add it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnpackError {
    /// The system refused to read it, or it is damaged.
    #[error("{0}")]
    Unreadable(String),
    /// It is larger than this many bytes.
    #[error("the file is past the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    /// The archive as a whole unpacks to too much.
    #[error(
        "it unpacks to over {} GiB and over {MAX_RATIO} times its size, so the rest is not read",
        ALWAYS_ALLOWED_BYTES >> 30
    )]
    TooMuch,
    /// It lies too deep in other archives.
    #[error("it is packed more than {MAX_DEPTH} times over")]
    TooDeep,
    /// It is a zip's member that needs a password.
    #[error("it is encrypted; unpack it with its password first")]
    Encrypted,
    /// This rare program or method has packed it.
    #[error("it is packed by {0}, which Kosumi does not read; unpack it first")]
    Method(String),
}

impl UnpackError {
    /// The error for a `cause` that arose while packed data was read.
    pub(crate) fn damaged(cause: impl std::fmt::Display) -> UnpackError {
        UnpackError::Unreadable(format!("it is damaged or cut short ({cause})"))
    }
}
