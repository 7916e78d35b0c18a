//! Writes a model's weights to one file, for Kosumi or for another program.

use std::path::Path;

use kosumi_runs::{FileError, Output};
use serde::Serialize;

use crate::model::Model;

/// A kind of file that a net can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    /// Kosumi's own weights.
    Kosumi,
    /// The same in half precision.
    KosumiHalf,
    /// A net that KataGo loads.
    KataGo,
    /// An ONNX graph for any batch and board size.
    Onnx,
}

impl ExportFormat {
    /// The format that the suffix of a `file` stands for, in capitals or not.
    pub fn of_file(file: &Path) -> Option<ExportFormat> {
        let name = file.to_string_lossy().to_ascii_lowercase();
        let suffixes = [
            (".safetensors", ExportFormat::Kosumi),
            (".bin.gz", ExportFormat::KataGo),
            (".onnx", ExportFormat::Onnx),
        ];
        suffixes.into_iter().find_map(|(suffix, format)| name.ends_with(suffix).then_some(format))
    }
}

/// What [`export`] wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Exported {
    /// The file's path.
    pub file: String,
    /// The net's size, as in `4x48`.
    pub net: String,
    /// The number of its weights.
    pub parameters: usize,
    /// The file's length.
    pub bytes: usize,
}

/// Writes a `model` to a `file`, which may replace only an earlier export of its `format`.
pub fn export(model: Model, format: ExportFormat, file: &Path) -> Result<Exported, FileError> {
    let name = model.name().to_owned();
    let weights = model.weights()?;
    let output = match format {
        ExportFormat::Kosumi | ExportFormat::KosumiHalf => Output::Weights,
        ExportFormat::KataGo => Output::KataGoNet,
        ExportFormat::Onnx => Output::Onnx,
    };
    output.check(file, &[name.as_ref()])?;
    let bytes = match format {
        ExportFormat::Kosumi => Ok(weights.to_bytes()),
        ExportFormat::KosumiHalf => weights.to_half_bytes(),
        ExportFormat::KataGo => weights.to_katago(),
        ExportFormat::Onnx => Ok(weights.to_onnx()),
    };
    let bytes = bytes.map_err(|cause| FileError::invalid(&name, cause))?;
    kosumi_store::write_file(file, &bytes)?;
    Ok(Exported {
        file: file.to_string_lossy().into(),
        net: weights.architecture().to_string(),
        parameters: weights.architecture().parameters(),
        bytes: bytes.len(),
    })
}
