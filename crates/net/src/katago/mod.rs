//! KataGo's model files.

mod read;
mod tokens;
mod write;

pub(crate) use read::read;

use crate::ErrorForm;

fn error_form(version: u32) -> Option<ErrorForm> {
    match version {
        ..=8 => None,
        9 => Some(ErrorForm::Direct),
        10..=13 => Some(ErrorForm::Squared),
        _ => Some(ErrorForm::Halved),
    }
}
