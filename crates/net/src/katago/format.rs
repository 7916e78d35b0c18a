//! What the reader and the writer must agree on: the format's versions, and what each one has.

use std::ops::RangeInclusive;

use crate::architecture::ErrorForm;

/// The versions of KataGo's format that Kosumi reads.
pub(super) const VERSIONS: RangeInclusive<u32> = 8..=17;
/// From this version on, each head begins with fields of its own. Older versions hold every net that
/// Kosumi runs, so it does not write this one.
pub(super) const HEAD_FIELDS_SINCE: u32 = 17;
/// From this version on, each activation says which function it is.
pub(super) const NAMED_ACTIVATIONS_SINCE: u32 = 11;
/// From this version on, the header has the score multipliers.
pub(super) const MULTIPLIERS_SINCE: u32 = 13;
/// From this version on, the pass has a hidden layer, and the header and the trunk have fields for
/// nets that imitate human players.
pub(super) const DEEP_PASS_SINCE: u32 = 15;
/// An array of floats that is stored as bytes begins with this.
pub(super) const BINARY_MARK: &str = "@BIN@";

/// The number of policies in a net of this `version`.
pub(super) fn policy_outputs(version: u32) -> usize {
    match version {
        ..12 => 1,
        12..16 => 2,
        _ => 4,
    }
}

/// How a net of this `version` encodes its short-term errors, if it has any.
pub(super) fn error_form(version: u32) -> Option<ErrorForm> {
    match version {
        ..=8 => None,
        9 => Some(ErrorForm::Direct),
        10..=13 => Some(ErrorForm::Squared),
        _ => Some(ErrorForm::Halved),
    }
}
