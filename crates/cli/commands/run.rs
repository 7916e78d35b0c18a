//! `kosumi run`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, value_parser};
use kosumi_pipeline::{Budget, Config, Context, Error, Event, Overrides, write_report};
use kosumi_report::Status;
use kosumi_runs::State;

use super::status;
use crate::display::Display;
use crate::options::{GameFlags, PositionFlags, SettingFlags, Shared, count, positive};
use crate::terminal::{counted, note, quoted, warn};

/// The report is written after the plan's time, so a slow net gets no longer than this for its games.
const REPORT_TIME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Run {
    /// The run's folder or s3:// URL; one that holds a run is resumed [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Start from a copy of this run's whole state, and by default finish its plan
    #[arg(long, value_name = "RUN", conflicts_with = "from")]
    fork: Option<PathBuf>,
    /// Write the settings and the plan, and leave the work to a later `kosumi run --dir DIR`
    #[arg(long)]
    prepare: bool,
    #[command(flatten)]
    start: Start,
}

#[derive(Args)]
pub struct Start {
    /// Start from this model and not from random weights, at a gentler rate
    #[arg(long, value_name = "MODEL")]
    pub from: Option<String>,
    #[command(flatten)]
    pub choices: Choices,
}

#[derive(Args)]
pub struct Choices {
    /// 9x9 (the default), 13x13, 19x19, general, gpu, smoke, alphazero, or a TOML file; later ones
    /// override earlier ones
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
    /// Have this model label the run's first games, and then fade out
    #[arg(long, value_name = "MODEL")]
    teacher: Option<String>,
    /// Test every new net on the problems in this file, archive or folder
    #[arg(long, value_name = "DIR")]
    problems: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    positions: PositionFlags,
}

impl Choices {
    pub fn overrides(&self, shared: &Shared) -> anyhow::Result<Overrides> {
        let mut overrides = self.settings.overrides(&self.presets, &self.game, shared)?;
        self.positions.add_to(&mut overrides)?;
        overrides.set_by_flag("--teacher", "teacher.model", self.teacher.as_ref())?;
        overrides.set_by_flag("--problems", "problems.folder", self.problems.as_ref())?;
        let bounds = [
            self.minutes.map(Budget::Minutes),
            self.generations.map(Budget::Generations),
            self.rows.map(Budget::Rows),
            self.evaluations.map(Budget::Evaluations),
        ];
        overrides.plan(&bounds.into_iter().flatten().collect::<Vec<_>>());
        Ok(overrides)
    }
}

impl Run {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let Start { from, choices } = self.start;
        let overrides = choices.overrides(shared)?;
        let folder = self.dir.unwrap_or_else(fresh_folder);
        let display = Display::new();
        let listener = |event: Event| display.show(event);
        let context = shared.context(&listener)?;
        let run = match &self.fork {
            Some(parent) => kosumi_pipeline::Run::fork(&folder, &overrides, parent, &context)?,
            None => kosumi_pipeline::Run::open(&folder, &overrides, from.as_deref(), &context)?,
        };
        if self.prepare {
            return status::show(&Status::of(&folder, run.state())?, shared);
        }
        let name = quoted(folder.display());
        let config = run.config().at(run.state().rows);
        let net = run.history().net().unwrap_or(&config.net.size);
        note(introduction(&folder, &config, net, run.state(), &context));
        if config.workers.only && !run.state().plan.finished {
            note(format_args!("Its games come from `kosumi worker {name}`."));
        }
        if choices.presets.iter().any(|preset| preset == "gpu") && context.device().gpu().is_none()
        {
            warn("the gpu preset is running on the CPU; --device wgpu says what is missing");
        }
        display.recall(run.history());
        let state = run.work();
        display.finish();
        if let Err(Error::Store(_)) = state {
            note(format_args!(
                "Every finished generation is safe. Once the error below is mended:\n  kosumi run --dir {name}"
            ));
        }
        let state = state?;

        status::show(&Status::of(&folder, &state)?, shared)?;
        match write_report(&folder, Some(REPORT_TIME_LIMIT)) {
            Ok(file) => note(format_args!("\nIts report:\n  {}", file.display())),
            Err(error) => warn(format_args!("there is no report: {error}")),
        }
        let game = config.game;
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

fn introduction(
    folder: &Path,
    config: &Config,
    net: &str,
    state: &State,
    context: &Context,
) -> String {
    let folder = folder.display();
    let plan = state.plan;
    if plan.finished {
        return format!(
            "The run in {folder} has finished its plan. Add --minutes or --generations to train it further."
        );
    }
    let left = plan.left(state.work());
    let hundredths_of_minutes = (left.seconds / 0.6).round();
    let bounds = [
        (hundredths_of_minutes / 100.0, "minute"),
        (left.generations, "generation"),
        (left.rows, "row"),
        (left.evaluations, "evaluation"),
    ];
    let finite = bounds.iter().filter(|(amount, _)| amount.is_finite());
    let bounds: Vec<_> = finite.map(|&(amount, unit)| counted(amount, unit)).collect();
    format!(
        "{} a {net} net on {} in {folder}, on {}{}, for {}.\nCtrl-C stops it, and `kosumi run --dir {}` goes on.",
        if state.generation == 0 { "Training" } else { "Resuming" },
        games(config),
        counted(context.threads(), "thread"),
        context.device().gpu().map_or(String::new(), |gpu| format!(" and {gpu}")),
        if bounds.is_empty() { "as long as you like".into() } else { bounds.join(" or ") },
        quoted(&folder),
    )
}

/// The boards and the rules that self-play is to end up with.
fn games(config: &Config) -> String {
    fn listed<T: ToString>(choices: Vec<T>, own: T) -> String {
        let names: Vec<_> = choices.iter().map(T::to_string).collect();
        if names.is_empty() { own.to_string() } else { names.join(", ") }
    }
    let mut sizes: Vec<_> = config.mix.sizes.choices().collect();
    sizes.sort();
    let rules = listed(config.mix.rules.choices().collect(), config.game.rules);
    format!("{} under {rules} rules", listed(sizes, config.game.size))
}
