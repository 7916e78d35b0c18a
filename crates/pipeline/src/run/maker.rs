//! The stage that makes generations: it gathers games, has the learner train on them, and hands
//! self-play the new nets. It touches no files, so it can run ahead of what is saved.

use std::time::Instant;

use kosumi_models::Backend;
use kosumi_net::Weights;
use kosumi_runs::document::Document;
use kosumi_runs::{Files, Metrics, State, ThreadSeconds};

use super::diagnostics::TrainingTrace;
use super::game_set::GameSet;
use super::generation::Generation;
use super::learner::Learner;
use super::matches::MatchTerms;
use super::playing::{PlayingNet, PlayingNets};
use super::shared::Shared;
use super::teaching;
use crate::cores::{Claim, Cores, Task};
use crate::error::Error;

/// Nets are published between rounds only so often that it takes this share of training's time.
const PUBLISHING_SHARE: f64 = 0.02;

/// Where a generation's games come from.
pub(super) trait GameSource: Sync {
    /// Whether games are played while training goes on.
    const OVERLAPS_TRAINING: bool;

    /// Adds to the `games` of a `generation`, for the next round of training.
    fn gather(&mut self, generation: &Generation, games: &mut GameSet) -> Result<Round, Error>;

    /// The rows that wait for later rounds, if self-play wants cores to make more.
    fn waiting_rows(&self) -> Option<u64>;
}

/// A stretch of training, after which self-play gets the new net.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// By its end, the steps for so many of the generation's rows are taken.
    pub rows: u64,
    /// Whether the generation has all the games that it will get.
    pub has_all_games: bool,
}

/// A generation that is trained, and has yet to play its matches and be saved.
pub(super) struct Made {
    pub metrics: Metrics,
    pub games: GameSet,
    pub weights: Weights,
    /// The steps that those weights have been trained for.
    pub steps: u64,
    pub checkpoints: Files,
    pub trace: TrainingTrace,
    /// The oldest generation whose rows were in the window at its end.
    pub window_start: u32,
    /// The generation by whose pace it was scheduled.
    pub pace: Option<Metrics>,
    /// Whether the plan is finished with it.
    pub is_last: bool,
}

pub(super) struct Maker<'a> {
    shared: &'a Shared<'a>,
    learner: Learner,
    publisher: Publisher<'a>,
    terms: MatchTerms,
    /// The run with every generation that is made, whether it is saved or not. It knows nothing of
    /// the gate's results.
    state: State,
    /// The last generation that was made since the run was opened. Earlier ones may have been made
    /// on another machine, so they say nothing of the pace on this one.
    last: Option<Metrics>,
}

impl<'a> Maker<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        nets: &'a PlayingNets,
        learner: Learner,
        terms: MatchTerms,
        state: State,
    ) -> Maker<'a> {
        let publisher = Publisher { shared, nets, not_before: Instant::now() };
        Maker { shared, learner, publisher, terms, state, last: None }
    }

    /// Makes the next generation, unless the run is stopped first.
    pub fn make<S: GameSource>(&mut self, source: &mut S) -> Result<Option<Made>, Error> {
        let Maker { shared, learner, publisher, terms, state, last } = self;
        let cores = &shared.cores;
        let config = shared.config.at(state.rows);
        let mut generation = Generation::after(state, &config, last.as_ref(), shared);
        let number = generation.number();
        let began = generation.now();
        let mut metrics =
            Metrics { format_version: Metrics::VERSION, generation: number, ..Metrics::default() };
        let trained = train_in_rounds(&mut generation, source, learner, publisher, &mut metrics)?;
        let Some((games, trace)) = trained else { return Ok(None) };

        let is_spent = generation.schedule.is_spent(generation.work_done(1.0));
        if let Some(growth) = &mut metrics.growth
            && generation.schedule.is_challenge_due(is_spent, generation.now())
        {
            growth.challenge = cores.in_full_pool(|| learner.challenge(&generation, terms))?;
            if generation.is_cancelled() {
                return Ok(None);
            }
        }
        let (weights, checkpoints) = cores.run(Task::BetweenSteps, 1, |_| {
            let weights = learner.weights()?;
            publisher.publish(weights.clone(), number, learner.steps());
            Ok::<_, Error>((weights, learner.checkpoints()?))
        })?;
        metrics.net = weights.architecture().to_string();
        metrics.lifetime_samples = learner.lifetime_samples(&weights);
        metrics.seconds = generation.now();
        if S::OVERLAPS_TRAINING {
            metrics.overlapped = true;
            metrics.selfplay_seconds = metrics.seconds - began;
        }
        metrics.thread_seconds = take_thread_seconds(cores);

        let is_last = is_spent || generation.is_closing();
        state.add_generation(&metrics);
        Ok(Some(Made {
            pace: last.replace(metrics.clone()),
            metrics,
            games,
            weights,
            steps: learner.steps(),
            checkpoints,
            trace,
            window_start: learner.window_start(),
            is_last,
        }))
    }
}

/// Gathers a `generation`'s games and trains on them, and notes both in the `metrics`. Returns the
/// games and the training's trace, unless the run is stopped first.
fn train_in_rounds(
    generation: &mut Generation,
    source: &mut impl GameSource,
    learner: &mut Learner,
    publisher: &mut Publisher,
    metrics: &mut Metrics,
) -> Result<Option<(GameSet, TrainingTrace)>, Error> {
    let began = generation.now();
    let mut games = GameSet::new(generation.number(), generation.config.run.saved_games);
    let mut training =
        generation.cores.run(Task::BetweenSteps, 1, |_| learner.begin(generation))?;
    while !generation.is_cancelled() {
        let earlier_games = games.episodes.len();
        let round = source.gather(generation, &mut games)?;
        if let Some(teacher) = &publisher.shared.teacher {
            teaching::teach(teacher, generation, &mut games.episodes, earlier_games)?;
        }
        teaching::pass_on_credit(learner.provenance(), &mut games.episodes[earlier_games..]);
        generation.has_all_games = round.has_all_games;
        generation.played = games.totals();
        metrics.selfplay_seconds = generation.now() - began;
        let take_in = |_: &Claim| learner.take_in(generation, &mut training, &games.episodes);
        generation.cores.run(Task::BetweenSteps, 1, take_in)?;
        learner.train(generation, &mut training, round.rows, || source.waiting_rows())?;
        if round.has_all_games && round.rows == generation.played.rows {
            break;
        }
        publisher.publish_if_due(learner, generation.state.generation)?;
    }
    if generation.is_cancelled() {
        return Ok(None);
    }
    if generation.played.rows == 0 && generation.state.rows == 0 && generation.is_closing() {
        let text = "the plan was too short to finish a single game, so nothing was learned";
        generation.context.notice(text);
    }
    games.add_to(metrics);
    let trace = learner.finish(generation, training, source.waiting_rows(), metrics)?;
    Ok(Some((games, trace)))
}

/// The time that making a generation has had. The saver adds that of its matches and its files.
fn take_thread_seconds(cores: &Cores) -> ThreadSeconds {
    ThreadSeconds {
        selfplay: cores.take_seconds(Task::SelfPlay),
        teaching: cores.take_seconds(Task::Teaching),
        training: cores.take_seconds(Task::Training),
        between_steps: cores.take_seconds(Task::BetweenSteps),
        intake: cores.take_seconds(Task::Intake),
        ..ThreadSeconds::default()
    }
}

/// Hands the learner's nets to self-play.
struct Publisher<'a> {
    shared: &'a Shared<'a>,
    nets: &'a PlayingNets,
    /// No net is published in the middle of a generation before this time.
    not_before: Instant,
}

impl Publisher<'_> {
    /// Publishes the `learner`'s net as it stands, somewhere after the end of a `generation`.
    fn publish_if_due(&mut self, learner: &Learner, generation: u32) -> Result<(), Error> {
        let steps = learner.steps();
        let is_new = self.nets.current().steps != Some(steps) && steps > 0;
        if self.shared.config.workers.only || !is_new || Instant::now() < self.not_before {
            return Ok(());
        }
        self.not_before = self.shared.cores.run(Task::BetweenSteps, 1, |_| {
            let began = Instant::now();
            self.publish(learner.weights()?, generation, steps);
            Ok::<_, Error>(began + began.elapsed().div_f64(PUBLISHING_SHARE))
        })?;
        Ok(())
    }

    fn publish(&self, weights: Weights, generation: u32, steps: u64) {
        // Workers read their nets from the store.
        if !self.shared.config.workers.only {
            let network = self.shared.context.device().network(weights);
            self.nets.publish(PlayingNet { network, generation, steps: Some(steps) });
        }
    }
}
