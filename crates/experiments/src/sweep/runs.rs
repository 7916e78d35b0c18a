//! The runs of a sweep: their names and settings, and training them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use kosumi_pipeline::{Context, Event, Overrides};
use kosumi_runs::State;
use kosumi_store::Store;

use super::design::Design;
use super::start::Start;
use crate::error::{Error, Mistake};
use crate::seed::seed_for;

/// A variant's name is cut to so many characters in the names of its runs.
const LONGEST_NAME: usize = 160;

/// A change to a sweep's base, whose effect is measured.
#[derive(Clone)]
pub struct Variant {
    /// What the results call the variant.
    pub name: String,
    /// The settings that the variant changes.
    pub changes: Overrides,
}

/// One run of a sweep.
pub(super) struct SweepRun {
    pub name: String,
    /// The indices of the variants that this run has.
    pub variants: Vec<usize>,
    pub overrides: Overrides,
}

/// Lays out so many `repeats` of a `design`.
pub(super) fn plan(
    base: &Overrides,
    variants: &[Variant],
    design: Design,
    repeats: u32,
    seed: u32,
) -> Result<Vec<SweepRun>, Error> {
    if design == Design::Screen
        && let Some(key) = shared_key(variants)
    {
        return Err(Mistake::SharedKey(key).into());
    }
    let mut runs: Vec<SweepRun> = Vec::new();
    for repeat in 1..=repeats {
        for (index, chosen) in design.runs(variants.len()).into_iter().enumerate() {
            let stem = match (design, &chosen[..]) {
                (Design::Screen, _) => format!("screen{index:02}"),
                (_, &[variant]) => file_name(&variants[variant].name),
                _ => "base".into(),
            };
            let name = format!("{stem}-{repeat}");
            if runs.iter().any(|other| other.name == name) {
                return Err(Mistake::SameVariantName(stem).into());
            }
            let mut overrides = base.clone();
            for &variant in &chosen {
                overrides.append(&variants[variant].changes);
            }
            overrides.set_by_flag("--seed", "run.seed", Some(seed_for(seed, &[&name])))?;
            runs.push(SweepRun { name, variants: chosen, overrides });
        }
    }
    Ok(runs)
}

/// A setting that more than one of the `variants` changes.
fn shared_key(variants: &[Variant]) -> Option<String> {
    let keys = |variant: &Variant| -> BTreeSet<String> {
        variant.changes.texts().map(|(_, key, _)| key.to_owned()).collect()
    };
    let mut changed = BTreeSet::new();
    variants.iter().flat_map(keys).find(|key| !changed.insert(key.clone()))
}

/// What every system allows of `name` in a file's name.
fn file_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() || "=.-".contains(c) { c } else { '_' };
    name.trim_start_matches(['.', '/']).chars().map(safe).take(LONGEST_NAME).collect()
}

/// The threads that each of so many `jobs` gets.
pub(super) fn threads_of_each(jobs: usize, context: &Context) -> usize {
    context.threads() / jobs.clamp(1, context.threads())
}

/// Finishes the plans of the `runs` of the sweep in `folder`. So many `jobs` train at once, each on
/// its share of the context's threads.
pub(super) fn train(
    folder: &Path,
    runs: &[SweepRun],
    start: &Start,
    jobs: usize,
    context: &Context,
) -> Result<(), Error> {
    let threads = threads_of_each(jobs, context);
    let jobs = jobs.clamp(1, context.threads());
    let queue = Mutex::new(runs.iter());
    let trained = Mutex::new(0);
    let next_run = || queue.lock().expect("no thread panicked").next();
    let job = || -> Result<(), Error> {
        let job_context = context.clone().with_threads(threads).map_err(Mistake::Jobs)?;
        while let Some(run) = next_run().filter(|_| !context.is_cancelled()) {
            // A failure empties the queue, so that the other jobs begin no further run.
            let state = run
                .train(folder, start, &job_context)
                .inspect_err(|_| while next_run().is_some() {})?;
            let mut trained = trained.lock().expect("no thread panicked");
            *trained += usize::from(state.plan.finished);
            context.emit(Event::SweepTrained { done: *trained, total: runs.len() });
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let jobs: Vec<_> = (0..jobs).map(|_| scope.spawn(job)).collect();
        jobs.into_iter().try_for_each(|job| job.join().expect("no thread panicked"))
    })
}

impl SweepRun {
    /// The run's own folder, inside that of its `sweep`.
    pub fn folder(&self, sweep: &Path) -> PathBuf {
        Store::at(sweep).path(&format!("runs/{}", self.name))
    }

    fn train(&self, sweep: &Path, start: &Start, context: &Context) -> Result<State, Error> {
        let listener =
            |event: Event| context.emit(Event::SweepRun { name: &self.name, event: &event });
        let context = context.clone().with_listener(&listener);
        Ok(start.open(&self.folder(sweep), &self.overrides, &context)?.work()?)
    }
}
