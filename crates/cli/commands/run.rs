//! `kosumi run` and `kosumi config`.

use std::path::{Path, PathBuf};

use clap::{Args, value_parser};
use indicatif::ProgressBar;
use kosumi_pipeline::{Budget, Config, Event, Metrics, Overrides, Phase, State};

use crate::options::{GameFlags, Settings, Shared, count, positive};
use crate::terminal::{bar, clock_time, note, quoted, stop_flag};

#[derive(Args)]
pub struct Run {
    /// The run's folder; one that holds a run is resumed [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Start from this model and not from random weights
    #[arg(long, value_name = "MODEL")]
    from: Option<String>,
    #[command(flatten)]
    choices: Choices,
}

#[derive(Args)]
pub struct Choices {
    /// 9x9 (the default), smoke, alphazero, or a TOML file; later ones override earlier ones
    #[arg(value_name = "PRESET|FILE")]
    presets: Vec<String>,
    /// Work for this long, counted from now [default: 30, or the rest of a resumed run's plan]
    #[arg(long, value_name = "M", value_parser = positive, allow_negative_numbers = true)]
    minutes: Option<f64>,
    /// Make this many more generations
    #[arg(long, value_name = "N", value_parser = count)]
    generations: Option<u32>,
    /// Make about this many more rows
    #[arg(long, value_name = "N", value_parser = value_parser!(i64).range(1..))]
    rows: Option<i64>,
    /// Spend about this many more evaluations on self-play
    #[arg(long, value_name = "N", value_parser = value_parser!(i64).range(1..))]
    evaluations: Option<i64>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    game: GameFlags,
}

impl Choices {
    pub fn overrides(&self, shared: &Shared) -> anyhow::Result<Overrides> {
        let mut overrides = self.settings.overrides(&self.presets, &self.game, shared)?;
        let bounds = [
            self.minutes.map(Budget::Minutes),
            self.generations.map(Budget::Generations),
            self.rows.map(Budget::Rows),
            self.evaluations.map(Budget::Evaluations),
        ];
        overrides.plan(&bounds.into_iter().flatten().collect::<Vec<_>>());
        Ok(overrides)
    }

    pub fn print(self, shared: &Shared) -> anyhow::Result<()> {
        let config = self.overrides(shared)?.for_new_run(rayon::current_num_threads())?;
        shared.report(
            serde_json::from_str(&serde_json::to_string(&config)?)?,
            config.to_toml().trim_end(),
        )
    }
}

impl Run {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let (overrides, stop) = (self.choices.overrides(shared)?, stop_flag()?);
        let (folder, bar) = (self.dir.unwrap_or_else(fresh_folder), bar(1000));
        let listener = |event: Event| show(event, &bar);
        let run = kosumi_pipeline::Run::open(&folder, &overrides, self.from.as_deref(), &listener)?;
        let config = run.config().clone();
        note(introduction(&folder, &config, run.state()));
        let state = run.work(stop)?;
        bar.finish_and_clear();

        super::status::report(&folder, &state, shared)?;
        let (name, game) = (quoted(folder.display()), config.game);
        if !state.plan.finished {
            note(format_args!("\nTo go on:\n  kosumi run --dir {name}"));
        }
        let flags = format!("--model {name} --size {} --rules {}", game.size, quoted(game.rules));
        note(format_args!("\nTo play it:\n  kosumi play {flags}"));
        note(format_args!("Or give a Go program this engine command:\n  kosumi gtp {flags}"));
        Ok(())
    }
}

fn fresh_folder() -> PathBuf {
    (1..)
        .map(|number| Path::new("runs").join(format!("{number:03}")))
        .find(|folder| !folder.exists())
        .expect("numbers go on")
}

fn introduction(folder: &Path, config: &Config, state: &State) -> String {
    let (folder, plan) = (folder.display(), state.plan);
    if plan.finished {
        return format!(
            "The run in {folder} has finished its plan. Add --minutes or --generations to train it further."
        );
    }
    let left = plan.left(state.work());
    let bounds = [
        ((left.seconds / 0.6).round() / 100.0, "minutes"),
        (left.generations, "generations"),
        (left.rows, "rows"),
        (left.evaluations, "evaluations"),
    ];
    let finite = bounds.iter().filter(|(amount, _)| amount.is_finite());
    let bounds: Vec<_> = finite.map(|(amount, unit)| format!("{amount} {unit}")).collect();
    format!(
        "{} a {} net on {} under {} rules in {folder}, on {} threads, for {}.\nCtrl-C stops it, and `kosumi run --dir {}` goes on.",
        if state.generation == 0 { "Training" } else { "Resuming" },
        config.net.size,
        config.game.size,
        config.game.rules,
        rayon::current_num_threads(),
        if bounds.is_empty() { "as long as you like".into() } else { bounds.join(" or ") },
        quoted(&folder),
    )
}

fn show(event: Event, bar: &ProgressBar) {
    match event {
        Event::Progress { generation, phase, done, seconds_left, .. } if !bar.is_hidden() => {
            let phase = match phase {
                Phase::SelfPlay => "self-play",
                Phase::Training => "training",
                _ => "gate",
            };
            let left = seconds_left
                .map_or(String::new(), |seconds| format!(", {} left", clock_time(seconds)));
            bar.set_position((done * 1000.0) as u64);
            bar.set_message(format!("generation {generation}: {phase}{left}"));
        }
        Event::Generation(metrics) => bar.suspend(|| note(summary(metrics))),
        Event::Notice(text) => bar.suspend(|| note(format_args!("warning: {text}"))),
        _ => {}
    }
}

fn summary(metrics: &Metrics) -> String {
    let mut text = format!(
        "{} generation {}: {} games at {:.1}/s, {} steps at {:.0} samples/s, loss: policy {:.2}, value {:.2}",
        clock_time(metrics.seconds),
        metrics.generation,
        metrics.games,
        metrics.games as f64 / metrics.selfplay_seconds,
        metrics.steps,
        metrics.samples as f64 / metrics.train_seconds,
        metrics.loss.policy,
        metrics.loss.value,
    );
    if let Some(gate) = metrics.gate {
        let verdict = if gate.passed { "is the new best" } else { "fails" };
        let (points, games) = (gate.score.points(), gate.score.games());
        text += &format!(
            "\n        gate: net {} scores {points}/{games} against net {} and {verdict}",
            gate.candidate, gate.incumbent
        );
    }
    text
}
