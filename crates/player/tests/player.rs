//! Threads on one tree, the cache, and the referee.

use std::sync::Arc;

use kosumi_net::{BySize, CpuNetwork, Network, Weights};
use kosumi_player::{Batcher, Limit, Player, PlayerOptions, referee};
use kosumi_rules::{Color, Game, PointSet, Rules, Setup, Size};

fn player(threads: usize) -> Player {
    Player::new(
        &CpuNetwork::new(Weights::random("1x16".parse().unwrap(), 1)),
        PlayerOptions::new(threads, 1),
    )
}

fn position(diagram: &str) -> Game {
    Game::new(Setup::from_board(diagram.parse().unwrap(), Color::Black, Rules::JAPANESE))
}

fn points(game: &Game, names: &str) -> PointSet {
    names.split_whitespace().map(|name| game.size().parse_point(name).unwrap()).collect()
}

#[test]
fn any_number_of_threads_spend_exactly_the_visits_asked_for() {
    for threads in [1, 2, 7] {
        let mut player = player(threads);
        let mut game = Game::new(Setup::new(Size::square(5).unwrap(), Rules::CHINESE));
        for _ in 0..4 {
            game.play(player.choose(&game, Limit::visits(500))).unwrap();
            assert_eq!(
                player.candidates().iter().map(|candidate| candidate.visits).sum::<u32>(),
                499
            );
        }
    }
}

#[test]
fn only_a_self_taught_nets_policy_is_flattened_wherever_the_net_runs() {
    let mut weights = Weights::random("1x16".parse().unwrap(), 1);
    let own = CpuNetwork::new(weights.clone());
    weights.provenance.teachers.push("game records".into());
    let taught = CpuNetwork::new(weights);
    let searched = |network: &dyn Network, side| {
        let mut player = Player::new(network, PlayerOptions::new(1, 1));
        let game = Game::new(Setup::new(Size::square(side).unwrap(), Rules::CHINESE));
        player.choose(&game, Limit::visits(100));
        player.candidates()
    };
    assert_ne!(searched(&own, 5), searched(&taught, 5));

    let both = BySize::new(Arc::new(own.clone()), 5, Arc::new(taught.clone()));
    assert_eq!(searched(&both, 5), searched(&own, 5));
    assert_eq!(searched(&both, 6), searched(&taught, 6));
    let on_a_device = [&own, &taught].map(|network| Batcher::new(network, 4).evaluator());
    assert_eq!(on_a_device.map(|evaluator| evaluator.is_self_taught(Size::NINE)), [true, false]);
}

#[test]
fn the_tree_is_reused_only_while_the_game_goes_on_unchanged() {
    let mut player = player(1);
    let mut game = Game::new(Setup::new(Size::square(5).unwrap(), Rules::CHINESE));
    game.play(player.choose(&game, Limit::visits(1000))).unwrap();
    let kept = player.candidates()[0].visits;
    player.choose(&game, Limit::visits(1));
    assert!(kept > 1 && player.visits() == kept);
    game.set_komi("0.5".parse().unwrap());
    player.choose(&game, Limit::visits(1));
    assert_eq!(player.visits(), 1);
}

#[test]
fn the_cache_answers_for_positions_seen_before() {
    let mut player = player(1);
    let mut game = Game::new(Setup::new(Size::NINE, Rules::CHINESE));
    // Up to this many visits are made one at a time, so a shorter search meets the same positions.
    game.play(player.choose(&game, Limit::visits(100))).unwrap();
    player.choose(&game, Limit::visits(1));
    game.rewind_to(0);
    let before = player.evaluations();
    player.choose(&game, Limit::visits(50));
    assert!(player.evaluations() < before + 10);
    player.forget();
    player.choose(&game, Limit::visits(50));
    assert!(player.evaluations() >= before + 45);
}

#[test]
fn the_referee_sides_with_neither_player_but_with_the_board() {
    let game = position(
        "
        . . . X O . .
        . O . X O . .
        . . . X O . .
        X X X X O O O
        . . . X O . .
        . . . X O X .
        . . . X O . .",
    );
    let truth = points(&game, "B6 F2");
    let everything = game.board().occupied();
    for claims in
        [[truth, PointSet::EMPTY], [everything, truth], [points(&game, "B6"), points(&game, "F2")]]
    {
        assert_eq!(referee::arbitrate(&game, claims).dead, truth);
    }
}

#[test]
fn seki_is_told_from_neutral_points_that_were_not_filled() {
    let game = position(
        "
        . X . X O . O .
        X X X X O O O O
        O O O O X X X X
        O O O . X X X X
        O O . X X X X X",
    );
    let seki = game.board().chain(points(&game, "A1").first().unwrap())
        | game.board().chain(points(&game, "H1").first().unwrap());
    let verdict = referee::arbitrate(&game, [PointSet::EMPTY, game.board().occupied()]);
    assert_eq!((verdict.dead, verdict.seki), (PointSet::EMPTY, seki));

    let game = position(
        "
        . . X . O . .
        . . X . O . .
        . . X . O . .",
    );
    assert!(referee::verdict(&game, PointSet::EMPTY).seki.is_empty());
}
