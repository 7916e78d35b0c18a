//! Limits that bound the time and the memory that a file can take.

/// The size of the largest file that is read, which holds some hundred thousand games.
pub const MAX_FILE_BYTES: usize = 256 << 20;
/// The most nodes in one game, with all its variations, and so the deepest nesting too.
pub const MAX_NODES: usize = 1_000_000;
/// The most games in one file.
pub(crate) const MAX_GAMES: usize = 500_000;
/// After this many games with broken syntax, [`read_each`](crate::read_each) gives up on a file.
pub(crate) const MAX_BROKEN_GAMES: usize = 100;
/// The most values in one game, which leaves room for several values on each of its nodes.
pub(crate) const MAX_VALUES: usize = 4 * MAX_NODES;
