//! Sekis and false eyes on finished boards. In a diagram `x` and `o` are dead stones.

use kosumi_rules::{Board, Color, Count, Game, Rules, Setup, Verdict};

fn count(diagram: &str, rules: Rules) -> Count {
    let board: Board = diagram.to_uppercase().parse().unwrap();
    let without_dead: Board = diagram.replace(['x', 'o'], ".").parse().unwrap();
    let verdict = Verdict::with_dead(&board, board.occupied() - without_dead.occupied());
    Count::new(&Game::new(Setup::from_board(board, Color::Black, rules)), verdict)
}

/// Black's and White's points of territory, and the number of stones in seki.
fn japanese(diagram: &str) -> [usize; 3] {
    let Count { tallies, verdict, .. } = count(diagram, Rules::JAPANESE);
    [tallies.black.territory.len(), tallies.white.territory.len(), verdict.seki.len()]
}

#[test]
fn neutral_points_that_were_not_filled_make_no_seki() {
    let board = "
        . . X . O . .
        . . X . O x .
        . . X . O . .";
    assert_eq!(japanese(board), [6, 6, 0]);
}

#[test]
fn two_eyeless_groups_that_share_two_liberties_are_in_seki() {
    let board = "
        . X . X O . O .
        X X X X O O O O
        O O O O X X X X
        O O O . X X X X
        O O . X X X X X";
    assert_eq!(japanese(board), [2, 2, 22]);
}

#[test]
fn the_eyes_of_a_seki_count_only_where_there_is_no_tax() {
    let board = "
        . X . X O . O .
        X X X X O O O O
        O O O O X X X X
        . O O . X X X .";
    assert_eq!(japanese(board), [2, 2, 13]);
    let chinese = count(board, Rules::CHINESE).tallies;
    assert_eq!([chinese.black.territory.len(), chinese.white.territory.len()], [3, 3]);
}

#[test]
fn a_seki_inside_a_group_takes_all_its_points() {
    let board = "
        . . O X X X X X X X
        . . O X . O O O . X
        . . O X X X X X X X
        . . O O O O O O O O";
    assert_eq!(japanese(board), [0, 8, 19]);
}

#[test]
fn dead_stones_in_a_shape_that_cannot_kill_are_territory() {
    let board = "
        . . O X X X X X X X
        . . O X o o o o . X
        . . O X X X X X X X
        . . O O O O O O O O";
    assert_eq!(japanese(board), [5, 8, 0]);
}

#[test]
fn a_false_eye_is_no_territory_under_japanese_rules() {
    let board = "
        . . . X . X O . .
        . . . X X O O . .
        . . . X O O . . .";
    assert_eq!(japanese(board), [9, 7, 0]);
    assert_eq!(count(board, Rules::CHINESE).tallies.black.territory.len(), 10);
}

#[test]
fn filling_one_false_eye_can_make_the_next_one_false() {
    let board = "
        . . X . X X . X O . .
        . . X X O O X X O . .
        . . X O O O O O O . .";
    assert_eq!(japanese(board), [6, 6, 0]);
}

#[test]
fn a_connection_that_nothing_forces_is_territory() {
    let board = "
        . . . . X . X . . O . .
        . . . . . X . X X O . .
        . . . . . . . X O O . .";
    assert_eq!(japanese(board), [18, 6, 0]);
}

#[test]
fn bent_four_is_told_from_a_seki_of_the_same_size() {
    let victims = |diagram: &str| diagram.parse::<Board>().unwrap().bent_fours().victims.len();
    let straight_three = "
        O O O O O O .
        X X O O O O .
        . X X X X O .
        O O O . X O .";
    let bent_three = "
        X X O O O O .
        . X O O O O .
        O X X X O O .
        O O . X O O .";
    let away_from_the_corner = "
        O O O O O O O
        O O O O O O O
        X X X X X X O
        . O O O . X O";
    let with_outside_liberties = straight_three.replace("X X O O O O", "X X . . O O");
    assert_eq!([straight_three, bent_three].map(victims), [7, 7]);
    assert_eq!([away_from_the_corner, &with_outside_liberties].map(victims), [0, 0]);
}

#[test]
fn only_an_unsettled_eye_space_has_a_vital_point() {
    let vital = |diagram: &str, mover| {
        let board: Board = diagram.parse().unwrap();
        let points = board.vital_points(mover, Default::default());
        points.iter().map(|point| board.size().point_name(point)).collect::<Vec<_>>()
    };
    let bulky_five = "
        . . . X O . . . .
        . . X X O . . . .
        X X X O O . . . .
        O O O O . . . . .";
    let straight_four = "
        . . . . X O . . .
        X X X X X O . . .
        O O O O O O . . .";
    let square_four = "
        . . X O . . . .
        . . X O . . . .
        X X X O . . . .
        O O O O . . . .";
    for mover in Color::BOTH {
        assert!(vital(bulky_five, mover).contains(&"B4".to_owned()));
        assert!(vital(straight_four, mover).is_empty() && vital(square_four, mover).is_empty());
    }
}

/// How many of the stones that are marked dead cannot be captured.
fn uncapturable(diagram: &str) -> usize {
    let board: Board = diagram.to_uppercase().parse().unwrap();
    let without_dead: Board = diagram.replace(['x', 'o'], ".").parse().unwrap();
    board.uncapturable(board.occupied() - without_dead.occupied()).len()
}

#[test]
fn a_group_needs_a_liberty_to_spare_to_capture_the_stones_inside_it() {
    let tight = "
        . o o o o . X O .
        X X X X X X X O O
        O O O O O O O O .";
    assert_eq!(uncapturable(tight), 4);
    let loose = "
        . o o o o . X O O .
        X X X X X X X . O O
        O O O O O O O O O .";
    assert_eq!(uncapturable(loose), 0);
}

#[test]
fn stones_inside_a_group_that_would_be_left_with_one_eye_cannot_be_captured() {
    let three_in_a_row = "
        . x x x . O X X .
        O O O O O O . X X
        X X X X X X X X .";
    assert_eq!(uncapturable(three_in_a_row), 3);
}

#[test]
fn a_group_with_a_second_eye_or_a_way_out_can_capture() {
    let second_eye = "
        . o o o . X . X O .
        X X X X X X X X O O
        O O O O O O O O O .";
    assert_eq!(uncapturable(second_eye), 0);
    let wall_in_atari = "
        . o o o . X O X .
        X X X X X X . X X
        O O O O O O O O O
        . O . O . . . . .";
    assert_eq!(uncapturable(wall_in_atari), 0);
}
