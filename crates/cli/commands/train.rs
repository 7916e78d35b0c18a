//! `kosumi train`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::ProgressBar;
use kosumi_pipeline::Event;
use kosumi_pipeline::stages::{HeldOut, Trained, Training, TrainingLength};
use kosumi_report::TrainingStatus;
use kosumi_runs::Check;
use serde_json::json;

use crate::data_flags::{FilterFlags, describe_unusual};
use crate::options::{GameFlags, SettingFlags, Shared, Usage, positive};
use crate::progress::{self, SHARE_STEPS};
use crate::terminal::{clock_time, counted, note, quoted, warn};

/// A training that is over sooner than this prints no checks.
const QUIET_SECONDS: f64 = 10.0;

#[derive(Args)]
pub struct Train {
    /// Records or rows of any kind, or archives or folders that hold them
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The folder that gets the new net, and is then a MODEL; repeat the command to go on after a stop
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The model to start from, at a gentler rate [default: random weights of net.size]
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    /// Learn this model's policy, value, score and ownership in the data's positions
    #[arg(long, value_name = "MODEL")]
    teacher: Option<String>,
    /// Each DATA's share of the batches, as in 3,1 [default: by its rows]
    #[arg(long, value_name = "W,...", value_delimiter = ',', value_parser = positive)]
    weights: Vec<f64>,
    /// Test on these games, and not on a share of the data
    #[arg(long, value_name = "DATA")]
    validate: Vec<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    length: LengthFlags,
    #[command(flatten)]
    filter: FilterFlags,
}

#[derive(Args)]
#[group(multiple = false)]
#[command(next_help_heading = "How long")]
struct LengthFlags {
    /// Steps to take [default: enough to see each row train.reuse times]
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// Take steps for this long, as when comparing nets or losses at equal time
    #[arg(long, value_name = "M", value_parser = positive, allow_negative_numbers = true)]
    minutes: Option<f64>,
    /// Take this many samples for each row of the data
    #[arg(long, value_name = "N", value_parser = positive, allow_negative_numbers = true)]
    epochs: Option<f64>,
    /// Take the steps that so many rows pay for, at train.reuse samples each
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    rows: Option<u64>,
}

impl LengthFlags {
    fn length(&self) -> Option<TrainingLength> {
        let time = self.minutes.map(|minutes| Duration::from_secs_f64(60.0 * minutes));
        (self.steps.map(|steps| TrainingLength::Steps(steps.into())))
            .or(time.map(TrainingLength::Time))
            .or(self.epochs.map(TrainingLength::Epochs))
            .or(self.rows.map(TrainingLength::Rows))
    }
}

impl Train {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        if !self.weights.is_empty() && self.weights.len() != self.data.len() {
            let needed = counted(self.data.len(), "weight");
            return Err(Usage(format!("--weights: give {needed}, one for each DATA")).into());
        }
        let training = Training {
            overrides: self.settings.overrides(&[], &GameFlags::default(), shared)?,
            data: self.data,
            weights: self.weights,
            filter: self.filter.into(),
            validation: self.validate,
            teacher: self.teacher,
            out: self.out,
            from: self.from,
            length: self.length.length(),
        };
        let bar = progress::bar(SHARE_STEPS);
        let trained = training.work(&shared.context(&|event| show(&bar, event))?)?;
        bar.finish_and_clear();
        let page = TrainingStatus::read(&training.out)
            .and_then(|status| status.map(|status| status.write_page(&training.out)).transpose());
        if let Err(error) = page {
            warn(format_args!("there is no report: {error}"));
        }
        shared.report(json!(trained), describe(&trained, &training))
    }
}

fn show(bar: &ProgressBar, event: Event) {
    match event {
        Event::Resumed(steps) => {
            bar.suspend(|| note(format_args!("Going on after {}.", counted(steps, "step"))))
        }
        Event::Checked(check) if check.seconds >= QUIET_SECONDS => bar.suspend(|| {
            note(format_args!("{} {}", clock_time(check.seconds), describe_check(check)))
        }),
        _ => progress::show(bar, event),
    }
}

pub fn describe_check(check: &Check) -> String {
    let mut text = format!("step {}: loss {:.3}", check.step, check.total_loss);
    if let Some((loss, accuracy)) = check.held_out_total_loss.zip(check.held_out_accuracy) {
        text += &format!("; held out: loss {loss:.3}, {:.1}% of moves predicted", 100.0 * accuracy);
    }
    text
}

fn describe(trained: &Trained, training: &Training) -> String {
    let Trained { first_loss, last_loss, file, .. } = trained;
    let mut text = format!(
        "{} on {} of {} took the loss from {first_loss:.3} to {last_loss:.3}; the net is {file}",
        counted(trained.steps, "step"),
        counted(trained.data.rows, "row"),
        counted(trained.data.games, "game"),
    );
    text += &format!("\n  the steps took {:.1} s", trained.step_seconds);
    text += &describe_unusual(trained.data);
    if let Some(HeldOut { rows, accuracy, chance, losses, loss }) = trained.held_out {
        let whose = if training.teacher.is_some() { "of the teacher's moves" } else { "moves" };
        text += &format!(
            "\n  it predicts {:.1}% of {rows} {whose} in held-out games, where chance is {:.1}%",
            100.0 * accuracy,
            100.0 * chance
        );
        let heads: Vec<_> =
            losses.named().map(|(head, loss)| format!("{head} {:.4}", loss.abs())).collect();
        text += &format!("\n  its held-out loss is {loss:.4}: {}", heads.join(", "));
    }
    if let Some(step) = trained.best_step.filter(|&step| step != trained.steps) {
        let best = quoted(format_args!("{}@best", training.out.display()));
        text +=
            &format!("\n  that loss was lowest after step {step}, whose net is the model {best}");
    }
    if !trained.finished {
        text += "\n  it was stopped, and the same command goes on";
    }
    text
}
