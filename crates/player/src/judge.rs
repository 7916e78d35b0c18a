//! Which stones are dead in a game that was ended by agreement, in a network's opinion.

use kosumi_rules::{
    Color, Count, Game, Komi, Move, Phase, PointSet, Scoring, Setup, Symmetry, Verdict,
};

use crate::{Limit, Player, referee};

impl Player {
    /// Visits a move that are enough to [`judge`](Player::judge) with.
    pub const JUDGING_VISITS: u32 = 100;

    /// The stones that the network takes for dead at a glance, with no search.
    pub fn dead_stones(&mut self, game: &Game) -> PointSet {
        let game = self.resumed(game, game.to_move());
        let ownership = self.glance(&game).0;
        referee::verdict(&game, lost_chains(&game, &ownership)).dead
    }

    /// Judges the present position of `game` as a final one, by playing it out at `visits` a move,
    /// once for each side to begin. Benson's proof overrules the network.
    pub fn judge(&mut self, game: &Game, visits: u32) -> Verdict {
        let endings =
            [game.to_move(), !game.to_move()].map(|first| self.play_out(game, first, visits));
        let views = [
            self.glance(&self.clone_start(&endings[0])).0,
            self.glance(&endings[0]).0,
            self.glance(&endings[1]).0,
        ];
        let ownership: Vec<f32> = (0..game.size().area())
            .map(|point| views.iter().map(|view| view[point]).sum())
            .collect();
        let mut verdict = referee::verdict(game, lost_chains(game, &ownership));
        if game.rules().scoring == Scoring::Territory {
            let count = Count::new(game, verdict);
            for color in Color::BOTH {
                let [first, second] = endings
                    .each_ref()
                    .map(|ending| filled(ending, color, count.tallies[color].territory));
                verdict.needs_filling |= if first.len() <= second.len() { first } else { second };
            }
        }
        verdict
    }

    fn clone_start(&self, game: &Game) -> Game {
        Game::new(*game.setup())
    }

    /// The position with no passes behind it, and a komi that makes every point matter.
    fn resumed(&mut self, game: &Game, first: Color) -> Game {
        let mut setup = *game.setup();
        (setup.board, setup.to_move, setup.prisoners) = (*game.board(), first, game.prisoners());
        let mut resumed = Game::new(Setup::with_komi(setup, setup.komi));
        resumed.set_cleanup_phases(true);
        for _ in 0..2 {
            let komi = resumed.setup().komi.points() - self.glance(&resumed).1;
            resumed.set_komi(Komi::nearest(f64::from(komi.floor()) + 0.5));
        }
        resumed
    }

    /// Plays on until whatever is left to play no longer costs a point.
    fn play_out(&mut self, game: &Game, first: Color, visits: u32) -> Game {
        let mut game = self.resumed(game, first);
        while game.ending().is_none()
            && game.phase() != Phase::SecondCleanup
            && game.turn() < game.size().area() / 2
        {
            game.play_unchecked(self.choose(&game, Limit::visits(visits)));
        }
        game
    }

    /// White's ownership of each point and White's lead, averaged over the symmetries.
    fn glance(&mut self, game: &Game) -> (Vec<f32>, f32) {
        let symmetries = Symmetry::preserving(game.size());
        let weight = game.to_move().sign() / symmetries.len() as f32;
        let (mut ownership, mut lead) = (vec![0.0; game.size().area()], 0.0);
        for &symmetry in symmetries {
            let evaluation = self.evaluate(game, symmetry);
            ownership
                .iter_mut()
                .zip(&evaluation.ownership)
                .for_each(|(sum, own)| *sum += weight * own);
            lead += weight * evaluation.value.lead;
        }
        (ownership, lead)
    }
}

/// The chains whose points mostly go to the opponent, given White's `ownership`.
fn lost_chains(game: &Game, ownership: &[f32]) -> PointSet {
    let is_lost = |&(color, chain): &(Color, PointSet)| {
        color.sign() * chain.iter().map(|point| ownership[point.index()]).sum::<f32>() < 0.0
    };
    game.board().chains().filter(is_lost).fold(PointSet::EMPTY, |lost, (_, chain)| lost | chain)
}

/// The points of its `territory` that `color` had to fill in an `ending`. An answer to a stone
/// thrown in there is not one of them, since that stone is a prisoner that pays for it.
fn filled(ending: &Game, color: Color, territory: PointSet) -> PointSet {
    let inside = |player: Color| {
        ending.moves().filter_map(move |played| match played {
            (mover, Move::Play(point)) if mover == player && territory.contains(point) => {
                Some(point)
            }
            _ => None,
        })
    };
    inside(color).skip(inside(!color).count()).collect()
}
