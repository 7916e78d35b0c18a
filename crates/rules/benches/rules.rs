//! What each visit of a search pays the rules, on the positions of a random game.

use divan::Bencher;
use divan::counter::ItemsCount;
use kosumi_rules::{Game, Move, Rules, Setup, Size};

const SIDES: [usize; 2] = [9, 19];

fn over_positions<T>(bencher: Bencher, side: usize, work: impl Fn(&mut Game) -> T) {
    let mut game = Game::new(Setup::new(Size::square(side).unwrap(), Rules::CHINESE));
    let next = |turn: usize| {
        let legal = game.legal_points();
        game.play_unchecked(
            legal.iter().nth(turn * 7919 % legal.len()).map_or(Move::Pass, Move::Play),
        );
        game.clone()
    };
    let mut positions: Vec<Game> = (0..side * side * 3 / 4).map(next).collect();
    bencher.counter(ItemsCount::new(positions.len())).bench_local(|| {
        positions.iter_mut().for_each(|game| _ = divan::black_box(work(game)));
    });
}

#[divan::bench(args = SIDES)]
fn play_and_take_back(bencher: Bencher, side: usize) {
    over_positions(bencher, side, |game| {
        game.play_unchecked(game.board().empty().first().map_or(Move::Pass, Move::Play));
        game.rewind_to(game.turn() - 1);
    });
}

#[divan::bench(args = SIDES)]
fn legal_points(bencher: Bencher, side: usize) {
    over_positions(bencher, side, |game| game.legal_points());
}

#[divan::bench(args = SIDES)]
fn ladders(bencher: Bencher, side: usize) {
    over_positions(bencher, side, |game| game.board().ladders(&game.board().liberties(), None));
}

#[divan::bench(args = SIDES)]
fn pass_alive_areas(bencher: Bencher, side: usize) {
    over_positions(bencher, side, |game| game.areas());
}

fn main() {
    divan::main();
}
