//! `kosumi report`.

use std::path::PathBuf;

use clap::Args;
use kosumi_pipeline::write_report;
use kosumi_report::{Status, TrainingStatus};
use serde_json::json;

use crate::options::Shared;
use crate::terminal::warn;

#[derive(Args)]
pub struct Report {
    /// The folder or s3:// URL of a run, or of `train`; it may be live
    dir: PathBuf,
}

impl Report {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let (file, mut json) = match TrainingStatus::read(&self.dir)? {
            Some(status) => (status.write_page(&self.dir)?, json!(status)),
            None => {
                let file = write_report(&self.dir, None)?;
                let status = Status::read(&self.dir)?;
                status.damage.iter().for_each(warn);
                (file, json!(status))
            }
        };
        json["report"] = json!(file.to_string_lossy());
        shared.report(json, file.display())
    }
}
