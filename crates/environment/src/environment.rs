//! The games of an environment, and the arrays that describe them.

use kosumi_net::{Encoder, GLOBALS};
use kosumi_rules::{Game, IllegalMove, Move, Setup, Size};
use ndarray::{Array2, Array4};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::ThreadPool;

use crate::flags::FlagTable;
use crate::sharing::share;
use crate::slot::{Slot, Transition};
use crate::view::{View, write_features, write_stones};

/// A thread takes this many games at a time, since a step of one is too short to share.
const GAMES_PER_TASK: usize = 16;
/// The features of a position include the ladders of the two before it, which an encoder remembers in
/// a table of this many entries for each task's games.
const LADDERS_PER_TASK: usize = 16 * GAMES_PER_TASK;
const FITS_ITS_SHAPE: &str = "there is a row for each game";

/// Why a step was refused. No game has moved.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StepError {
    /// There is not one action for each game.
    #[error("there are {games} games, and {actions} actions")]
    Count {
        /// The number of games.
        games: usize,
        /// The number of actions.
        actions: usize,
    },
    /// An action stands for no move.
    #[error("game {game}: action {action} is not from 0 to {pass}, which is the pass")]
    Range {
        /// The game's index.
        game: usize,
        /// The action.
        action: i64,
        /// The last action.
        pass: usize,
    },
    /// The rules forbid an action.
    #[error("game {game}: action {action}, at {point}, is illegal: {cause}")]
    Illegal {
        /// The game's index.
        game: usize,
        /// The action.
        action: i64,
        /// The name of its point.
        point: String,
        /// What forbids it.
        cause: IllegalMove,
    },
}

/// Games that all begin from one setup. As soon as one ends, the next takes its place.
#[derive(Clone)]
pub struct Environment {
    slots: Vec<Slot>,
    /// One for each task, once features have been asked for.
    encoders: Vec<Encoder>,
    size: Size,
    max_moves: usize,
}

impl Environment {
    /// So many `games`. Each is [scored as it stands](Game::score) when it ends, or once it has
    /// `max_moves`. The `seed` fixes the [random actions](Environment::random_actions).
    pub fn new(setup: Setup, games: usize, max_moves: usize, seed: u64) -> Environment {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let slots = (0..games).map(|_| Slot::new(Game::new(setup), rng.random())).collect();
        Environment { slots, encoders: Vec::new(), size: setup.board.size(), max_moves }
    }

    /// The games in progress.
    pub fn games(&self) -> impl ExactSizeIterator<Item = &Game> {
        self.slots.iter().map(|slot| &slot.game)
    }

    /// The game in progress at this `index`.
    pub fn game(&self, index: usize) -> &Game {
        &self.slots[index].game
    }

    /// The last game that ended at this `index`, if any has.
    pub fn finished_game(&self, index: usize) -> Option<Game> {
        self.slots[index].finished_game()
    }

    /// What the last step led to in each game.
    pub fn transitions(&self) -> impl Iterator<Item = Transition> {
        self.slots.iter().map(|slot| slot.transition)
    }

    /// Begins every game again.
    pub fn reset(&mut self) {
        self.slots.iter_mut().for_each(Slot::restart);
    }

    /// Plays one of the `actions` in each game, or else none at all. The `pool` helps.
    pub fn step(&mut self, actions: &[i64], pool: &ThreadPool) -> Result<(), StepError> {
        if actions.len() != self.slots.len() {
            return Err(StepError::Count { games: self.slots.len(), actions: actions.len() });
        }
        let moves = actions.iter().enumerate().map(|(game, &action)| self.check(game, action));
        let moves: Vec<Move> = moves.collect::<Result<_, _>>()?;
        let max_moves = self.max_moves;
        let tasks = self.slots.chunks_mut(GAMES_PER_TASK).zip(moves.chunks(GAMES_PER_TASK));
        share(pool, tasks, |(slots, moves)| {
            slots.iter_mut().zip(moves).for_each(|(slot, &mv)| slot.play(mv, max_moves));
        });
        Ok(())
    }

    /// The move that an `action` stands for, if it is legal in the `game` with this index.
    fn check(&self, game: usize, action: i64) -> Result<Move, StepError> {
        let slot = &self.slots[game];
        let mv = usize::try_from(action).ok().and_then(|index| self.size.move_at(index));
        let mv = mv.ok_or(StepError::Range { game, action, pass: self.size.area() })?;
        if mv.point().is_some_and(|point| !slot.legal.contains(point))
            && let Err(cause) = slot.game.check(mv)
        {
            return Err(StepError::Illegal { game, action, point: self.size.move_name(mv), cause });
        }
        Ok(mv)
    }

    /// A legal action for each game, drawn evenly from all of them and the pass.
    pub fn random_actions(&mut self) -> Vec<i64> {
        self.slots.iter_mut().map(|slot| slot.random_action(self.size) as i64).collect()
    }

    /// Which actions are legal, `[game][action]`.
    pub fn legal(&self) -> Array2<bool> {
        let area = self.size.area();
        let table = FlagTable::new();
        let mut flags = vec![true; self.slots.len() * (area + 1)];
        for (slot, row) in self.slots.iter().zip(flags.chunks_exact_mut(area + 1)) {
            table.write(slot.legal, &mut row[..area]);
        }
        Array2::from_shape_vec((self.slots.len(), area + 1), flags).expect(FITS_ITS_SHAPE)
    }

    /// The planes of each game, `[game][plane][y][x]`, and its global inputs, `[game][global]`.
    pub fn observe<T>(&mut self, view: View, pool: &ThreadPool) -> (Array4<T>, Array2<f32>)
    where
        T: Copy + From<bool> + Send + Sync,
    {
        let games = self.slots.len();
        let len = view.planes() * self.size.area();
        let mut planes = vec![T::from(false); games * len];
        let mut globals = vec![0.0; games * view.globals()];
        let tasks = self.slots.chunks(GAMES_PER_TASK).zip(planes.chunks_mut(GAMES_PER_TASK * len));
        if view == View::Features {
            self.encoders.resize_with(tasks.len(), || Encoder::remembering(LADDERS_PER_TASK));
            let tasks = tasks.zip(globals.chunks_mut(GAMES_PER_TASK * GLOBALS));
            share(pool, tasks.zip(&mut self.encoders), |(((slots, planes), globals), encoder)| {
                let rows = planes.chunks_mut(len).zip(globals.chunks_mut(GLOBALS));
                for (slot, (planes, globals)) in slots.iter().zip(rows) {
                    write_features(&slot.game, encoder, planes, globals);
                }
            });
        } else {
            let table = &FlagTable::new();
            share(pool, tasks, |(slots, planes)| {
                for (slot, planes) in slots.iter().zip(planes.chunks_mut(len)) {
                    write_stones(&slot.game, table, planes);
                }
            });
        }
        let shape = (games, view.planes(), self.size.height(), self.size.width());
        let planes = Array4::from_shape_vec(shape, planes).expect(FITS_ITS_SHAPE);
        (planes, Array2::from_shape_vec((games, view.globals()), globals).expect(FITS_ITS_SHAPE))
    }
}
