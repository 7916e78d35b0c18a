//! The Go Text Protocol: the game that an engine is in, and how it comes to a move.

mod analyze;
mod clock;
mod commands;
mod protocol;
mod raw;

use std::time::Instant;

use kosumi_player::{Limit, Player, referee};
use kosumi_rules::{ByColor, Color, Game, Move, Phase, PointSet, Setup, Verdict};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use self::clock::Clock;
use crate::Options;
use crate::manners::{self, Hope};

/// A player that speaks GTP.
pub struct Engine {
    player: Player,
    game: Game,
    options: Options,
    /// How each clock starts, if there are any.
    time_settings: Option<Clock>,
    clocks: ByColor<Option<Clock>>,
    hopes: ByColor<Hope>,
    /// So that the score and the lists of stones agree, until the game changes.
    verdict: Option<Verdict>,
    rng: Xoshiro256PlusPlus,
    /// Whether the last move on the board is its own.
    awaits_opponent: bool,
    /// For the listener, once the present command is done.
    warnings: Vec<String>,
    thought: Option<String>,
}

impl Engine {
    /// An engine before its first command.
    pub fn new(player: Player, options: Options) -> Engine {
        Engine {
            player,
            game: Game::new(options.setup),
            rng: Xoshiro256PlusPlus::seed_from_u64(options.seed),
            options,
            time_settings: None,
            clocks: ByColor::default(),
            hopes: ByColor::default(),
            verdict: None,
            awaits_opponent: false,
            warnings: Vec::new(),
            thought: None,
        }
    }

    fn set_game(&mut self, mut game: Game) {
        game.set_cleanup_phases(self.options.setup.cleanup_phases);
        (self.game, self.verdict, self.hopes) = (game, None, ByColor::default());
        self.awaits_opponent = false;
    }

    /// Replays the first `moves` of the game from another `setup`.
    fn replay(&mut self, setup: Setup, moves: usize) -> Result<(), String> {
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

    fn set_time(&mut self, settings: Option<Clock>) {
        self.time_settings = settings;
        self.reset_clocks();
    }

    fn reset_clocks(&mut self) {
        self.clocks = ByColor::from_fn(|_| self.time_settings);
    }

    /// The game for a search to think about, with `color` to move.
    fn take_turn(&mut self, color: Color) -> Game {
        self.warnings.extend(self.options.novelties(&self.game));
        let mut game = self.game.clone();
        game.give_turn(color);
        game
    }

    fn play(&mut self, color: Color, mv: Move) -> Result<(), String> {
        let mut game = self.game.clone();
        game.give_turn(color);
        game.play(mv).map_err(|error| format!("illegal move: {error}"))?;
        (self.game, self.verdict, self.awaits_opponent) = (game, None, false);
        Ok(())
    }

    /// Plays its own `choice`, unless that was to resign.
    fn commit(&mut self, color: Color, choice: Option<Move>) {
        let Some(mv) = choice else { return };
        self.game.give_turn(color);
        self.game.play_unchecked(mv);
        (self.verdict, self.awaits_opponent) = (None, self.game.ending().is_none());
    }

    /// What the side to move in `game` may spend.
    fn limit(&self, game: &Game) -> Limit {
        let Some(clock) = self.clocks[game.to_move()] else {
            return self.options.limit_or_default();
        };
        // After a pass, a survey of the board follows the search.
        let time = clock.allowance(game, self.options.lag) / (1 + game.passes().min(1));
        self.options.limit.unwrap_or(Limit::time(time)).within(time)
    }

    /// The move for `color`, or none to resign.
    fn think(&mut self, color: Color, cleans_up: bool) -> Option<Move> {
        let (game, began) = (self.take_turn(color), Instant::now());
        self.player.choose(&game, self.limit(&game));
        self.decide(&game, cleans_up, began)
    }

    /// The best move for `color`, with no variety, no resigning and no clock charged.
    fn suggest(&mut self, color: Color) -> Move {
        let game = self.take_turn(color);
        let best = self.player.choose(&game, self.limit(&game));
        manners::timely(&mut self.player, &game, best, false)
    }

    /// As [`Engine::think`], once `game` has been searched. Its clock is charged from when that `began`.
    fn decide(&mut self, game: &Game, cleans_up: bool, began: Instant) -> Option<Move> {
        let (color, candidates) = (game.to_move(), self.player.candidates());
        let varied =
            manners::varied(game, &candidates, &mut self.rng).filter(|_| self.options.varies);
        let mv = varied.unwrap_or_else(|| self.player.choice());
        let mv = manners::timely(&mut self.player, game, mv, cleans_up);
        let resigns =
            self.hopes[color].is_gone(game, self.player.outlook()) && self.options.resigns;
        self.thought = candidates.first().map(|best| {
            let (visits, time, chance) =
                (self.player.visits(), began.elapsed(), 100.0 * best.value.win);
            format!(
                "{visits} visits in {time:.2?}: {color} wins {chance:.1}%, and leads by {:.1}",
                best.value.lead
            )
        });
        self.clocks[color].iter_mut().for_each(|clock| clock.spend(began.elapsed()));
        (!resigns).then_some(mv)
    }

    /// The status of the stones, if the game ended here.
    fn verdict(&mut self) -> Verdict {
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
