//! The nets that the program carries inside itself. `docs/nets.md` says how they were made.

use kosumi_net::Weights;
use kosumi_runs::FileError;

/// The name of the model that is all built-in nets together. `builtin:NAME` is one of them.
pub const NAME: &str = "builtin";

/// Each net's name and file, in the order of the boards that they are for, smallest first.
static NETS: [(&str, &[u8]); 2] = [
    ("9x9", include_bytes!("../nets/9x9.safetensors")),
    ("general", include_bytes!("../nets/general.safetensors")),
];

/// The names of the single nets, as in "builtin:9x9 or builtin:general".
pub(crate) fn choices() -> String {
    NETS.map(|(name, _)| format!("{NAME}:{name}")).join(" or ")
}

/// Whether a `model` is named like a built-in one.
pub(crate) fn is_name(model: &str) -> bool {
    model.split(':').next() == Some(NAME)
}

/// The nets of this `model`, if it is named like a built-in one.
pub(crate) fn find(model: &str) -> Result<Option<Vec<Weights>>, FileError> {
    if !is_name(model) {
        return Ok(None);
    }
    let wanted = model.split_once(':').map(|(_, net)| net);
    let mut nets = Vec::new();
    for (name, file) in NETS {
        if wanted.is_none_or(|wanted| wanted == name) {
            nets.push(Weights::read(file).map_err(|cause| FileError::invalid(model, cause))?);
        }
    }
    if nets.is_empty() {
        return Err(FileError::invalid(
            model,
            format!("no such built-in net; choose {}", choices()),
        ));
    }
    Ok(Some(nets))
}
