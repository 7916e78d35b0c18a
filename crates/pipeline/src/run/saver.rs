//! The stage that takes each generation that is made, in order, through its matches and onto the
//! disk. It alone writes to the run's folder and its manifest.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use kosumi_data::Judge;
use kosumi_models::Backend;
use kosumi_net::{CpuNetwork, Network};
use kosumi_replay::shard;
use kosumi_report::{Examination, tensorboard, warnings};
use kosumi_runs::layout::{EVENTS, GAMES, METRICS, NETS, ROWS};
use kosumi_runs::{Archive, Files, History, Metrics, Retention, State, document};
use kosumi_trainer::TrainError;

use super::diagnostics;
use super::gate::{self, Gate};
use super::generation::Generation;
use super::maker::Made;
use super::playing::PlayingNets;
use super::rater::Rater;
use super::shared::Shared;
use crate::cores::Task;
use crate::error::Error;
use crate::event::Event;

const BYTES_PER_MEGABYTE: f64 = 1e6;

/// What the run has saved.
pub(super) struct RunFolder {
    pub archive: Archive,
    pub state: State,
    pub history: History,
}

pub(super) struct Saver<'a> {
    pub shared: &'a Shared<'a>,
    pub nets: &'a PlayingNets,
    pub folder: &'a mut RunFolder,
    pub gate: Gate,
    pub rater: Rater,
}

impl Saver<'_> {
    /// Plays the matches that are due, and saves the generation. It breaks if no later one may
    /// follow: this one finished the plan, or a stop cut its matches short and it was dropped.
    pub fn save(&mut self, mut made: Made) -> Result<ControlFlow<()>, Error> {
        let mut files = self.examine_and_encode(&mut made)?;
        let pace = made.pace.take();
        let state = &self.folder.state;
        let config = self.shared.config.at(state.rows);
        let mut generation = Generation::after(state, &config, pace.as_ref(), self.shared);
        generation.played = made.games.totals();
        generation.has_all_games = true;

        let challenge = made.metrics.growth.as_ref().and_then(|growth| growth.challenge);
        let has_grown = challenge.is_some_and(|challenge| challenge.passed);
        if made.is_last || has_grown || generation.schedule.is_match_due() {
            let cores = generation.cores;
            files.extend(cores.in_full_pool(|| self.play_matches(&generation, &mut made))?);
            if generation.is_cancelled() {
                return Ok(ControlFlow::Break(()));
            }
        }
        let verdict = made.metrics.gate.map(|gate| gate.passed);
        let passed = verdict.or(self.gate.passes_unplayed(&generation).then_some(true));
        self.commit(made.metrics, files, passed, made.is_last)?;
        self.prune(made.window_start)?;
        if made.is_last {
            return Ok(ControlFlow::Break(()));
        }
        self.nets.follow_gate(self.shared, &self.folder.state)?;
        Ok(ControlFlow::Continue(()))
    }

    /// Notes the new net's opening and its answers to the lessons, and the generation's diagnostics.
    /// Returns the files of its games and weights.
    fn examine_and_encode(&self, made: &mut Made) -> Result<Files, Error> {
        let Shared { config, context, store, cores, .. } = self.shared;
        let _core = cores.claim(Task::Saving, 1);
        let network = Arc::new(CpuNetwork::new(made.weights.clone()));
        let examination = Examination::of(&mut *network.evaluator(), config.game.setup()?);
        if !examination.is_finite() {
            let what = "the new net's policy".into();
            return Err(TrainError::Diverged { step: made.steps, what }.into());
        }
        made.metrics.opening = examination.opening;
        made.metrics.lessons = examination.lessons;
        made.metrics.problems = Judge::new(network, 1).score(&self.shared.problems);
        let first_network = context.device().network(made.trace.first_weights.clone());
        let update_ratios = made.trace.update_ratios.clone();
        made.metrics.diagnostics =
            diagnostics::measure(&*first_network, &made.games.episodes, update_ratios);

        let rows_file = store.path(&ROWS.name(made.metrics.generation));
        let rows =
            shard::write(&made.games.episodes).map_err(|cause| Error::file(rows_file, cause))?;
        let mut files = vec![(ROWS, rows)];
        let records = made.games.records();
        if !records.is_empty() {
            files.push((GAMES, records.into()));
        }
        files.push((NETS, made.weights.to_bytes()));
        files.append(&mut made.checkpoints);
        Ok(files)
    }

    /// Has the new net meet the gate and then be rated, and returns the gate's files.
    fn play_matches(&self, generation: &Generation, made: &mut Made) -> Result<Files, Error> {
        let network = generation.context.device().network(made.weights.clone());
        let candidate = self.gate.terms().contestant(generation.number(), network);
        let gated = self.gate.play(generation, &candidate)?;
        made.metrics.gate = gated.as_ref().map(|gated| gated.result);
        // A gate that has run into the plan's end serves as its last.
        made.is_last |= generation.is_closing();
        let incumbent = made.metrics.gate.map(|gate| gate.incumbent);
        let history = &self.folder.history;
        let rated = self.rater.rate(generation, history, &candidate, incumbent, made.is_last);
        rated.add_to(&mut made.metrics);
        Ok(gated.map(|gated| gated.files).unwrap_or_default())
    }

    /// Writes a generation, whose net may have `passed` the gate. It counts once the manifest has been replaced.
    fn commit(
        &mut self,
        mut metrics: Metrics,
        mut files: Files,
        passed: Option<bool>,
        is_last: bool,
    ) -> Result<(), Error> {
        let shared = self.shared;
        let RunFolder { archive, state, history } = &mut *self.folder;
        let core = shared.cores.claim(Task::Saving, 1);
        metrics.seconds = shared.clock.seconds();
        metrics.thread_seconds.matches = shared.cores.take_seconds(Task::Matches);
        metrics.thread_seconds.saving = shared.cores.take_seconds(Task::Saving);
        metrics.rating = history.add(&metrics);
        // Fitting the ratings is slow, and only a generation with matches can change them.
        let find_warnings =
            if metrics.is_rated() { warnings::find } else { warnings::in_games_and_losses };
        let warnings = find_warnings(history);
        // Other work has the core while this thread waits for the disk.
        drop(core);

        files.push((METRICS, (document::to_line(&metrics) + "\n").into()));
        let event_file = tensorboard::file_for(archive, metrics.generation);
        if event_file.is_none() {
            files.push((EVENTS, tensorboard::new_file(&metrics)));
        }
        archive.save(metrics.generation, &files, &|text| shared.context.notice(text))?;
        state.add_generation(&metrics);
        state.plan.finished = is_last;
        gate::promote(state, passed, &shared.config.gate);
        archive.commit(state)?;
        shared.saved_generation.store(metrics.generation, Ordering::Release);

        if let Some(first) = event_file {
            tensorboard::append(archive, first, &metrics)?;
        }
        shared.context.emit(Event::Generation(&metrics));
        shared.inbox.clear_away(&metrics.deliveries)?;
        for warning in warnings {
            shared.warn_once(&warning.to_string());
        }
        Ok(())
    }

    /// Deletes the files that the run no longer keeps, which spares rows from the `window_start` on.
    fn prune(&mut self, window_start: u32) -> Result<(), Error> {
        let settings = &self.shared.config.run;
        let megabytes = settings.kept_megabytes;
        let retention = Retention {
            nets: settings.kept_nets,
            most_bytes: (megabytes > 0.0).then_some((megabytes * BYTES_PER_MEGABYTE) as u64),
            window_start,
        };
        let RunFolder { archive, state, history } = &mut *self.folder;
        if !retention.prune(archive, state, history)? {
            let text = "the files that the run needs are larger than `run.kept_megabytes`; raise that, or lower `replay.largest`";
            self.shared.warn_once(text);
        }
        Ok(())
    }
}
