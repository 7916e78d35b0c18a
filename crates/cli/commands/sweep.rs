//! `kosumi sweep`.

use std::path::PathBuf;

use clap::{Args, value_parser};
use indicatif::ProgressBar;
use kosumi_experiments::{Design, Variant};
use kosumi_pipeline::{Event, Overrides};
use kosumi_player::Limit;
use serde_json::json;

use super::run::Choices;
use crate::options::{Shared, Usage, add_preset, count, players};
use crate::progress;
use crate::terminal::{note, warn};

const MAX_VARIANTS: usize = 200;

#[derive(Args)]
pub struct Sweep {
    /// The sweep's folder; repeat the command to go on, or to add variants, seeds or games
    #[arg(long, value_name = "DIR")]
    dir: PathBuf,
    /// Begin every run as a copy of this one, all from the same generation
    #[arg(long, value_name = "RUN")]
    fork: Option<PathBuf>,
    /// A variant: presets, files and KEY=VALUE settings, with spaces between them
    #[arg(long, value_name = "CHANGES")]
    variant: Vec<String>,
    /// A variant for each value, which may be a schedule in braces
    #[arg(long, value_name = "KEY=A,B,...")]
    vary: Vec<String>,
    /// Give each run half of the variants, so that every run tells about all of them
    #[arg(long)]
    screen: bool,
    /// Times that each run is repeated [default: 2, or 1 with --screen]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100))]
    seeds: Option<u32>,
    /// Runs that train at once, each on its share of the threads
    #[arg(long, value_name = "N", default_value = "1", value_parser = count)]
    jobs: u32,
    /// Games that each run plays against the others
    #[arg(long, value_name = "N", default_value = "400", value_parser = count)]
    games: u32,
    /// Visits for each move of those games
    #[arg(long, value_name = "N", default_value = "16", value_parser = count)]
    visits: u32,
    /// Networks resign those games when they are hopeless, as the engine does
    #[arg(long)]
    resign: bool,
    /// A MODEL, or a program, that every run also plays
    #[arg(long, value_name = "PLAYER")]
    anchor: Vec<String>,
    /// Games that each run plays against each anchor
    #[arg(long, value_name = "N", default_value = "20", value_parser = count)]
    anchor_games: u32,
    #[command(flatten)]
    choices: Choices,
}

impl Sweep {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let sweep = kosumi_experiments::Sweep {
            base: self.choices.overrides(shared)?,
            fork: self.fork.clone(),
            variants: self.variants()?,
            design: if self.screen { Design::Screen } else { Design::OneAtATime },
            seeds: self.seeds.unwrap_or(if self.screen { 1 } else { 2 }),
            jobs: self.jobs as usize,
            games: self.games,
            limit: Limit::visits(self.visits),
            resign: self.resign,
            anchors: players(&self.anchor)?,
            anchor_games: self.anchor_games,
        };

        let bar = progress::bar(1);
        let findings = sweep.work(&self.dir, &shared.context(&|event| show(&bar, event))?)?;
        bar.finish_and_clear();
        let Some(findings) = findings else {
            return shared.report(json!({"finished": false}), "Stopped. The same command goes on.");
        };
        let mut json = json!(findings);
        json["finished"] = json!(true);
        shared.report(json, findings)
    }

    fn variants(&self) -> anyhow::Result<Vec<Variant>> {
        let mut names = self.variant.clone();
        for values in &self.vary {
            let missing =
                || Usage(format!("--vary {values}: write KEY=A,B, as in train.reuse=1,4"));
            let (key, values) = values.split_once('=').ok_or_else(missing)?;
            let values = split_outside_brackets(values, |c| c == ',');
            names.extend(values.map(|value| format!("{}={}", key.trim(), value.trim())));
        }
        if !(1..=MAX_VARIANTS).contains(&names.len()) {
            let advice =
                format!("give from 1 to {MAX_VARIANTS} variants, with --variant or --vary");
            return Err(Usage(advice).into());
        }
        let variant = |name: String| {
            let mut overrides = Overrides::default();
            let words = split_outside_brackets(&name, char::is_whitespace);
            for word in words.filter(|word| !word.is_empty()) {
                match word.contains('=') {
                    true => overrides.set(word)?,
                    false => add_preset(&mut overrides, word)?,
                }
            }
            Ok(Variant { name, changes: overrides })
        };
        names.into_iter().map(variant).collect()
    }
}

/// Splits a `text` at each separator that is not inside a table, a schedule or a list.
fn split_outside_brackets(
    text: &str,
    is_separator: fn(char) -> bool,
) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    text.split(move |c| {
        match c {
            '{' | '[' => depth += 1,
            '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && is_separator(c)
    })
}

fn show(bar: &ProgressBar, event: Event) {
    match event {
        Event::SweepRun { name, event: Event::Generation(metrics) } => {
            bar.set_message(format!("{name}: generation {}", metrics.generation));
        }
        Event::SweepRun { name, event: Event::Notice(text) } => {
            bar.suspend(|| warn(format_args!("{name}: {text}")))
        }
        Event::SweepTrained { done, total } => {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.suspend(|| note(format_args!("{done} of {total} runs are trained")));
        }
        Event::Advanced { .. } => {
            progress::show(bar, event);
            bar.set_message("matches");
        }
        _ => progress::show(bar, event),
    }
}
