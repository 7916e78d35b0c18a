//! The game that the engine is in, and its manners at the board.

use std::time::Instant;

use kosumi_player::{Limit, Player, referee};
use kosumi_rules::{ByColor, Color, Game, Move, Phase, PointSet, Setup, Verdict};

use crate::clock::Clock;

/// It resigns once its chance has been below this for so many moves in a row.
const HOPELESS: (f32, u32) = (0.02, 3);

/// How an engine behaves.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The first game. Later ones keep its rules, its komi and its choice of clean-up phases.
    pub setup: Setup,
    /// The most that it searches for a move. A clock can only shorten that.
    pub limit: Limit,
    /// Whether it resigns hopeless games.
    pub resigns: bool,
}

impl Options {
    /// An engine that resigns.
    pub fn new(setup: Setup, limit: Limit) -> Options {
        Options { setup, limit, resigns: true }
    }
}

/// A player that speaks GTP.
pub struct Engine {
    pub(crate) player: Player,
    pub(crate) game: Game,
    options: Options,
    /// How each clock starts, if there are any.
    time_settings: Option<Clock>,
    pub(crate) clocks: ByColor<Option<Clock>>,
    hopeless_moves: ByColor<u32>,
    /// So that the score and the lists of stones agree, until the game changes.
    verdict: Option<Verdict>,
}

impl Engine {
    /// An engine before its first command.
    pub fn new(player: Player, options: Options) -> Engine {
        let (clocks, hopeless_moves) = Default::default();
        Engine {
            player,
            game: Game::new(options.setup),
            options,
            time_settings: None,
            clocks,
            hopeless_moves,
            verdict: None,
        }
    }

    pub(crate) fn set_game(&mut self, mut game: Game) {
        game.set_cleanup_phases(self.options.setup.cleanup_phases);
        (self.game, self.verdict, self.hopeless_moves) = (game, None, ByColor::default());
    }

    /// Replays the first `moves` of the game from another `setup`.
    pub(crate) fn replay(&mut self, setup: Setup, moves: usize) -> Result<(), String> {
        let mut game = Game::new(setup);
        for (color, mv) in self.game.moves().take(moves) {
            game.give_turn(color);
            // What was played stands under new rules too, as long as the stones can be placed.
            if game.check(mv) == Err(kosumi_rules::IllegalMove::Occupied) {
                return Err("the moves already played are impossible under those rules".into());
            }
            game.play_unchecked(mv);
        }
        self.set_game(game);
        Ok(())
    }

    pub(crate) fn set_time(&mut self, settings: Option<Clock>) {
        self.time_settings = settings;
        self.reset_clocks();
    }

    pub(crate) fn reset_clocks(&mut self) {
        self.clocks = ByColor::from_fn(|_| self.time_settings);
    }

    fn on_turn(&self, color: Color) -> Game {
        let mut game = self.game.clone();
        game.give_turn(color);
        game
    }

    pub(crate) fn play(&mut self, color: Color, mv: Move) -> Result<(), String> {
        let mut game = self.on_turn(color);
        game.play(mv).map_err(|error| format!("illegal move: {error}"))?;
        (self.game, self.verdict) = (game, None);
        Ok(())
    }

    /// The move for `color`, or none to resign. If `cleans_up`, or if the rules count every stone,
    /// it captures dead stones before it passes.
    pub(crate) fn think(&mut self, color: Color, cleans_up: bool) -> Option<Move> {
        let (game, began) = (self.on_turn(color), Instant::now());
        let limit = self.clocks[color]
            .map_or(self.options.limit, |clock| self.options.limit.within(clock.allowance(&game)));
        let mut mv = self.player.choose(&game, limit);

        // A handicap is meant to take most of the game to make up.
        let is_early = game.turn() < game.size().area() * (2 + game.setup().handicap.min(4)) / 8;
        let best = self.player.candidates().into_iter().next().map(|best| best.value);
        let is_hopeless =
            best.is_some_and(|value| 1.0 - value.loss < HOPELESS.0 && value.lead < -3.0);
        self.hopeless_moves[color] =
            if is_hopeless && !is_early { self.hopeless_moves[color] + 1 } else { 0 };

        if mv == Move::Pass && (cleans_up || !game.rules().removes_dead_stones()) {
            let dead = if cleans_up {
                self.player.dead_stones(&game)
            } else {
                referee::verdict(&game, PointSet::EMPTY).dead
            };
            mv = capturing_move(&game, dead & game.board().stones(!color));
        }
        self.clocks[color].iter_mut().for_each(|clock| clock.spend(began.elapsed()));
        (!self.options.resigns || self.hopeless_moves[color] < HOPELESS.1).then_some(mv)
    }

    /// The status of the stones, if the game ended here.
    pub(crate) fn verdict(&mut self) -> Verdict {
        let game = &self.game;
        *self.verdict.get_or_insert_with(|| match game.rules().removes_dead_stones() {
            false => referee::agreed(game, PointSet::EMPTY),
            true if game.phase() == Phase::SecondCleanup && game.ending().is_some() => {
                referee::verdict(game, PointSet::EMPTY)
            }
            true => self.player.judge(game, Player::JUDGING_VISITS),
        })
    }
}

/// A move that takes a liberty from the `dead` stones, or a pass if there is none.
fn capturing_move(game: &Game, dead: PointSet) -> Move {
    let liberties = game.board().liberties_of(dead) & game.legal_points();
    let own_liberties = |&point: &kosumi_rules::Point| {
        let mut board = *game.board();
        board.place(game.to_move(), point);
        board.liberties_of(board.chain(point)).len()
    };
    liberties
        .iter()
        .filter(|point| own_liberties(point) > 0)
        .max_by_key(own_liberties)
        .map_or(Move::Pass, Move::Play)
}
