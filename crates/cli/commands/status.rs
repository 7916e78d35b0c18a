//! `kosumi status`.

use std::path::{Path, PathBuf};

use clap::Args;
use kosumi_pipeline::{State, Work};
use serde_json::json;

use crate::options::Shared;
use crate::terminal::clock_time;

#[derive(Args)]
pub struct Status {
    /// The run's folder
    dir: PathBuf,
}

impl Status {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        report(&self.dir, &State::read(&self.dir)?, shared)
    }
}

pub fn report(folder: &Path, state: &State, shared: &Shared) -> anyhow::Result<()> {
    let &State {
        generation, best, games, rows, evaluations, steps, samples, seconds, plan, ..
    } = state;
    let progress = if plan.finished { 1.0 } else { plan.progress(state.work()) };
    let standing = match plan.finished {
        true => "its plan is finished".into(),
        false if plan.budget == Work::default() => "its plan is open-ended".into(),
        _ => format!("{:.0}% of its plan is done", 100.0 * progress),
    };
    let json = json!({
        "dir": folder.to_string_lossy(), "generation": generation, "best": best, "games": games, "rows": rows,
        "evaluations": evaluations, "steps": steps, "samples": samples, "seconds": seconds,
        "progress": progress, "finished": plan.finished,
    });
    let lines = [
        format!(
            "{}: generation {generation} after {} of work; {standing}",
            folder.display(),
            clock_time(seconds)
        ),
        format!("  best net   generation {best}"),
        format!("  self-play  {games} games, {rows} rows, {evaluations} evaluations"),
        format!("  training   {steps} steps, {samples} samples"),
    ];
    shared.report(json, lines.join("\n"))
}
