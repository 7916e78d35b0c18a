//! `kosumi worker`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use kosumi_pipeline::WorkerEvent;
use kosumi_pipeline::stages::Made;
use serde_json::json;

use crate::options::{Shared, positive};
use crate::terminal::{clock_time, note, stop_flag};

#[derive(Args)]
pub struct Worker {
    /// The run's folder or s3:// URL
    store: PathBuf,
    /// What `kosumi status` calls it [default: the machine's name and the process id]
    #[arg(long)]
    name: Option<String>,
    /// Give up after this many seconds in which the run wants no rows, or cannot be reached
    #[arg(long, value_name = "S", default_value = "3600", value_parser = positive, allow_negative_numbers = true)]
    patience: f64,
}

impl Worker {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let (mut worker, began) = (kosumi_pipeline::Worker::new(&self.store), Instant::now());
        worker.name = self.name.unwrap_or(worker.name);
        worker.seed = shared.seed();
        worker.patience = Duration::try_from_secs_f64(self.patience).unwrap_or(Duration::MAX);
        let listener = |event: WorkerEvent| match event {
            WorkerEvent::Sent { total: Made { games, rows, .. }, net, .. } => {
                let time = clock_time(began.elapsed().as_secs_f64());
                note(format_args!("{time} sent {games} games, {rows} rows; playing net {net}"));
            }
            WorkerEvent::Notice(text) => note(format_args!("warning: {text}")),
            _ => {}
        };
        let Made { games, rows, evaluations, .. } = worker.work(stop_flag()?, &listener)?;
        let seconds = began.elapsed().as_secs_f64();
        shared.report(
            json!({"games": games, "rows": rows, "evaluations": evaluations, "seconds": seconds}),
            format_args!("{games} games and {rows} rows sent to {}", self.store.display()),
        )
    }
}
