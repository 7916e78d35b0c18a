//! An environment against single games that are played beside it.

use std::sync::LazyLock;

use kosumi_environment::{Environment, StepError, Transition, View};
use kosumi_net::{Encoder, Query};
use kosumi_rules::{Color, Game, IllegalMove, Rules, Setup, Size};
use rayon::{ThreadPool, ThreadPoolBuilder};

static POOL: LazyLock<ThreadPool> =
    LazyLock::new(|| ThreadPoolBuilder::new().num_threads(3).build().unwrap());

fn environment(games: usize, max_moves: usize) -> Environment {
    Environment::new(Setup::new(Size::square(5).unwrap(), Rules::CHINESE), games, max_moves, 1)
}

#[test]
fn random_games_agree_with_games_that_are_played_one_by_one() {
    const MAX_MOVES: usize = 60;
    for rules in [Rules::CHINESE, Rules::JAPANESE, Rules::TROMP_TAYLOR] {
        let size = Size::new(5, 4).unwrap();
        let setup = Setup::new(size, rules);
        let mut environment = Environment::new(setup, 70, MAX_MOVES, 1);
        let mut games = vec![Game::new(setup); 70];
        let mut encoder = Encoder::default();
        let mut rewards = Vec::new();
        for _ in 0..2 * MAX_MOVES {
            let legal = environment.legal();
            let (planes, globals) = environment.observe::<f32>(View::Features, &POOL);
            let (stones, _) = environment.observe::<bool>(View::Stones { history: 3 }, &POOL);
            let actions = environment.random_actions();
            environment.step(&actions, &POOL).unwrap();
            let transitions = environment.transitions().enumerate();
            for (game, (index, transition)) in games.iter_mut().zip(transitions) {
                let mover = game.to_move();
                let features = encoder.encode(game, &Query::new(game));
                assert_eq!(globals.row(index).to_vec(), features.globals);
                for point in size.points() {
                    let (x, y) = size.coordinates(point);
                    let mv = size.move_at(point.index()).unwrap();
                    assert_eq!(legal[[index, point.index()]], game.check(mv).is_ok());
                    for plane in 0..22 {
                        let bit = features.planes[point.index()] >> plane & 1;
                        assert_eq!(planes[[index, plane, y, x]], bit as f32);
                    }
                    for ago in 0..3 {
                        let stone = (ago <= game.turn())
                            .then(|| game.position_before(ago).0.get(point))
                            .flatten();
                        assert_eq!(stones[[index, 2 * ago, y, x]], stone == Some(mover));
                        assert_eq!(stones[[index, 2 * ago + 1, y, x]], stone == Some(!mover));
                    }
                    assert_eq!(stones[[index, 6, y, x]], mover == Color::Black);
                }
                game.play(size.move_at(actions[index] as usize).unwrap()).unwrap();
                assert_eq!(transition.is_done, game.ending().is_some() || game.turn() == MAX_MOVES);
                if transition.is_done {
                    let margin = game.outcome().unwrap_or(game.score()).margin(mover);
                    assert_eq!(transition.score, margin.unwrap_or(0.0));
                    assert!(environment.finished_game(index).unwrap().moves().eq(game.moves()));
                    rewards.push(transition.reward);
                    *game = Game::new(setup);
                }
            }
        }
        assert!(rewards.contains(&1.0) && rewards.contains(&-1.0));
    }
}

#[test]
fn the_reward_is_for_the_player_who_made_the_last_move() {
    let mut environment = environment(2, 100);
    environment.step(&[12, 0], &POOL).unwrap();
    environment.step(&[25, 12], &POOL).unwrap();
    environment.step(&[25, 25], &POOL).unwrap();
    let won = Transition { is_done: true, is_truncated: false, reward: 1.0, score: 17.5 };
    assert_eq!(Vec::from_iter(environment.transitions()), [won, Transition::default()]);
    environment.step(&[0, 25], &POOL).unwrap();
    let won_by_komi = Transition { is_done: true, is_truncated: false, reward: 1.0, score: 7.5 };
    assert_eq!(Vec::from_iter(environment.transitions()), [Transition::default(), won_by_komi]);
}

#[test]
fn a_step_with_one_wrong_action_moves_no_game() {
    let mut environment = environment(2, 100);
    environment.step(&[0, 1], &POOL).unwrap();
    let occupied =
        StepError::Illegal { game: 1, action: 1, point: "B5".into(), cause: IllegalMove::Occupied };
    assert_eq!(environment.step(&[1, 1], &POOL), Err(occupied));
    assert_eq!(
        environment.step(&[1, 26], &POOL),
        Err(StepError::Range { game: 1, action: 26, pass: 25 })
    );
    assert_eq!(
        environment.step(&[1, -1], &POOL),
        Err(StepError::Range { game: 1, action: -1, pass: 25 })
    );
    assert_eq!(environment.step(&[1], &POOL), Err(StepError::Count { games: 2, actions: 1 }));
    assert!(environment.games().all(|game| game.turn() == 1));
}

#[test]
fn the_legal_actions_are_those_of_the_rules_on_boards_of_every_width_of_bitboard() {
    for (side, rules) in [(3, Rules::NEW_ZEALAND), (13, Rules::AGA), (19, Rules::TROMP_TAYLOR)] {
        let size = Size::square(side).unwrap();
        let mut environment = Environment::new(Setup::new(size, rules), 4, 900, 1);
        for _ in 0..1000 {
            let legal = environment.legal();
            for (index, game) in environment.games().enumerate() {
                let expected = game.legal_points();
                assert!(
                    size.points().all(|at| legal[[index, at.index()]] == expected.contains(at))
                );
            }
            let actions = environment.random_actions();
            environment.step(&actions, &POOL).unwrap();
        }
    }
}
