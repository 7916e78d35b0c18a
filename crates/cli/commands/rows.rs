//! `kosumi rows`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use kosumi_pipeline::Event;
use kosumi_pipeline::stages::Conversion;
use serde_json::json;

use crate::data_flags::{FilterFlags, describe_unusual};
use crate::options::{Shared, count};
use crate::progress::{self, SHARE_STEPS};
use crate::terminal::counted;

#[derive(Args)]
pub struct Rows {
    /// Records or rows of any kind, or archives or folders that hold them
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The folder that gets rows/; a conversion that was stopped there goes on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Store this model's policy, value, score and ownership as the targets
    #[arg(long, value_name = "MODEL")]
    teacher: Option<String>,
    /// Visits with which the teacher searches each position [default: 1, which is no search]
    #[arg(long, value_name = "N", value_parser = count, requires = "teacher")]
    visits: Option<u32>,
    #[command(flatten)]
    filter: FilterFlags,
}

impl Rows {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let conversion = Conversion {
            data: self.data,
            filter: self.filter.into(),
            out: self.out,
            teacher: self.teacher,
            visits: self.visits.unwrap_or(1),
        };
        let bar = progress::bar(SHARE_STEPS);
        let listener = |event: Event| progress::show(&bar, event);
        let began = Instant::now();
        let converted = conversion.work(&shared.context(&listener)?)?;
        bar.finish_and_clear();

        let seconds = began.elapsed().as_secs_f64();
        let mut json = json!(converted);
        json["seconds"] = json!(seconds);
        let text = format!(
            "{} of {} in {} under {}, in {seconds:.1} s{}",
            counted(converted.data.rows, "row"),
            counted(converted.data.games, "game"),
            counted(converted.files, "file"),
            conversion.out.display(),
            describe_unusual(converted.data),
        );
        shared.report(json, text)?;
        anyhow::ensure!(
            converted.finished,
            "it was stopped, so the folder has only some of the games; the same command goes on"
        );
        Ok(())
    }
}
