//! From a finished search to what is played. Matches, GTP and the terminal game all come through
//! here, so a match measures what an engine plays.

use kosumi_rules::{ByColor, Game, Move, Symmetry};
use kosumi_search::Candidate;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use crate::careless;
use crate::passing::Proposal;
use crate::player::Player;
use crate::request::Request;
use crate::resigning::{ResignTracker, Resigning};

/// An opening move that is as good as the best has at most this much less utility.
const AS_GOOD_UTILITY: f32 = 0.04;
/// An opening move that is as good as the best leads by at most this many points less.
const AS_GOOD_POINTS: f32 = 0.5;
/// An opening move that is as good as the best has more than the best's visits divided by this.
const AS_GOOD_VISIT_DIVISOR: u32 = 8;

/// What a player does on its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// It plays a stone, or passes.
    Play(Move),
    /// It gives up the game.
    Resign,
}

/// How a player departs from its search's best move. By default it does so only to pass at the
/// right time.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    /// When it resigns, if ever.
    pub resigning: Option<Resigning>,
    /// Whether it chooses at random among opening moves that are about as good.
    pub varies: bool,
    /// The temperature at which it draws its moves from the policy on 9x9, to play weakly. On larger
    /// boards it is nearer to 1.
    pub temperature: Option<f32>,
    /// Whether it captures dead stones before it passes, although the rules would remove them.
    pub cleans_up: bool,
}

/// Chooses the moves of one game.
#[derive(Clone, Debug)]
pub struct MoveChooser {
    trackers: ByColor<ResignTracker>,
    rng: Xoshiro256PlusPlus,
}

impl MoveChooser {
    /// The `seed` fixes its random choices.
    pub fn new(seed: u64) -> MoveChooser {
        MoveChooser { trackers: ByColor::default(), rng: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    /// Forgets the hopeless moves so far, for a new game or one that was taken back.
    pub fn reset(&mut self) {
        self.trackers = ByColor::default();
    }

    /// What to do in `game`, which the `player` has just searched as the `request` asked.
    pub fn choose(
        &mut self,
        player: &mut Player,
        game: &Game,
        request: &Request,
        style: Style,
    ) -> Action {
        let tracker = &mut self.trackers[game.to_move()];
        if style.resigning.is_some_and(|rule| tracker.resigns(game, player.outlook(), rule)) {
            return Action::Resign;
        }
        let mut mv = player.choice();
        if style.varies {
            mv = self.varied_opening(game, &player.candidates()).unwrap_or(mv);
        }
        let may_end_game = mv == Move::Pass || game.passes() > 0;
        if let Some(temperature) = style.temperature.filter(|_| !may_end_game) {
            let evaluation = player.evaluate(game, Symmetry::IDENTITY);
            let temperature = careless::temperature_on(game.size(), temperature);
            mv = careless::draw(&evaluation, temperature, mv, &mut self.rng);
        }
        Action::Play(Proposal { game, request, mv, cleans_up: style.cleans_up }.reviewed(player))
    }

    /// In the opening, any well searched move that is as good as the best.
    fn varied_opening(&mut self, game: &Game, candidates: &[Candidate]) -> Option<Move> {
        let shorter_side = game.size().width().min(game.size().height());
        let is_opening = game.board().occupied().len() < shorter_side;
        let best = candidates.first().filter(|best| is_opening && best.mv != Move::Pass)?;
        let weight = |other: &Candidate| {
            let is_as_good = best.utility - other.utility <= AS_GOOD_UTILITY
                && best.value.lead - other.value.lead <= AS_GOOD_POINTS
                && other.visits > best.visits / AS_GOOD_VISIT_DIVISOR
                && other.mv != Move::Pass;
            if is_as_good { f64::from(other.visits) } else { 0.0 }
        };
        candidates.choose_weighted(&mut self.rng, weight).ok().map(|chosen| chosen.mv)
    }
}
