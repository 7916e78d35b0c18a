//! The match that a new net must hold its own in, and what follows from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_evaluator::{Arena, Contestant, Sprt};
use kosumi_net::Network;
use kosumi_player::Limit;

use super::Run;
use crate::document::write_json;
use crate::layout::{MATCH_GAMES, MATCH_RESULTS};
use crate::stages::match_records;
use crate::{Error, Event, GateMode, GateResult, GateSettings, Phase, Rival, State, Work};

impl Run<'_> {
    /// The time to keep for the last match: what its games should take, or a tenth of the plan.
    pub(super) fn gate_reserve(&self) -> f64 {
        let (gate, total) = (&self.config.gate, self.state.plan.budget.seconds);
        // A match evaluates one position at a time, at about half the speed of self-play's batches.
        let visits = f64::from(gate.visits) / f64::from(self.config.selfplay.visits + 1);
        let games = self.last.games as f64;
        let larger = self.config.game.size.area() as f64 * games / self.last.points as f64;
        let sent = self.last.deliveries.iter().map(|sent| sent.seconds * sent.threads as f64);
        let elsewhere = sent.sum::<f64>() / rayon::current_num_threads() as f64;
        let per_game =
            2.0 * visits * larger.powi(2) * (self.last.selfplay_seconds + elsewhere) / games;
        if gate.mode == GateMode::Off {
            0.0
        } else {
            (total / 10.0).min(2.0 * f64::from(gate.max_pairs) * per_game)
        }
    }

    /// Whether the net in the making plays matches even if it is not the last.
    pub(super) fn is_match_due(&self) -> bool {
        let (every, generation) = (self.config.gate.every, self.state.generation + 1);
        generation.is_multiple_of(every) || (generation < every && generation.is_power_of_two())
    }

    /// The net of a `generation` as it plays matches.
    pub(super) fn contestant(&self, generation: u32, network: Arc<dyn Network>) -> Contestant {
        let limit = Limit::visits(self.config.gate.visits);
        Contestant::network(format!("Kosumi {generation}"), network, limit)
    }

    /// A match of up to so many `games`, on the run's terms.
    pub(super) fn arena(&self, games: u32, seed: u64) -> Result<Arena, Error> {
        let mut arena = Arena::new(self.config.game.setup()?, games, seed);
        arena.positions = self.positions.with_share(self.config.positions.match_share);
        Ok(arena)
    }

    pub(super) fn sequential_test(&self) -> Sprt {
        let GateSettings { elo0, elo1, error, .. } = self.config.gate;
        Sprt::new(elo0, elo1, error).expect("the settings were checked")
    }

    /// Plays the `new` net against the best, unless the gate is off or `stop` is set first.
    pub(super) fn gate(
        &self,
        new: &Contestant,
        done: Work,
        stop: &AtomicBool,
    ) -> Result<Option<GateResult>, Error> {
        let (settings, generation, began) =
            (&self.config.gate, self.state.generation + 1, self.clock.seconds());
        if settings.mode == GateMode::Off {
            return Ok(None);
        }
        self.report(Phase::Gate, done);
        let test = self.sequential_test();
        let best = self.contestant(self.state.best, self.network(self.state.best)?);
        let arena = self.arena(2 * settings.max_pairs, self.seed(Phase::Gate))?;
        let played = arena.play([new, &best], |&score| {
            let (rival, most) = (&Rival::Net(self.state.best), arena.games);
            (self.listener)(Event::Match { rival, score, most });
            test.decision(&score).is_none()
                && self.seconds_left() > 0.0
                && !stop.load(Ordering::Relaxed)
        })?;
        if stop.load(Ordering::Relaxed) {
            return Ok(None);
        }

        let log_ratio = test.log_ratio(&played.score);
        let (incumbent, seconds) = (self.state.best, self.clock.seconds() - began);
        let result = GateResult {
            format_version: 1,
            candidate: generation,
            incumbent,
            score: played.score,
            log_ratio,
            passed: log_ratio > 0.0,
            seconds,
        };
        write_json(&self.store, &MATCH_RESULTS.name(generation), &result)?;
        let saved = &played.games[..played.games.len().min(self.config.run.saved_games as usize)];
        if !saved.is_empty() {
            self.store.put(
                &MATCH_GAMES.name(generation),
                match_records(saved, [new.name(), best.name()]).as_bytes(),
            )?;
        }
        Ok(Some(result))
    }
}

/// Chooses the best net and the one for self-play, once the newest has `passed` the gate, failed it,
/// or not met it.
pub(super) fn promote(state: &mut State, passed: Option<bool>, settings: &GateSettings) {
    match passed.or((settings.mode == GateMode::Off).then_some(true)) {
        Some(true) => (state.best, state.failures) = (state.generation, 0),
        Some(false) => state.failures += 1,
        None => {}
    }
    let trusts_newest =
        settings.mode != GateMode::Strict && state.failures < settings.rollback_after;
    state.playing = if trusts_newest { state.generation } else { state.best };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    /// The best net and the playing one after each of some generations.
    fn history(mode: GateMode, verdicts: &[Option<bool>]) -> Vec<(u32, u32)> {
        let (mut state, settings) = (State::new(), GateSettings { mode, ..Config::default().gate });
        let after = |&passed: &Option<bool>| {
            state.generation += 1;
            promote(&mut state, passed, &settings);
            (state.best, state.playing)
        };
        verdicts.iter().map(after).collect()
    }

    #[test]
    fn the_three_modes() {
        let verdicts = [Some(true), None, Some(false), Some(false), None, Some(true)];
        assert_eq!(
            history(GateMode::Strict, &verdicts),
            [(1, 1), (1, 1), (1, 1), (1, 1), (1, 1), (6, 6)]
        );
        assert_eq!(
            history(GateMode::Publish, &verdicts),
            [(1, 1), (1, 2), (1, 3), (1, 1), (1, 1), (6, 6)]
        );
        assert_eq!(history(GateMode::Off, &[None, None]), [(1, 1), (2, 2)]);
    }
}
