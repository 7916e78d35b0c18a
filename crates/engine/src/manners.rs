//! What stands between a search's best move and the one played: variety, passing and resigning.

use kosumi_net::Value;
use kosumi_player::{Candidate, Player};
use kosumi_rules::{Color, Game, Move, Phase, Point, PointSet, Symmetry};
use rand::Rng;
use rand::seq::IndexedRandom;

/// An opening move is as good as the best within this utility, and within these points.
const AS_GOOD: (f32, f32) = (0.04, 0.5);
/// A move is hopeless below this chance and this lead.
const HOPELESS: (f32, f32) = (0.02, -3.0);
/// Hopeless moves in a row after which it resigns.
const PATIENCE: u32 = 3;
/// One such move is enough. A server may start a new process for every move.
const DESPERATE: (f32, f32) = (0.002, -20.0);

/// In the opening, any well searched move that is as good as the best.
pub(crate) fn varied(game: &Game, candidates: &[Candidate], rng: &mut impl Rng) -> Option<Move> {
    let is_opening = game.board().occupied().len() < game.size().width().min(game.size().height());
    let best = candidates.first().filter(|best| is_opening && best.mv != Move::Pass)?;
    let weight = |other: &Candidate| {
        let is_as_good = best.utility - other.utility <= AS_GOOD.0
            && best.value.lead - other.value.lead <= AS_GOOD.1
            && other.visits > best.visits / 8
            && other.mv != Move::Pass;
        f64::from(other.visits) * f64::from(is_as_good)
    };
    candidates.choose_weighted(rng, weight).ok().map(|chosen| chosen.mv)
}

/// `mv`, unless it passes too early or plays on too long. If it `cleans_up`, or if the rules count
/// every stone, it captures dead stones before it passes.
pub(crate) fn timely(player: &mut Player, game: &Game, mv: Move, cleans_up: bool) -> Move {
    let opponents = game.board().stones(!game.to_move());
    let cleans_up = cleans_up || !game.rules().removes_dead_stones();
    if game.phase() != Phase::Main || (mv != Move::Pass && game.passes() == 0) {
        return mv;
    }
    let survey = player.survey(game);
    let open: PointSet = (survey.open & game.legal_points())
        .iter()
        .filter(|&point| liberties_after(game, point) > 1)
        .collect();
    match mv {
        Move::Pass if !open.is_empty() => likeliest(player, game, open).map_or(mv, Move::Play),
        Move::Pass if cleans_up => capturing_move(game, survey.dead & opponents),
        _ if !cleans_up && open.is_empty() && survey.is_clear => Move::Pass,
        _ => mv,
    }
}

/// The one of these `points` that the policy likes best.
pub(crate) fn likeliest(player: &mut Player, game: &Game, points: PointSet) -> Option<Point> {
    let policy = player.evaluate(game, Symmetry::IDENTITY).policy;
    let shares = policy.iter().filter_map(|&(mv, share)| Some((mv.point()?, share)));
    let among = shares.filter(|&(point, _)| points.contains(point));
    among.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(point, _)| point)
}

fn liberties_after(game: &Game, point: Point) -> usize {
    let mut board = *game.board();
    board.place(game.to_move(), point);
    board.liberties_of(board.chain(point)).len()
}

/// A move that takes a liberty from the `dead` stones, or a pass if there is none.
fn capturing_move(game: &Game, dead: PointSet) -> Move {
    (game.board().liberties_of(dead) & game.legal_points())
        .iter()
        .filter(|&point| liberties_after(game, point) > 0)
        .max_by_key(|&point| liberties_after(game, point))
        .map_or(Move::Pass, Move::Play)
}

/// One player's count of hopeless moves in a row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hope(u32);

impl Hope {
    /// Takes note of the `outlook` in `game`, and says whether to resign.
    pub fn is_gone(&mut self, game: &Game, outlook: Value) -> bool {
        // A handicap is meant to take most of the game to make up. Some servers play its stones as moves.
        let played = game.moves().take_while(|&(color, _)| color == Color::Black).count();
        let handicap = (game.setup().handicap + played.saturating_sub(1)).min(4);
        let is_early = game.turn() < game.size().area() * (2 + handicap) / 8;
        let is_below =
            |(chance, lead)| !is_early && 1.0 - outlook.loss < chance && outlook.lead < lead;
        self.0 = if is_below(HOPELESS) { self.0 + 1 } else { 0 };
        self.0 >= PATIENCE || is_below(DESPERATE)
    }
}
