//! `kosumi train`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use kosumi_pipeline::Event;
use kosumi_pipeline::stages::{DataCounts, HeldOut, Trained, Training, TrainingLength};
use serde_json::json;

use crate::options::{GameFlags, SettingFlags, Shared, positive};
use crate::progress;
use crate::terminal::{counted, note};

#[derive(Args)]
pub struct Train {
    /// Parquet files of rows, SGF records, or folders that hold them at any depth
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The folder that gets the new net, and is then a MODEL; repeat the command to go on after a stop
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The model to start from, at a gentler rate [default: random weights of net.size]
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    /// Steps to take [default: enough to see each row train.reuse times]
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// Take steps for this long instead, to compare nets or losses at equal time
    #[arg(long, value_name = "M", value_parser = positive, allow_negative_numbers = true, conflicts_with = "steps")]
    minutes: Option<f64>,
    #[command(flatten)]
    settings: SettingFlags,
}

impl Train {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let steps = self.steps.map(|steps| TrainingLength::Steps(steps.into()));
        let time = self.minutes.map(|minutes| Duration::from_secs_f64(60.0 * minutes));
        let training = Training {
            overrides: self.settings.overrides(&[], &GameFlags::default(), shared)?,
            data: self.data,
            out: self.out,
            from: self.from,
            length: steps.or(time.map(TrainingLength::Time)),
        };
        let bar = progress::bar(1);
        let listener = |event: Event| match event {
            Event::Resumed(steps) => {
                bar.suspend(|| note(format_args!("Going on after {}.", counted(steps, "step"))))
            }
            _ => progress::show(&bar, event),
        };
        let trained = training.work(&shared.context(&listener)?)?;
        bar.finish_and_clear();
        shared.report(json!(trained), describe(&trained))
    }
}

fn describe(trained: &Trained) -> String {
    let Trained { first_loss, last_loss, file, .. } = trained;
    let DataCounts { games, rows, unfinished, damaged } = trained.data;
    let mut text = format!(
        "{} on {} of {} took the loss from {first_loss:.3} to {last_loss:.3}; the net is {file}",
        counted(trained.steps, "step"),
        counted(rows, "row"),
        counted(games, "game"),
    );
    text += &format!("\n  the steps took {:.1} s", trained.step_seconds);
    if unfinished + damaged > 0 {
        text += &format!("\n  games unfinished: {unfinished}; damaged and left out: {damaged}");
    }
    if let Some(HeldOut { rows, accuracy, chance, losses, loss }) = trained.held_out {
        text += &format!(
            "\n  it predicts {:.1}% of {rows} moves in held-out games, where chance is {:.1}%",
            100.0 * accuracy,
            100.0 * chance
        );
        let heads: Vec<_> =
            losses.named().map(|(head, loss)| format!("{head} {loss:.4}")).collect();
        text += &format!("\n  its held-out loss is {loss:.4}: {}", heads.join(", "));
    }
    if !trained.finished {
        text += "\n  it was stopped, and the same command goes on";
    }
    text
}
