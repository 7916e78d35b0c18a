//! What every part of a run reads while a generation is made.

use std::sync::Arc;

use kosumi_evaluator::{Arena, Contestant, ContestantError, Match, Score};
use kosumi_net::Network;
use kosumi_player::Abandon;
use kosumi_runs::{Metrics, State, Work};
use kosumi_selfplay::{PlayingTeacher, SelfPlayJob};

use super::schedule::Schedule;
use super::shared::Shared;
use crate::config::Config;
use crate::context::Context;
use crate::cores::{Cores, Task};
use crate::error::Error;
use crate::event::{Event, Phase};
use crate::games::Totals;

/// The generation that a stage is working on. Parts only read it, so several threads can share one.
pub(super) struct Generation<'a> {
    /// The settings as their schedules have them for this generation.
    pub config: &'a Config,
    /// The run as it stands before this generation.
    pub state: &'a State,
    pub schedule: Schedule<'a>,
    pub context: &'a Context<'a>,
    pub cores: &'a Cores,
    /// The games that the generation has so far.
    pub played: Totals,
    /// Whether those are all of its games.
    pub has_all_games: bool,
    shared: &'a Shared<'a>,
}

impl<'a> Generation<'a> {
    /// The generation after this `state`, which is taken to keep the pace of the `last`. The
    /// `config` is the run's, [at](Config::at) the rows of that state.
    pub fn after(
        state: &'a State,
        config: &'a Config,
        last: Option<&'a Metrics>,
        shared: &'a Shared<'a>,
    ) -> Generation<'a> {
        let Shared { context, cores, has_ladder, .. } = shared;
        Generation {
            config,
            state,
            schedule: Schedule {
                config,
                state,
                last,
                threads: cores.count(),
                has_ladder: *has_ladder,
            },
            context,
            cores,
            played: Totals::default(),
            has_all_games: false,
            shared,
        }
    }

    pub fn number(&self) -> u32 {
        self.state.generation + 1
    }

    /// A seed of its own for each `phase` of each generation of each run.
    pub fn seed(&self, phase: Phase) -> u64 {
        let run_seed = u64::from(self.config.run.seed.unwrap_or(0));
        run_seed << 32 | u64::from(self.state.generation) << 2 | phase as u64
    }

    /// The games that self-play begins during this generation.
    pub fn job(&self) -> Result<SelfPlayJob, Error> {
        let mut job =
            self.config.job(self.number(), self.state.rows, self.seed(Phase::SelfPlay))?;
        job.positions = self.shared.positions.clone();
        let settings = &self.config.teacher;
        job.teacher = self.shared.teacher.as_ref().map(|teacher| PlayingTeacher {
            name: teacher.name().into(),
            network: teacher.network().clone(),
            share: settings.played_share * settings.share_at(self.state.rows),
        });
        Ok(job)
    }

    /// The run's saved net of an earlier `generation`, ready to play.
    pub fn network(&self, generation: u32) -> Result<Arc<dyn Network>, Error> {
        self.shared.saved_network(generation)
    }

    /// Plays a match on the current pool, each of whose threads claims a core while it has games.
    pub fn play(
        &self,
        arena: &Arena,
        contestants: [&Contestant; 2],
        abandon: Abandon,
        goes_on: impl Fn(&Score) -> bool + Sync,
    ) -> Result<Match, ContestantError> {
        arena.play_sharing(contestants, abandon, || self.cores.claim(Task::Matches, 1), goes_on)
    }

    /// The seconds that the run has worked.
    pub fn now(&self) -> f64 {
        self.shared.clock.seconds()
    }

    /// Whether work on the generation must stop.
    pub fn is_cancelled(&self) -> bool {
        self.shared.is_stopping()
    }

    /// Whether the plan has no time for another generation.
    pub fn is_closing(&self) -> bool {
        self.schedule.is_closing(self.now())
    }

    /// Whether the time has come for the plan's last matches.
    pub fn is_out_of_time(&self) -> bool {
        self.schedule.spare_seconds(self.now()) <= 0.0
    }

    /// The run's work, once this `share` of the training on the generation's games so far is done.
    pub fn work_done(&self, share: f64) -> Work {
        let mut work = self.schedule.work_done(self.now(), self.played, share);
        if !self.has_all_games {
            let gathered = self.played.rows as f64 / self.config.run.rows_per_generation as f64;
            work.generations = f64::from(self.state.generation) + share * gathered;
        }
        work
    }

    /// Tells the listener of a `phase`, in which this `share` of that training is done.
    /// Returns the share of the whole plan that is done.
    pub fn report(&self, phase: Phase, share: f64) -> f64 {
        let work = self.work_done(share);
        let done = self.state.plan.progress(work);
        let seconds_left = Some(self.state.plan.left(work).seconds).filter(|left| left.is_finite());
        self.context.emit(Event::Phase { generation: self.number(), phase, done, seconds_left });
        done
    }

    /// Tells the listener of something amiss, unless it has been told since the run was opened.
    pub fn warn_once(&self, text: &str) {
        self.shared.warn_once(text);
    }
}
