//! How a game came out: the one verdict behind every count that a user sees.

use kosumi_rules::{
    Board, ByColor, Color, Count, Ending, Game, Outcome, Phase, PointSet, Scoring, Verdict,
};

use crate::effort::{Effort, SYMMETRIES};
use crate::estimate::{self, Care, Continuation};
use crate::ownership::Ownership;
use crate::player::Player;
use crate::referee;
use crate::request::Limit;
use crate::survey::{self, Prospects, Survey};

/// The random playouts, with each side to begin, that give a second opinion on a game that ended.
const RANDOM_PLAYOUTS: usize = 24;
/// The continuations by the bare policy that give a third, half of them begun by each side.
const POLICY_CONTINUATIONS: usize = 4;
/// A chain whose owner's share of its points is below this, from -1 to 1, is dead whatever the shapes
/// say. Between this and 0 it is in doubt.
const SURELY_DEAD: f32 = -0.5;
/// Inside the eye of a seki, a chain is dead only below this.
const CAPTURED_IN_SEKI: f32 = -0.8;
/// A record that is nearly closed stopped where its players saw nothing left to gain. Its last moves
/// change the result by at most these points, and half of the open ones. A continuation that changes
/// more has found a flaw that the players did not.
const LARGEST_FINISH: f32 = 4.0;
/// The count of such a record as it stands weighs as much as so many continuations. It decides where
/// they scatter, as those of a weak network do.
const VOTES_AS_IT_STANDS: usize = 2;

/// How a game came out, or would if it were played to the end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judgement {
    /// The state of the stones.
    pub verdict: Verdict,
    /// The result.
    pub outcome: Outcome,
    /// Whether the result rests on moves that were never played.
    pub is_estimate: bool,
}

impl Judgement {
    /// The count of `game` as it stands, given the `verdict`.
    pub fn counted(game: &Game, verdict: Verdict) -> Judgement {
        let outcome = match game.ending() {
            Some(Ending::Cycle) => Outcome::NoResult,
            _ => Count::new(game, verdict).outcome(),
        };
        Judgement { verdict, outcome, is_estimate: false }
    }
}

impl Player {
    /// A limit that is enough to [`judge`](Player::judge) with.
    pub const JUDGING: Limit = Limit { visits: 100, time: None };

    /// Judges `game`. One that passes have ended is counted as it stands, less its dead stones. For
    /// any other the result is estimated, unless nothing is left to play for.
    ///
    /// The visits of the `limit` are those of each search, and its time is for the whole.
    pub fn judge(&mut self, game: &Game, limit: Limit) -> Judgement {
        let effort = Effort::new(limit);
        let all_alive = || Verdict::with_dead(game.board(), PointSet::EMPTY);
        if game.ending().is_some() {
            if game.phase() == Phase::SecondCleanup {
                let verdict = referee::verdict(game, PointSet::EMPTY);
                return Judgement { outcome: game.score(), ..Judgement::counted(game, verdict) };
            }
            if !game.rules().removes_dead_stones() {
                return Judgement::counted(game, all_alive());
            }
        }
        let progress = self.set_aside();
        let prospects = self.prospects(game, SYMMETRIES, effort.search);
        let judgement = match game.ending() {
            Some(_) => Judgement::counted(game, self.final_verdict(game, &prospects, effort)),
            None => self.judge_unfinished(game, prospects, effort),
        };
        self.take_up(progress);
        judgement
    }

    /// The verdict on a game that its players have ended. They have agreed on the borders, so the view
    /// of the position as it stands weighs as much as the policy's and random play together.
    fn final_verdict(&mut self, game: &Game, prospects: &Prospects, effort: Effort) -> Verdict {
        let present = prospects.mean();
        if !prospects.is_from_net || effort.is_late() {
            return verdict(game, &present);
        }
        let firsts = Color::BOTH.into_iter().cycle().take(POLICY_CONTINUATIONS);
        let continuations: Vec<Continuation> =
            firsts.filter_map(|first| self.play_on(game, first, Care::Policy, effort)).collect();
        let random = survey::mean(&survey::random_prospects(game, RANDOM_PLAYOUTS));
        let others = Ownership::mean([&random, &final_ownership(&continuations, &present)]);
        verdict(game, &Ownership::mean([&present, &others]))
    }

    fn judge_unfinished(&mut self, game: &Game, prospects: Prospects, effort: Effort) -> Judgement {
        let present = prospects.mean();
        let survey = Survey::new(game, prospects);
        let has_play_left = !(survey.open | survey.unsettled).is_empty();
        let stones_count_as_they_stand = !game.rules().removes_dead_stones();
        let with_dead = |ownership: &Ownership| match stones_count_as_they_stand {
            true => Verdict::with_dead(game.board(), PointSet::EMPTY),
            false => verdict(game, ownership),
        };
        if !has_play_left && (stones_count_as_they_stand || !survey.prospects.is_from_net) {
            return Judgement::counted(game, with_dead(&present));
        }
        if estimate::is_far_from_the_end(game, &survey) {
            let white_lead = self.lead_after_some_moves(game, effort);
            let outcome = estimate::nearest_outcome(game, white_lead);
            // Groups that have no eyes yet are still fighting, and are in no seki.
            let verdict = Verdict { dead: with_dead(&present).dead, ..Verdict::default() };
            return Judgement { verdict, outcome, is_estimate: true };
        }

        let continuations = self.finish_in_several_ways(game, &survey, effort);
        let played = final_ownership(&continuations, &present);
        let counts = [&present, &played].map(|ownership| Count::new(game, with_dead(ownership)));
        if has_no_finishing_moves(game, &survey) {
            return Judgement {
                is_estimate: has_play_left,
                ..Judgement::counted(game, counts[1].verdict)
            };
        }
        let margins = plausible_margins(&survey, &continuations, &counts);
        let white_margin = self.final_margin(game, &margins, counts[1].white_margin(), effort);

        let distance = |count: &Count| (count.white_margin() - white_margin).abs();
        let count = if distance(&counts[0]) < distance(&counts[1]) { counts[0] } else { counts[1] };
        let mut verdict = count.verdict;
        let change = (white_margin - count.white_margin()).round() as i32;
        // The last moves mostly cost points: they are connections that a player is forced to make.
        verdict.finishing = ByColor { black: -change.max(0), white: change.min(0) };
        Judgement { is_estimate: has_play_left || change != 0, ..Judgement::counted(game, verdict) }
    }
}

/// Whether no last move could gain or lose a point. Under area scoring a connection inside a territory
/// costs nothing, so that is so once every border is closed and no stone's life is at stake.
fn has_no_finishing_moves(game: &Game, survey: &Survey) -> bool {
    let stones_at_stake = survey.unsettled & game.board().occupied();
    game.rules().scoring == Scoring::Area && (survey.open | stones_at_stake).is_empty()
}

/// White's margins in the `continuations`. On a board that is nearly closed they are only those near to
/// one of its `counts` as it stands, and if nothing is unsettled the last count has votes too.
fn plausible_margins(
    survey: &Survey,
    continuations: &[Continuation],
    counts: &[Count],
) -> Vec<f32> {
    let mut margins: Vec<f32> = continuations.iter().map(|each| each.white_margin).collect();
    if survey.is_nearly_closed {
        let reach = LARGEST_FINISH + survey.open.len() as f32 / 2.0;
        let is_near = |margin: f32, count: &Count| (margin - count.white_margin()).abs() <= reach;
        margins.retain(|&margin| counts.iter().any(|count| is_near(margin, count)));
        if let Some(count) = counts.last().filter(|_| survey.unsettled.is_empty()) {
            margins.extend([count.white_margin(); VOTES_AS_IT_STANDS]);
        }
    }
    margins
}

/// The mean ownership at the ends of the `continuations`, or the `present` one if there are none.
fn final_ownership(continuations: &[Continuation], present: &Ownership) -> Ownership {
    match continuations {
        [] => present.clone(),
        _ => Ownership::mean(continuations.iter().map(|continuation| &continuation.ownership)),
    }
}

/// The verdict that follows from the expected `ownership`. The shapes decide a chain that is in
/// doubt: it is dead only if it stands in the opponent's territory, and would not be in a seki there.
fn verdict(game: &Game, ownership: &Ownership) -> Verdict {
    let board = game.board();
    let surely_dead = ownership.chains_below(board, SURELY_DEAD);
    let doubtful = ownership.chains_below(board, 0.0) - surely_dead;
    let seki_if_alive = Verdict::with_dead(board, surely_dead).seki;
    let dead = surely_dead | enclosed(board, surely_dead, doubtful - seki_if_alive);

    // A net can take a seki for a living group with dead stones in it.
    let known_seki = Verdict::with_dead(board, dead).seki;
    let beside_seki = board.connected(board.around(known_seki), board.empty() | dead);
    let dead = dead - (board.uncapturable(dead) - beside_seki);

    // Stones in the eye of a seki stay, since capturing them would spoil that eye.
    let verdict = referee::verdict(game, dead);
    let eyes_in_seki = board.connected(board.around(verdict.seki), board.empty() | verdict.dead);
    let hosts_only_seki = |eye: &PointSet| (board.around(*eye) - *eye - verdict.seki).is_empty();
    let guests: PointSet =
        board.parts(eyes_in_seki).filter(hosts_only_seki).flat_map(|eye| eye.iter()).collect();
    let uncaptured = guests - ownership.chains_below(board, CAPTURED_IN_SEKI);
    referee::verdict(game, dead - uncaptured)
}

/// Those of the `doubtful` stones that would lie in the opponent's territory, if they came off with
/// the `dead`.
fn enclosed(board: &Board, dead: PointSet, doubtful: PointSet) -> PointSet {
    let of_color = |color: Color| {
        let own = doubtful & board.stones(color);
        let mut cleared = *board;
        cleared.set(dead | own, None);
        own & cleared.surrounded_by(!color)
    };
    of_color(Color::Black) | of_color(Color::White)
}
