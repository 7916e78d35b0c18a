//! `kosumi export`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kosumi_models::{ExportFormat, export};
use serde_json::json;

use crate::options::{Shared, Usage};

#[derive(Args)]
pub struct Export {
    /// The model to write
    model: String,
    /// The kind of file [default: by the suffix of FILE]
    #[arg(long)]
    format: Option<Format>,
    /// The file to write; it may replace an earlier export of its kind
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Kosumi's weights, .safetensors
    Kosumi,
    /// The same in half precision, and half the size
    KosumiHalf,
    /// A net that KataGo loads, .bin.gz
    Katago,
    /// A graph for any batch and board size, .onnx
    Onnx,
}

impl Export {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let format = self.format()?;
        let exported = export(shared.model(&self.model)?, format, &self.out)?;
        let text =
            format!("{}: a {} net of {} weights", exported.file, exported.net, exported.parameters);
        shared.report(json!(exported), text)
    }

    fn format(&self) -> Result<ExportFormat, Usage> {
        match self.format {
            Some(Format::Kosumi) => Ok(ExportFormat::Kosumi),
            Some(Format::KosumiHalf) => Ok(ExportFormat::KosumiHalf),
            Some(Format::Katago) => Ok(ExportFormat::KataGo),
            Some(Format::Onnx) => Ok(ExportFormat::Onnx),
            None => ExportFormat::of_file(&self.out).ok_or_else(|| {
                Usage(format!(
                    "{}: the suffix names no format; end it in .safetensors, .bin.gz or .onnx, or give --format",
                    self.out.display()
                ))
            }),
        }
    }
}
