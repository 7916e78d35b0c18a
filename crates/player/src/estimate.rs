//! The result of a game that stopped before its end.
//!
//! A network's lead can be many points off even on a finished board, where its moves are still
//! good. So a game that is near its end is played out and counted. Far from the end the errors of
//! those moves add up to more than that of the lead.

use kosumi_rules::{ByColor, Color, Count, Game, Move, Outcome};

use crate::chooser::{Action, MoveChooser, Style};
use crate::effort::{Effort, SYMMETRIES};
use crate::ownership::Ownership;
use crate::player::Player;
use crate::request::{Limit, Request};
use crate::survey::Survey;

/// A game is far from its end while more than this share of the board is open.
const FAR_FROM_THE_END: f32 = 0.3;
/// Then the lead is averaged over this many moves, in each of so many lines.
const MOVES_AHEAD: usize = 12;
const LINES_AHEAD: usize = 3;
/// The moves of one line have, together, the visits of this many full searches.
const SEARCHES_PER_LINE: u32 = 4;
/// Those of a continuation have as many on a board of this area, and fewer on a larger one, where
/// continuations are longer and their number matters more.
const SMALL_AREA: u32 = 81;
/// A game near its end is played out until this many continuations have the same result, or there
/// are the most.
const AGREEING_CONTINUATIONS: usize = 3;
const MOST_CONTINUATIONS: usize = 8;
/// If they never agree and differ by more than these points, they turn on blunders and the lead is nearer the truth.
const WIDEST_SCATTER: f32 = 10.0;
/// Besides one for each neutral point, a continuation is expected to take this many moves.
const SPARE_MOVES: usize = 4;
/// A continuation is cut off after this many moves for each point of the board.
const LONGEST_CONTINUATION: f32 = 0.5;
/// A network's lead has a say near the end too, if its standard deviation over the symmetries of the
/// board is less than these points.
const SHARP_LEAD: f32 = 0.4;
/// It chooses among the continuations, and overrules them all if it differs from their result by more
/// than this, with a search and without.
const OVERRULING_LEAD: f32 = 0.75;

/// One way in which a game could have been finished.
pub(crate) struct Continuation {
    /// Who holds each point at its end.
    pub ownership: Ownership,
    /// White's margin then, with the real komi.
    pub white_margin: f32,
}

/// How carefully a game is played out.
#[derive(Clone, Copy)]
pub(crate) enum Care {
    /// Each move is the policy's first choice, which is enough to show what lives.
    Policy,
    /// Each move is one that an engine would play, so that no point is thrown away. The first moves
    /// share these visits equally, and any beyond the expected number have one each.
    Engine { visits: u32, expected_moves: usize },
}

pub(crate) fn is_far_from_the_end(game: &Game, survey: &Survey) -> bool {
    let in_play = survey.open | (survey.unsettled & game.board().empty());
    in_play.len() as f32 > FAR_FROM_THE_END * game.size().area() as f32
}

/// The possible result of `game` that is nearest to this lead.
pub(crate) fn nearest_outcome(game: &Game, white_lead: f32) -> Outcome {
    let count = Count::new(game, Default::default());
    let possible = count.white_margin();
    Outcome::Counted { white_margin: possible + (white_lead - possible).round() }
}

impl Player {
    /// White's lead in `game`: the median over some lines of the mean lead along each.
    pub(crate) fn lead_after_some_moves(&mut self, game: &Game, effort: Effort) -> f32 {
        let start = self.even_restart(game, game.to_move());
        let visits = effort.search.visits.saturating_mul(SEARCHES_PER_LINE) / MOVES_AHEAD as u32;
        let glanced = self.glance(&start, SYMMETRIES).white_lead;
        let mut means = Vec::new();
        for _ in 0..LINES_AHEAD {
            self.forget();
            let mut line = start.clone();
            let mut leads = vec![glanced];
            while line.turn() < MOVES_AHEAD && line.ending().is_none() && !effort.is_late() {
                let mv = self.careful_move(&line, visits, effort);
                leads.push(line.to_move().sign() * self.outlook().lead);
                line.play_unchecked(mv);
            }
            means.push(leads.iter().sum::<f32>() / leads.len() as f32);
        }
        median(means) + extra_komi(game, &start)
    }

    /// Continuations of `game`, begun by each side in turn. The player who is to move in a record
    /// has often passed, and the order of the last moves hardly matters.
    pub(crate) fn finish_in_several_ways(
        &mut self,
        game: &Game,
        survey: &Survey,
        effort: Effort,
    ) -> Vec<Continuation> {
        let neutral = game.board().empty() - survey.territory.black - survey.territory.white;
        let area = (game.size().area() as u32).max(SMALL_AREA);
        let visits = effort.search.visits.saturating_mul(SEARCHES_PER_LINE * SMALL_AREA) / area;
        let care = Care::Engine { visits, expected_moves: neutral.len() + SPARE_MOVES };
        let mut continuations: Vec<Continuation> = Vec::new();
        let firsts = [game.to_move(), !game.to_move()].into_iter().cycle();
        for first in firsts.take(MOST_CONTINUATIONS) {
            let Some(latest) = self.play_on(game, first, care, effort) else { break };
            continuations.push(latest);
            let margins: Vec<f32> = continuations.iter().map(|each| each.white_margin).collect();
            if have_agreement(&margins) {
                break;
            }
        }
        continuations
    }

    /// Plays `game` out with `first` to begin, unless time runs out.
    pub(crate) fn play_on(
        &mut self,
        game: &Game,
        first: Color,
        care: Care,
        effort: Effort,
    ) -> Option<Continuation> {
        if effort.is_late() {
            return None;
        }
        self.forget();
        let mut line = self.even_restart(game, first);
        line.set_cleanup_phases(false);
        let most_moves = (LONGEST_CONTINUATION * game.size().area() as f32) as usize + SPARE_MOVES;
        while line.ending().is_none() && line.turn() < most_moves {
            if effort.is_late() {
                return None;
            }
            let mv = match care {
                Care::Policy => self.choose(&line, Limit::visits(1)),
                Care::Engine { visits, expected_moves } if line.turn() < expected_moves => {
                    self.careful_move(&line, visits / expected_moves as u32, effort)
                }
                Care::Engine { .. } => self.careful_move(&line, 1, effort),
            };
            line.play_unchecked(mv);
        }
        let survey = self.survey(&line, Limit::visits(1));
        let living = |color| line.board().stones(color) - survey.verdict.dead;
        let holds = ByColor::from_fn(|color| living(color) | survey.territory[color]);
        Some(Continuation {
            ownership: Ownership::certain(game.size(), holds),
            white_margin: Count::new(&line, survey.verdict).white_margin()
                + extra_komi(game, &line),
        })
    }

    /// White's margin at the end of `game`, from the `margins` of its continuations, or else `as_it_stands`.
    pub(crate) fn final_margin(
        &mut self,
        game: &Game,
        margins: &[f32],
        as_it_stands: f32,
        effort: Effort,
    ) -> f32 {
        let counted = consensus(margins, as_it_stands);
        if effort.is_late() {
            return counted;
        }
        let start = self.even_restart(game, game.to_move());
        let glance = self.glance(&start, SYMMETRIES);
        let glanced = glance.white_lead + extra_komi(game, &start);
        if are_scattered(margins) {
            return glanced;
        }
        if glance.lead_deviation >= SHARP_LEAD {
            return counted;
        }
        self.choose(&start, effort.search);
        let searched = start.to_move().sign() * self.outlook().lead + extra_komi(game, &start);
        let middle = median(vec![counted, glanced, searched]);
        let reached = margins.iter().copied().find(|margin| (margin - middle).abs() < 0.5);
        reached.unwrap_or(if (middle - counted).abs() > OVERRULING_LEAD { middle } else { counted })
    }

    /// The move that an engine would play after so many `visits`.
    fn careful_move(&mut self, game: &Game, visits: u32, effort: Effort) -> Move {
        let request = Request::new(Limit { visits: visits.max(1), ..effort.search });
        self.search(game, &request, || effort.is_late());
        match MoveChooser::new(0).choose(self, game, &request, Style::default()) {
            Action::Play(mv) => mv,
            Action::Resign => Move::Pass,
        }
    }
}

/// What White gets in the `real` game beyond the komi of the `even` one.
fn extra_komi(real: &Game, even: &Game) -> f32 {
    real.setup().komi.points() - even.setup().komi.points()
}

/// Whether enough of the `margins` are the same.
fn have_agreement(margins: &[f32]) -> bool {
    let agreeing = |margin: &f32| margins.iter().filter(|&other| other == margin).count();
    margins.iter().any(|margin| agreeing(margin) >= AGREEING_CONTINUATIONS)
}

/// Whether the most continuations were played, and their `margins` still say little of the result.
fn are_scattered(margins: &[f32]) -> bool {
    let lowest = margins.iter().copied().fold(f32::INFINITY, f32::min);
    let is_wide = margins.iter().any(|margin| margin - lowest > WIDEST_SCATTER);
    margins.len() >= MOST_CONTINUATIONS && !have_agreement(margins) && is_wide
}

/// The one of the `margins` that has most others near it. A blunder in one continuation is so left
/// out. Among equals it is the nearest to the `fallback`, which is the answer if there are none.
fn consensus(margins: &[f32], fallback: f32) -> f32 {
    let support = |margin: f32| -> f32 {
        margins.iter().map(|other| 1.0 / (1.0 + (other - margin).abs())).sum()
    };
    let nearness = |margin: f32| -(margin - fallback).abs();
    let best = margins.iter().copied().max_by(|&a, &b| {
        support(a).total_cmp(&support(b)).then(nearness(a).total_cmp(&nearness(b)))
    });
    best.unwrap_or(fallback)
}

/// The middle one of an odd number of `values`.
fn median(mut values: Vec<f32>) -> f32 {
    values.sort_by(f32::total_cmp);
    values[values.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::{are_scattered, consensus};

    #[test]
    fn a_blunder_in_some_continuations_is_left_out() {
        assert_eq!(consensus(&[2.5, -70.5, 2.5, 3.5, -68.5], 9.0), 2.5);
        assert_eq!(consensus(&[2.5, -11.5], -10.0), -11.5);
        assert_eq!(consensus(&[], 4.0), 4.0);
    }

    #[test]
    fn continuations_are_scattered_only_if_they_are_many_far_apart_and_without_agreement() {
        let blunders = [-10.0, 7.0, 29.0, 59.0, 63.0, 63.0, 86.0, 96.0];
        assert!(are_scattered(&blunders));
        assert!(!are_scattered(&blunders[..4]));
        assert!(!are_scattered(&[-1.0, -74.0, -71.0, -2.0, -118.0, -1.0, -72.0, -1.0]));
        assert!(!are_scattered(&[1.0, 2.0, 2.0, 3.0, 5.0, 6.0, 7.0, 7.0]));
    }
}
