//! What a run does next, and how it divides what is left of its plan so that the plan holds.
//!
//! Everything here is a pure function of the settings, the plan and the work done. The time is an
//! argument, `now`, in seconds on the run's clock. A plan in minutes is laid out like this:
//!
//! ```text
//! now                                      closing                        end
//!  |-- self-play --|-- training --| ...      |-- last gate --|-- last rating --|
//!  '-------------- spare time ---------------'
//! ```
//!
//! On several threads self-play and training overlap, and both go on until the plan is closing.

use kosumi_runs::{Metrics, State, Work};

use super::quota::Quota;
use crate::config::{Config, GateMode};
use crate::games::Totals;

/// A gate that is soon decided leaves its time unused, so this is the most of a plan that is kept
/// for the last one.
const GATE_SHARE: f64 = 0.035;
/// A short plan may keep so many seconds for its last gate instead.
const SHORT_GATE_SECONDS: f64 = 7.0;
/// Those seconds may be at most this share of the plan.
const SHORT_GATE_SHARE: f64 = 0.1;
/// With less than this share of a plan to spare, no further generation begins.
const LEAST_SPARE_SHARE: f64 = 0.005;
/// The share of the ratings' time that is saved up for a plan's last net.
const LAST_NET_SHARE: f64 = 0.5;
/// The most games on the ladder for a plan's last net.
pub(super) const MOST_LAST_LADDER_GAMES: u32 = 300;
/// A match evaluates one position at a time, which is about so many times as slow as self-play's
/// batches.
const UNBATCHED_SLOWDOWN: f64 = 2.0;
/// A young net's match waits for this many rows, times what it costs beyond one on 9x9.
const ROWS_PER_MATCH_COST: f64 = 8000.0;

/// The facts from which the next generation is scheduled.
#[derive(Clone, Copy)]
pub(super) struct Schedule<'a> {
    pub config: &'a Config,
    /// The run as it stands before the generation, with its plan.
    pub state: &'a State,
    /// The last generation that this process made, whose pace the next is taken to keep.
    pub last: Option<&'a Metrics>,
    pub threads: usize,
    /// Whether nets are rated on the ladder.
    pub has_ladder: bool,
}

impl<'a> Schedule<'a> {
    /// The run's work, once it has trained on this `share` of what the next generation `played`.
    pub fn work_done(&self, now: f64, played: Totals, share: f64) -> Work {
        let saved = self.state.work();
        Work {
            seconds: now,
            generations: saved.generations + share,
            rows: saved.rows + share * played.rows as f64,
            evaluations: saved.evaluations + share * played.evaluations as f64,
        }
    }

    /// Whether this much `work` reaches a bound of the plan.
    pub fn is_spent(&self, work: Work) -> bool {
        self.state.plan.progress(work) >= 1.0
    }

    /// Whether a plan in minutes has no time for another generation.
    pub fn is_closing(&self, now: f64) -> bool {
        self.spare_seconds(now) < LEAST_SPARE_SHARE * self.state.plan.budget.seconds
    }

    /// Whether the next generation's net plays matches even if it is not the last.
    pub fn is_match_due(&self) -> bool {
        let is_regular = (self.state.generation + 1).is_multiple_of(self.config.gate.every);
        is_regular || (self.has_young_match() && !self.skips_young_match())
    }

    /// Young nets change fast, so before the first regular match the powers of two have one too.
    fn has_young_match(&self) -> bool {
        let generation = self.state.generation + 1;
        generation < self.config.gate.every && generation.is_power_of_two()
    }

    /// Whether the next generation would have such a match, but on this board it would take longer
    /// than all the training so far. A strict gate skips none, since self-play waits for it.
    pub fn skips_young_match(&self) -> bool {
        let rows = self.state.rows + self.config.run.rows_per_generation;
        let rows_needed = ROWS_PER_MATCH_COST * (self.config.relative_game_cost() - 1.0);
        self.has_young_match()
            && self.config.gate.mode != GateMode::Strict
            && (rows as f64) < rows_needed
    }

    /// Whether a larger net, if there is one, plays the run's own in the next generation. It gets a
    /// last chance when the plan `is_spent`.
    pub fn is_challenge_due(&self, is_spent: bool, now: f64) -> bool {
        let is_regular = (self.state.generation + 1).is_multiple_of(self.config.grow.every);
        (is_spent || is_regular) && !self.is_closing(now)
    }

    /// The limits on the self-play of a generation that begins `now`.
    pub fn quota(&self, now: f64) -> Quota {
        let spare = self.spare_seconds(now);
        let seconds_for_games = match self.last_with_games() {
            None => spare / 2.0,
            Some(last) if last.deliveries.is_empty() => {
                spare / (1.0 + last.train_seconds / last.selfplay_seconds)
            }
            // Workers play on during training, so the time spent waiting says nothing of the rows.
            Some(last) => spare - last.train_seconds,
        };
        let left = self.state.plan.left(self.state.work());
        Quota {
            rows: self.config.run.rows_per_generation,
            plan_rows: left.rows,
            plan_evaluations: left.evaluations,
            deadline: now + seconds_for_games,
            closing: now + spare,
        }
    }

    /// The time until the plan's end, which is infinite if no time bounds it.
    pub fn seconds_left(&self, now: f64) -> f64 {
        self.state.plan.left(Work { seconds: now, ..self.state.work() }).seconds
    }

    /// The time until the plan's last matches must begin, which may be infinite or negative.
    pub fn spare_seconds(&self, now: f64) -> f64 {
        self.seconds_left(now) - self.gate_reserve() - self.rating_reserve()
    }

    /// Whether a gate must end, to leave time for rating the plan's last net.
    pub fn is_gate_overdue(&self, now: f64) -> bool {
        self.seconds_left(now) <= self.rating_reserve()
    }

    /// The seconds that rating a net may take `now`, when all earlier ratings have `spent` so many.
    pub fn rating_allowance(&self, now: f64, spent: f64, is_last: bool) -> f64 {
        let share = self.config.rating.share;
        let earned = share * now;
        if is_last {
            return (earned - spent).min(self.seconds_left(now));
        }
        let this_plan = now - self.state.plan.from.seconds;
        let saved_up = if self.has_ladder { LAST_NET_SHARE * share * this_plan } else { 0.0 };
        (earned - saved_up - spent).min(self.spare_seconds(now) / 2.0)
    }

    /// The last generation, if it finished a game and so shows a pace.
    pub fn last_with_games(&self) -> Option<&'a Metrics> {
        self.last.filter(|last| last.games > 0)
    }

    /// The time that is kept for the last gate.
    fn gate_reserve(&self) -> f64 {
        if self.config.gate.mode == GateMode::Off {
            return 0.0;
        }
        let total = self.state.plan.budget.seconds;
        let most = (GATE_SHARE * total).max(SHORT_GATE_SECONDS.min(SHORT_GATE_SHARE * total));
        self.match_seconds(2 * self.config.gate.max_pairs).map_or(most, |needed| needed.min(most))
    }

    /// The time that is kept for rating the plan's last net.
    fn rating_reserve(&self) -> f64 {
        if !self.has_ladder {
            return 0.0;
        }
        let most = LAST_NET_SHARE * self.config.rating.share * self.state.plan.budget.seconds;
        // A rung costs far less than the net that it plays, so a game counts as half of one.
        self.match_seconds(MOST_LAST_LADDER_GAMES / 2).map_or(most, |needed| needed.min(most))
    }

    /// What so many `games` between two of the run's nets should take, by the last self-play.
    fn match_seconds(&self, games: u32) -> Option<f64> {
        let last = self.last_with_games()?;
        let played = last.games as f64;
        let workers_thread_seconds: f64 =
            last.deliveries.iter().map(|sent| sent.seconds * sent.threads as f64).sum();
        let threads = self.threads as f64;
        let own_thread_seconds = match last.overlapped {
            true => last.thread_seconds.selfplay,
            false => last.selfplay_seconds * threads,
        };
        let seconds_per_game = (own_thread_seconds + workers_thread_seconds) / threads / played;
        let visit_ratio =
            f64::from(self.config.gate.visits) / f64::from(self.config.selfplay.visits + 1);
        // Both an evaluation's cost and a game's length grow with the board, hence the square.
        let area_ratio = self.config.game.size.area() as f64 * played / last.points as f64;
        Some(
            f64::from(games)
                * UNBATCHED_SLOWDOWN
                * visit_ratio
                * area_ratio.powi(2)
                * seconds_per_game,
        )
    }
}

#[cfg(test)]
mod tests {
    use kosumi_runs::Delivery;
    use kosumi_settings::Changes;

    use super::*;

    /// A run on 9x9 whose gate plays up to 100 games at the visits of self-play.
    struct Fixture {
        config: Config,
        state: State,
        last: Option<Metrics>,
    }

    impl Fixture {
        fn with_budget(budget: Work) -> Fixture {
            let mut config = Config::default();
            config.selfplay.visits = 15;
            config.gate.visits = 16;
            config.gate.max_pairs = 50;
            config.rating.share = 0.04;
            let mut state = State::fresh();
            state.replan(budget);
            Fixture { config, state, last: None }
        }

        fn of_seconds(seconds: f64) -> Fixture {
            Fixture::with_budget(Work { seconds, ..Work::default() })
        }

        /// Adds a generation that played 100 games in 3 seconds, and trained for 1.
        fn with_pace(self) -> Fixture {
            let last = Metrics {
                games: 100,
                points: 8100,
                selfplay_seconds: 3.0,
                train_seconds: 1.0,
                ..Metrics::default()
            };
            Fixture { last: Some(last), ..self }
        }

        fn schedule(&self) -> Schedule<'_> {
            Schedule {
                config: &self.config,
                state: &self.state,
                last: self.last.as_ref(),
                threads: 2,
                has_ladder: true,
            }
        }
    }

    #[track_caller]
    fn assert_near(found: f64, expected: f64) {
        assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
    }

    /// The generations that have a match under some `settings`, up to the third regular one.
    fn generations_with_matches(settings: &str) -> Vec<u32> {
        let mut changes = Changes::default();
        for setting in ["run.rows_per_generation=8000"].into_iter().chain(settings.split(' ')) {
            changes.set(setting).unwrap();
        }
        let mut run = Fixture::of_seconds(0.0);
        run.config = changes.apply(&run.config).unwrap();
        let generations = 1..=3 * run.config.gate.every;
        let is_due = |&generation: &u32| {
            run.state.generation = generation - 1;
            run.state.rows = u64::from(generation - 1) * run.config.run.rows_per_generation;
            run.schedule().is_match_due()
        };
        generations.filter(is_due).collect()
    }

    #[test]
    fn young_nets_play_at_powers_of_two_and_later_ones_at_regular_intervals() {
        assert_eq!(generations_with_matches("gate.every=10"), [1, 2, 4, 8, 10, 20, 30]);
    }

    #[test]
    fn on_large_boards_young_nets_play_only_once_they_have_had_the_rows() {
        assert_eq!(generations_with_matches("game.size=13 gate.every=20"), [4, 8, 16, 20, 40, 60]);
        assert_eq!(generations_with_matches("game.size=19 gate.every=50"), [32, 50, 100, 150]);
        assert_eq!(generations_with_matches("game.size=19 gate.every=2"), [2, 4, 6]);
        for other in ["gate.mode=strict", "run.rows_per_generation=500000"] {
            let settings = format!("game.size=19 gate.every=3 {other}");
            assert_eq!(generations_with_matches(&settings), [1, 2, 3, 6, 9], "{other}");
        }
    }

    #[test]
    fn the_first_generation_keeps_the_full_reserves_and_half_of_the_rest_for_training() {
        // The gate keeps 35 of the 1,000 seconds, and the rating keeps 20.
        let run = Fixture::of_seconds(1000.0);
        let quota = run.schedule().quota(45.0);
        assert_near(quota.closing, 945.0);
        assert_near(quota.deadline, 495.0);
    }

    #[test]
    fn later_generations_are_scheduled_at_the_pace_of_the_last() {
        // A game of a match takes 0.06 seconds, so the gate keeps 6 and the rating keeps 9.
        let mut run = Fixture::of_seconds(1000.0).with_pace();
        let quota = run.schedule().quota(185.0);
        assert_near(quota.closing, 985.0);
        assert_near(quota.deadline, 785.0);

        run.last.as_mut().unwrap().deliveries.push(Delivery::default());
        assert_near(run.schedule().quota(185.0).deadline, 984.0);
    }

    #[test]
    fn time_that_self_play_shared_with_training_does_not_count_towards_the_reserves() {
        let mut run = Fixture::of_seconds(1000.0).with_pace();
        let last = run.last.as_mut().unwrap();
        last.overlapped = true;
        last.selfplay_seconds = 4.0;
        last.thread_seconds.selfplay = 6.0;
        assert_near(run.schedule().quota(185.0).closing, 985.0);
    }

    #[test]
    fn a_short_plan_keeps_more_for_its_gate_unless_that_is_off() {
        let mut run = Fixture::of_seconds(100.0);
        assert_near(run.schedule().spare_seconds(0.0), 100.0 - 7.0 - 2.0);
        run.config.gate.mode = GateMode::Off;
        assert_near(run.schedule().spare_seconds(0.0), 100.0 - 2.0);
    }

    #[test]
    fn a_plan_in_minutes_closes_in_time_for_its_last_matches() {
        let run = Fixture::of_seconds(1000.0);
        let schedule = run.schedule();
        assert!(!schedule.is_closing(939.0) && schedule.is_closing(941.0));
        assert!(schedule.is_challenge_due(true, 939.0) && !schedule.is_challenge_due(true, 941.0));
        assert!(!schedule.is_gate_overdue(979.0) && schedule.is_gate_overdue(981.0));
    }

    #[test]
    fn a_plan_in_rows_never_looks_at_the_clock() {
        let run = Fixture::with_budget(Work { rows: 1000.0, ..Work::default() }).with_pace();
        let schedule = run.schedule();
        assert!(!schedule.is_closing(1e9) && !schedule.is_gate_overdue(1e9));
        let quota = schedule.quota(1e9);
        assert_eq!([quota.plan_rows, quota.deadline], [1000.0, f64::INFINITY]);

        let played = Totals { rows: 1000, ..Totals::default() };
        assert!(!schedule.is_spent(schedule.work_done(1e9, played, 0.5)));
        assert!(schedule.is_spent(schedule.work_done(0.0, played, 1.0)));
    }

    #[test]
    fn ratings_save_half_of_their_time_for_the_last_net() {
        let run = Fixture::of_seconds(1000.0);
        let schedule = run.schedule();
        assert_near(schedule.rating_allowance(500.0, 4.0, false), 6.0);
        assert_near(schedule.rating_allowance(500.0, 4.0, true), 16.0);
        assert_near(schedule.rating_allowance(995.0, 4.0, true), 5.0);
        assert_near(
            Schedule { has_ladder: false, ..schedule }.rating_allowance(500.0, 4.0, false),
            16.0,
        );
    }
}
