//! The part of a run that tests a new net against the best one, and what follows from the result.

use kosumi_evaluator::{Contestant, Score, Sprt, match_records};
use kosumi_runs::document::{self, Document};
use kosumi_runs::layout::{MATCH_GAMES, MATCH_RESULTS};
use kosumi_runs::{Files, GateResult, Opponent, State};

use super::generation::Generation;
use super::matches::MatchTerms;
use crate::config::{GateMode, GateSettings};
use crate::error::Error;
use crate::event::{Event, Phase};

/// Plays gating matches.
pub(super) struct Gate {
    terms: MatchTerms,
    /// Whether the run began from random weights.
    began_untrained: bool,
}

/// A gating match that was played.
pub(super) struct GateMatch {
    pub result: GateResult,
    /// The result and a few of the games, to be saved with the generation.
    pub files: Files,
}

impl Gate {
    pub fn new(terms: MatchTerms, began_untrained: bool) -> Gate {
        Gate { terms, began_untrained }
    }

    /// Whether a `generation`'s net passes although its match is skipped. So soon after random
    /// weights, twice the training is sure to have helped.
    pub fn passes_unplayed(&self, generation: &Generation) -> bool {
        self.began_untrained && generation.schedule.skips_young_match()
    }

    pub fn terms(&self) -> &MatchTerms {
        &self.terms
    }

    /// Plays the `candidate` against the best net, unless the gate is off.
    pub fn play(
        &self,
        generation: &Generation,
        candidate: &Contestant,
    ) -> Result<Option<GateMatch>, Error> {
        let terms = &self.terms;
        if terms.settings.mode == GateMode::Off {
            return Ok(None);
        }
        let began = generation.now();
        generation.report(Phase::Gate, 1.0);
        let incumbent = generation.state.best;
        let best = terms.contestant(incumbent, generation.network(incumbent)?);
        let test = terms.sequential_test();
        let arena = terms.arena(terms.most_games(), generation.seed(Phase::Gate));
        let must_end =
            || generation.schedule.is_gate_overdue(generation.now()) || generation.is_cancelled();
        let played = generation.play(&arena, [candidate, &best], &must_end, |&score| {
            let opponent = &Opponent::Net(incumbent);
            generation.context.emit(Event::Match { opponent, score, most: arena.games });
            test.decision(&score).is_none()
        })?;

        let result = GateResult {
            format_version: GateResult::VERSION,
            candidate: generation.number(),
            incumbent,
            score: played.score,
            log_ratio: test.log_ratio(&played.score),
            passed: passes(&test, &played.score, &terms.settings),
            seconds: generation.now() - began,
        };
        let mut files = vec![(MATCH_RESULTS, document::to_bytes(&result))];
        let saved = played.games.len().min(generation.config.run.saved_games as usize);
        if saved > 0 {
            let records = match_records(&played.games[..saved], [candidate.name(), best.name()]);
            files.push((MATCH_GAMES, records.into()));
        }
        Ok(Some(GateMatch { result, files }))
    }
}

/// Where the plan's end cuts a match short, its few games say less than that the new net has had
/// more training. So it passes unless they show it to be weaker, or the gate is strict.
fn passes(test: &Sprt, score: &Score, settings: &GateSettings) -> bool {
    let was_cut_short = score.games() < 2 * settings.max_pairs;
    test.decision(score).unwrap_or(match settings.mode {
        GateMode::Publish if was_cut_short => score.games() == 0 || score.elo().high > 0.0,
        _ => score.games() > 0 && test.log_ratio(score) > 0.0,
    })
}

/// Chooses the best net and the one for self-play, once the newest has `passed` the gate, failed it,
/// or not met it.
pub(super) fn promote(state: &mut State, passed: Option<bool>, settings: &GateSettings) {
    match passed.or((settings.mode == GateMode::Off).then_some(true)) {
        Some(true) => {
            state.best = state.generation;
            state.failures = 0;
        }
        Some(false) => state.failures += 1,
        None => {}
    }
    state.playing = if trusts_newest(state, settings) { state.generation } else { state.best };
}

/// Whether self-play may use nets that have not passed the gate.
pub(super) fn trusts_newest(state: &State, settings: &GateSettings) -> bool {
    settings.mode != GateMode::Strict && state.failures < settings.rollback_after
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    /// The best net and the playing one after each of some generations.
    fn history(mode: GateMode, verdicts: &[Option<bool>]) -> Vec<(u32, u32)> {
        let mut state = State::fresh();
        let settings = GateSettings { mode, ..Config::default().gate };
        let after = |&passed: &Option<bool>| {
            state.generation += 1;
            promote(&mut state, passed, &settings);
            (state.best, state.playing)
        };
        verdicts.iter().map(after).collect()
    }

    #[test]
    fn a_match_that_is_cut_short_rejects_a_net_only_on_evidence() {
        let passes = |mode, pairs: [u32; 5]| {
            let settings = GateSettings { mode, ..Config::default().gate };
            let losses = 2 * pairs[0] + pairs[2];
            let wins = 2 * pairs[4] + pairs[2];
            let score = Score { wins, losses, pairs, ..Score::default() };
            passes(&Sprt::new(-50.0, 0.0, 0.1).unwrap(), &score, &settings)
        };
        assert!(
            passes(GateMode::Publish, [1, 0, 1, 0, 0])
                && !passes(GateMode::Strict, [1, 0, 1, 0, 0])
        );
        assert!(passes(GateMode::Publish, [0; 5]) && !passes(GateMode::Strict, [0; 5]));
        assert!(!passes(GateMode::Publish, [20, 0, 2, 0, 0]));
        assert!(!passes(GateMode::Publish, [5, 0, 0, 0, 0]));
        assert!(!passes(GateMode::Publish, [16, 0, 23, 0, 11]));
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
