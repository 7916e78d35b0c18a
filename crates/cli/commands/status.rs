//! `kosumi status`.

use std::path::PathBuf;

use clap::Args;
use kosumi_report::TrainingStatus;
use kosumi_runs::{ProblemScore, WorkerSummary};
use serde_json::json;

use super::train::describe_check;
use crate::options::Shared;
use crate::terminal::{clock_time, warn};

#[derive(Args)]
pub struct Status {
    /// The folder or s3:// URL of a run, or of `train`
    dir: PathBuf,
}

impl Status {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        match TrainingStatus::read(&self.dir)? {
            Some(status) => shared.report(json!(status), describe_training(&status)),
            None => show(&kosumi_report::Status::read(&self.dir)?, shared),
        }
    }
}

pub fn show(status: &kosumi_report::Status, shared: &Shared) -> anyhow::Result<()> {
    status.damage.iter().for_each(warn);
    shared.report(json!(status), describe(status))
}

fn describe(status: &kosumi_report::Status) -> String {
    let kosumi_report::Status {
        dir,
        generation,
        best,
        games,
        rows,
        evaluations,
        steps,
        samples,
        ..
    } = status;
    let mut plan = if status.finished {
        "its plan is finished".into()
    } else if status.is_open_ended {
        "its plan is open-ended".into()
    } else {
        format!("{:.0}% of its plan is done", 100.0 * status.progress)
    };
    if let Some(left) = status.seconds_left {
        plan += &format!(", {} left", clock_time(left));
    }
    let mut lines = vec![
        format!(
            "{dir}: generation {generation} after {} of work; {plan}",
            clock_time(status.seconds)
        ),
        format!("  best net   generation {best}"),
        format!("  self-play  {games} games, {rows} rows, {evaluations} evaluations"),
        format!("  training   {steps} steps, {samples} samples"),
    ];
    if let Some(net) = &status.net {
        let beside = status
            .larger_net
            .as_ref()
            .map(|larger| format!(", with {larger} in training beside it"));
        lines.push(format!("  net        {net}{}", beside.unwrap_or_default()));
    }
    // A net that has learned nothing yet is not self-taught, since its run may have a teacher.
    if let Some(teachers) = &status.teachers
        && (*samples > 0 || !teachers.is_empty())
    {
        lines.push(describe_teachers(teachers));
    }
    if let Some(ProblemScore { count, solved, .. }) = status.problems {
        lines.push(format!("  problems   {solved} of {count} solved with no search"));
    }
    lines.extend(status.rating.iter().map(|rating| format!("  rating     {rating}")));
    lines.extend(status.forked_from.iter().map(|point| format!("  fork of    {point}")));
    lines.extend(status.origins.last().map(|origin| format!("  made by    {origin}")));
    for WorkerSummary { name, generation, rows_per_second, .. } in &status.workers {
        let name = name.escape_debug();
        lines.push(format!(
            "  worker     {name}: {rows_per_second:.0} rows/s, last in generation {generation}"
        ));
    }
    lines.extend(status.warnings.iter().map(|warning| format!("  warning    {warning}")));
    lines.join("\n")
}

fn describe_training(status: &TrainingStatus) -> String {
    let TrainingStatus { dir, training, finished, .. } = status;
    let Some(last) = &status.last else {
        let state = if *finished { "is finished" } else { "has had no check yet" };
        return format!("{dir}: training {training} {state}");
    };
    let plan = if *finished {
        "is finished".into()
    } else {
        format!("is {:.0}% done", 100.0 * last.progress)
    };
    let mut lines = vec![
        format!("{dir}: training {training} {plan} after {} of steps", clock_time(last.seconds)),
        format!("  net        {}, trained on {} samples", last.net, last.samples),
        describe_teachers(&status.teachers),
        format!("  last       {}", describe_check(last)),
    ];
    lines.extend(status.best.iter().map(|best| format!("  best       {}", describe_check(best))));
    lines.join("\n")
}

fn describe_teachers(teachers: &[String]) -> String {
    let names: Vec<_> = teachers.iter().map(|name| name.replace(char::is_control, " ")).collect();
    let names = if names.is_empty() { "none: it is self-taught".into() } else { names.join(", ") };
    format!("  teachers   {names}")
}
