//! The rules, as positions that a Go player can read. `X` is Black and `O` is White.

use kosumi_rules::Color::{Black, White};
use kosumi_rules::{
    Board, Color, Count, Ending, Game, IllegalMove, Komi, Outcome, Phase, PointSet, Rules, Setup,
    Size, Verdict, fixed_handicap,
};

fn position(to_move: Color, rules: Rules, diagram: &str) -> Game {
    let mut setup = Setup::from_board(diagram.parse().unwrap(), to_move, rules)
        .with_komi(Komi::new(0.0).unwrap());
    setup.handicap = 0;
    Game::new(setup)
}

fn try_play(game: &mut Game, moves: &str) -> Result<(), IllegalMove> {
    moves.split_whitespace().try_for_each(|name| game.play(game.size().parse_move(name).unwrap()))
}

#[track_caller]
fn play(game: &mut Game, moves: &str) {
    try_play(game, moves).unwrap();
}

fn points(board: &Board, names: &str) -> PointSet {
    names.split_whitespace().map(|name| board.size().parse_point(name).unwrap()).collect()
}

fn counted(game: &Game, dead: &str, seki: &str) -> String {
    let mut verdict = Verdict::with_dead(game.board(), points(game.board(), dead));
    verdict.seki = points(game.board(), seki);
    Count::new(game, verdict).outcome().to_string()
}

#[test]
fn atari_and_capture_in_the_centre_on_the_side_and_in_the_corner() {
    let mut game = position(
        Black,
        Rules::JAPANESE,
        "
        O X . . . .
        . . . X . .
        . . X O X .
        . . . . . .
        . . . . . .
        . X O X . .",
    );
    assert_eq!(game.board().liberties().one, points(game.board(), "A6 D4 C1"));
    play(&mut game, "D3 pass C2 pass A5");
    assert!(game.board().stones(White).is_empty());
    assert_eq!(game.prisoners().black, 3);
}

#[test]
fn a_capture_comes_before_suicide() {
    let diagram = "
        . O X . .
        O O X . .
        X X . . .
        . . . . O
        . . . O .";
    let mut game = position(Black, Rules::JAPANESE, diagram);
    assert_eq!(try_play(&mut game, "E1"), Err(IllegalMove::Suicide));
    play(&mut game, "A5");
    assert_eq!(game.prisoners().black, 3);

    let own_last_liberty = |rules| try_play(&mut position(White, rules, diagram), "A5");
    assert_eq!([Rules::CHINESE, Rules::AGA].map(own_last_liberty), [Err(IllegalMove::Suicide); 2]);
    assert_eq!([Rules::NEW_ZEALAND, Rules::TROMP_TAYLOR].map(own_last_liberty), [Ok(()); 2]);
}

#[test]
fn snapback_is_no_ko() {
    let mut game = position(
        Black,
        Rules::JAPANESE,
        "
        . . . . .
        X X . . .
        O O X . .
        . . O . .",
    );
    play(&mut game, "B1 A1 B1");
    assert_eq!((game.prisoners().white, game.prisoners().black), (1, 3));
}

#[test]
fn a_ko_is_retaken_only_after_a_threat() {
    for (name, rules) in Rules::named() {
        let mut game = position(
            Black,
            rules,
            "
            . . . . .
            . X O . .
            X O . O .
            . X O . .",
        );
        play(&mut game, "C2");
        assert_eq!(try_play(&mut game, "B2"), Err(IllegalMove::Ko), "{name}");
        play(&mut game, "E4 D4 B2");
        assert_eq!(try_play(&mut game, "C2"), Err(IllegalMove::Ko), "{name}");
    }
}

#[test]
fn a_triple_ko_is_void_under_simple_ko_and_forbidden_under_superko() {
    for (name, rules) in Rules::named() {
        let mut game = position(
            Black,
            rules,
            "
            . X O . .
            X O . O .
            . X O . .
            . X O . .
            X . X O .
            . X O . .
            . X O . .
            X O . O .
            . X O . .",
        );
        play(&mut game, "C8 B5 C2 B8 C5");
        if rules.ko != kosumi_rules::KoRule::Simple {
            assert_eq!(try_play(&mut game, "B2"), Err(IllegalMove::Repetition), "{name}");
            continue;
        }
        play(&mut game, "B2 C8 B5 C2 B8 C5");
        assert_eq!(game.ending(), None, "{name}");
        play(&mut game, "B2");
        assert_eq!(
            (game.ending(), game.outcome()),
            (Some(Ending::Cycle), Some(Outcome::NoResult)),
            "{name}"
        );
    }
}

#[test]
fn a_ladder_works_until_a_breaker_stands_in_its_way() {
    let mut board: Board = "
        . . . . . . . . .
        . . . . . . . . .
        . . . . . . . . .
        . . . . . . . . .
        . . . . . . . . .
        . . . . . . . . .
        . X O . . . . . .
        . . X X . . . . .
        . . . . . . . . ."
        .parse()
        .unwrap();
    let ladders = board.ladders(&board.liberties(), None);
    assert_eq!(
        (ladders.caught, ladders.attacks_on.white),
        (points(&board, "C3"), points(&board, "C4"))
    );
    board.set(points(&board, "G6"), Some(White));
    assert!(board.ladders(&board.liberties(), None).caught.is_empty());
}

#[test]
fn two_eyes_live_and_a_false_eye_does_not() {
    let board: Board = "
        . X . X O . .
        X X X X O . .
        O O O O O . .
        . . . . . . .
        O O O O O . .
        X X X O O . .
        . X . X O . ."
        .parse()
        .unwrap();
    assert_eq!(board.areas(false).pass_alive.black, points(&board, "A7 B7 C7 D7 A6 B6 C6 D6"));
}

#[test]
fn seki_without_eyes() {
    let diagram = "
        . X . X O . O .
        X X X X O O O O
        O O O O X X X X
        O O O . X X X X
        O O . X X X X X";
    for (rules, result) in [(Rules::CHINESE, "B+4"), (Rules::JAPANESE, "0")] {
        let mut game = position(Black, rules, diagram);
        assert_eq!(
            game.areas().settled().len(),
            16,
            "only the upper groups are alive by themselves"
        );
        assert_eq!([counted(&game, "", "A2 E2"), game.score().to_string()], [result; 2]);
        play(&mut game, "D2 C1");
        assert_eq!(game.prisoners().white, 14, "whoever approaches is captured");
        let mut game = position(White, rules, diagram);
        play(&mut game, "D2 C1");
        assert_eq!(game.prisoners().black, 10);
    }
}

#[test]
fn eyes_in_seki_count_by_area_and_not_as_territory() {
    let diagram = "
        . X X O . O X X .
        X X X O O O X X X
        . X X O . O X X .
        X X X O O O X X X
        O O O X X X O O O
        . O . X X X . O .";
    // Black has 26 stones and 4 eyes; White has 18 stones, 2 eyes, and 2 more in the seki.
    for (rules, result) in [(Rules::CHINESE, "B+8"), (Rules::JAPANESE, "B+2")] {
        let mut game = position(Black, rules, diagram);
        assert_eq!(counted(&game, "", "B1 E1 H1"), result);
        while game.ending().is_none() {
            play(&mut game, "pass");
        }
        assert_eq!(game.score().to_string(), result, "with no referee");
    }
}

#[test]
fn bent_four_in_the_corner_dies_in_the_cleanup_at_no_cost() {
    let mut game = position(
        Black,
        Rules::JAPANESE,
        "
        . X . X . X O .
        X X X X X X O O
        O O O O O O O .
        X X O O O O O O
        . X X X X O . O
        O O O . X O O O",
    );
    let agreed = counted(&game, "A3", "");
    play(&mut game, "pass pass pass pass");
    assert_eq!(game.phase(), Phase::SecondCleanup);
    // White makes the bent four, Black takes it, and White starts the ko.
    play(&mut game, "pass A2 D1 B1 A1 A2");
    assert_eq!(game.ko_blocked(), points(game.board(), "A2"));
    // Black has no threat: all that a move on the ko does is to lift the block.
    let before = *game.board();
    play(&mut game, "A1");
    assert_eq!(*game.board(), before);
    play(&mut game, "C1 pass pass");
    assert_eq!(game.board().stones(Black).len(), 9);
    assert_eq!(game.outcome().unwrap().to_string(), agreed);
}

#[test]
fn dead_stones_are_prisoners_without_being_captured() {
    let diagram = "
        . . X O . .
        . O X O . .
        . . X O . .";
    assert_eq!(counted(&position(Black, Rules::JAPANESE, diagram), "B2", ""), "B+1");
    assert_eq!(counted(&position(Black, Rules::CHINESE, diagram), "B2", ""), "0");
    assert_eq!(counted(&position(Black, Rules::TROMP_TAYLOR, diagram), "", ""), "W+7");
}

#[test]
fn handicaps_stand_on_the_star_points_and_each_rule_set_pays_for_them() {
    for (side, five) in [
        (9, "C3 G7 C7 G3 E5"),
        (11, "C3 J9 C9 J3 F6"),
        (13, "D4 K10 D10 K4 G7"),
        (15, "D4 M12 D12 M4 H8"),
        (17, "D4 O14 D14 O4 J9"),
        (19, "D4 Q16 D16 Q4 K10"),
    ] {
        let size = Size::square(side).unwrap();
        for stones in 2..=5 {
            let first: Vec<_> = five.split(' ').take(stones).collect();
            assert_eq!(
                fixed_handicap(size, stones).unwrap(),
                points(&Board::new(size), &first.join(" ")),
                "{side}"
            );
        }
        for (rules, bonus) in [
            (Rules::CHINESE, 9.0),
            (Rules::AGA, 8.0),
            (Rules::NEW_ZEALAND, 0.0),
            (Rules::JAPANESE, 0.0),
        ] {
            let game = Game::new(
                Setup::new(size, rules)
                    .with_komi(Komi::new(-4.5).unwrap())
                    .with_fixed_handicap(9)
                    .unwrap(),
            );
            let white = Count::new(&game, Verdict::default()).tallies.white.total();
            assert_eq!(
                (game.to_move(), game.board().stones(Black).len(), white),
                (White, 9, bonus - 4.5)
            );
        }
    }
}
