//! An experiment: variants of a recipe, trained for equal budgets and rated against each other.

mod design;
mod findings;
mod manifest;
mod round_robin;
mod runs;
mod start;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use kosumi_models::{Entrant, PlayerOptions, PlayerSpec};
use kosumi_pipeline::{Config, Context, Overrides, Parent};
use kosumi_player::Limit;
use kosumi_rules::Setup;
use kosumi_runs::layout::{RESULTS_CSV, RESULTS_TABLE};
use kosumi_runs::{State, Work};
use kosumi_store::Store;

pub use self::design::Design;
pub use self::findings::Findings;
use self::manifest::{Conditions, Manifest};
use self::round_robin::RoundRobin;
use self::runs::SweepRun;
pub use self::runs::Variant;
use self::start::Start;
use crate::error::{Error, Mistake};
use crate::retired::Retired;

/// The terms of an experiment.
#[derive(Clone)]
pub struct Sweep {
    /// The settings that every run starts from, its budget among them.
    pub base: Overrides,
    /// The run that every run is a fork of. Without one, they begin from random weights.
    pub fork: Option<PathBuf>,
    /// The changes whose effects are measured.
    pub variants: Vec<Variant>,
    /// How the variants are spread over runs.
    pub design: Design,
    /// How often each run is repeated, on another seed.
    pub seeds: u32,
    /// The number of runs that train at once, each on its share of the threads.
    pub jobs: usize,
    /// About how many games each run plays against the others.
    pub games: u32,
    /// The search for each move of a match.
    pub limit: Limit,
    /// Whether networks resign the games of a match.
    pub resign: bool,
    /// Players of fixed strength, which every run also meets.
    pub anchors: Vec<PlayerSpec>,
    /// The games that each run plays against each anchor.
    pub anchor_games: u32,
}

impl Sweep {
    /// Trains and plays whatever `folder` still lacks, and writes `results.md` and `results.csv`
    /// there. It finds nothing if the `context` is cancelled first.
    pub fn work(&self, folder: &Path, context: &Context) -> Result<Option<Findings>, Error> {
        let store = Store::at(folder);
        let start = Start::of(&store, self.fork.as_deref())?;
        let threads = runs::threads_of_each(self.jobs, context);
        let base = start.settings_with(&self.base, threads)?;
        if base.run.budget() == Work::default() {
            return Err(Mistake::NoBudget.into());
        }
        let setup = base.game.setup()?;
        let seed = base.run.seed.unwrap_or_else(rand::random);
        let mut manifest = Manifest::open(&store, seed, self.describe_terms())?;
        let runs =
            runs::plan(&self.base, &self.variants, self.design, self.seeds, manifest.seed())?;
        let settings: Result<Vec<_>, _> =
            runs.iter().map(|run| start.settings_with(&run.overrides, threads)).collect();
        let settings = settings?;
        manifest.enter_fork(self.fork.as_deref().map(Parent::name_of))?;
        for run in &runs {
            manifest.enter_run(&run.name, run.overrides.to_string())?;
        }
        let states: Result<Vec<_>, _> =
            runs.iter().map(|run| State::read_if_present(&Store::at(run.folder(folder)))).collect();
        manifest.enter_conditions(conditions(&base, threads), &states?)?;
        // An anchor that cannot play should say so before hours of training.
        let anchors = self.load_anchors(&setup, &runs, context)?;
        let mut retired = Retired::default();
        for (spec, anchor) in self.anchors.iter().zip(&anchors) {
            retired.check(spec, anchor, &mut manifest.book, context);
            if !retired.contains(anchor.name()) {
                manifest.enter_anchor(anchor)?;
            }
        }
        let _lease = store.lease()?;
        manifest.save()?;

        start.prepare(&settings, context)?;
        runs::train(folder, &runs, &start, self.jobs, context)?;
        if context.is_cancelled() {
            return Ok(None);
        }
        let mut players = Vec::new();
        for run in &runs {
            let net = start.result_of(&run.folder(folder))?;
            let entrant =
                Entrant::of_model(&run.name, net, &self.player_options(), context.device());
            // A run that has been trained further, or anew, plays all of its games again.
            manifest.book.replace(&run.name, &entrant.identity);
            players.push(entrant.contestant);
        }
        players.extend(anchors.into_iter().map(|anchor| anchor.contestant));
        let names: Vec<_> = players.iter().map(|player| player.name().to_owned()).collect();
        let round_robin = RoundRobin {
            setup,
            players,
            retired,
            runs: runs.len(),
            games: self.games,
            anchor_games: self.anchor_games,
        };
        let Some(matches) = context.install(|| round_robin.play(&mut manifest, context))? else {
            return Ok(None);
        };

        let findings = Findings::of(self.design, &self.variants, &runs, &names, &matches);
        store.put(RESULTS_TABLE, format!("{findings}\n").as_bytes())?;
        store.put(RESULTS_CSV, findings.to_csv().as_bytes())?;
        Ok(Some(findings))
    }

    /// How the games are played, in the words that the manifest stores.
    fn describe_terms(&self) -> String {
        let time = self.limit.time.map_or(String::new(), |time| format!(" in {time:?}"));
        let resigning = if self.resign { ", resigning" } else { "" };
        format!("{} visits{time}{resigning}", self.limit.visits)
    }

    fn player_options(&self) -> PlayerOptions {
        PlayerOptions { resign: self.resign, ..PlayerOptions::new(self.limit) }
    }

    fn load_anchors(
        &self,
        setup: &Setup,
        runs: &[SweepRun],
        context: &Context,
    ) -> Result<Vec<Entrant>, Error> {
        let mut names: BTreeSet<_> = runs.iter().map(|run| run.name.as_str()).collect();
        let mut anchors = Vec::new();
        for spec in &self.anchors {
            if !names.insert(spec.name()) {
                return Err(Mistake::SamePlayerName(spec.name().into()).into());
            }
            let anchor = spec.load(&self.player_options(), 0, context.device())?;
            anchor.contestant.check(setup, &|| false)?;
            anchors.push(anchor);
        }
        Ok(anchors)
    }
}

/// What runs with these `base` settings on so many `threads` have in common.
fn conditions(base: &Config, threads: usize) -> Conditions {
    let mut conditions = base.texts();
    conditions.remove("run.seed");
    // Only a budget in minutes buys more work with more threads.
    if base.run.minutes > 0.0 {
        conditions.insert("threads".into(), threads.to_string());
    }
    conditions
}
