//! What a shard says about itself in Parquet's key-value metadata.

pub(super) const VERSION_KEY: &str = "kosumi.format_version";
pub(super) const LABEL_KEY: &str = "kosumi.label";
/// Version 2 has the rows of records and teachers.
pub(super) const FORMAT_VERSION: u64 = 2;
/// A shard of plain self-play needs none of that, and keeps this version.
pub(super) const SELF_PLAY_VERSION: u64 = 1;
