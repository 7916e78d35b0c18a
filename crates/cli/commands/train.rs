//! `kosumi train`.

use std::path::PathBuf;

use clap::Args;
use kosumi_pipeline::stages::{self, Trained};
use serde_json::json;

use crate::options::{GameFlags, Settings, Shared, count};
use crate::terminal::{bar, stop_flag};

#[derive(Args)]
pub struct Train {
    /// Parquet files of rows, or folders that hold them at any depth
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The folder that gets the new net, and is then a MODEL
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The model to start from [default: random weights of net.size]
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    /// Steps to take [default: enough to see each row train.reuse times]
    #[arg(long, value_name = "N", value_parser = count)]
    steps: Option<u32>,
    #[command(flatten)]
    settings: Settings,
}

impl Train {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let config = self.settings.config(&GameFlags::default(), None, shared)?;
        let (weights, bar) =
            (shared.model(&self.from.unwrap_or(format!("random:{}", config.net.size)))?, bar(1));
        let progress = |done, planned| {
            bar.set_length(planned);
            bar.set_position(done);
        };
        let Trained { rows, steps, samples, first, last, file, .. } = stages::train(
            weights,
            &config,
            &self.data,
            self.steps.map(u64::from),
            &self.out,
            stop_flag()?,
            progress,
        )?;
        bar.finish_and_clear();
        let [first_loss, last_loss] = [first, last].map(|losses| losses.total(config.train.loss));
        shared.report(
            json!({
                "rows": rows, "steps": steps, "samples": samples, "first_loss": first_loss, "last_loss": last_loss,
                "first_losses": first, "last_losses": last, "file": file.to_string_lossy(),
            }),
            format_args!("{steps} steps on {rows} rows took the loss from {first_loss:.3} to {last_loss:.3}; the net is {}", file.display()),
        )
    }
}
