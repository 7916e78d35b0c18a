//! What a teacher would point out.

use kosumi_player::Level;
use kosumi_rules::{Board, Color, Game, IllegalMove, Move, Outcome, PointSet, max_fixed_handicap};

/// What a handicap stone is worth.
const POINTS_PER_STONE: f32 = 10.0;
/// A resignation is taken to mean that the winner was this many stones better.
const STONES_PER_RESIGNATION: f32 = 2.0;

/// The last move of `game` in words: who played where, and any capture, atari or ko.
pub fn last_move(game: &Game, human: Color) -> String {
    let Some((mover, mv)) = game.moves().next_back() else { return String::new() };
    let point = match mv {
        Move::Play(point) => point,
        Move::Pass if mover == human => return "You pass.".into(),
        Move::Pass if game.ending().is_some() => return "Kosumi passes.".into(),
        Move::Pass => return "Kosumi passes. Pass too, and the game is counted.".into(),
    };
    let size = game.size();
    let (board, ko) = game.position_before(0);
    let (before, _) = game.position_before(1);
    let plays = if mover == human { "You play" } else { "Kosumi plays" };
    let captures = if mover == human { "capture" } else { "captures" };
    let mut text = format!("{plays} {}", size.point_name(point));
    text += &match (before.stones(!mover) - board.stones(!mover)).len() {
        0 => ".".into(),
        1 => format!(" and {captures} a stone."),
        stones => format!(" and {captures} {stones} stones."),
    };
    let near = board.around(point.into()) | PointSet::from(point);
    for (color, chain) in board.chains().filter(|&(_, chain)| !(chain & near).is_empty()) {
        let is_ko_stone = color == mover && ko.is_some();
        let whose = if color == human { "Your" } else { "Kosumi's" };
        text.extend(atari(board, chain, whose).filter(|_| !is_ko_stone));
    }
    if let Some(ko) = ko {
        text +=
            &format!(" Ko: {} cannot be played until after a move elsewhere.", size.point_name(ko));
    }
    text
}

/// A warning, if the `chain` has one liberty left.
fn atari(board: &Board, chain: PointSet, whose: &str) -> Option<String> {
    let liberties = board.liberties_of(chain);
    let liberty = board.size().point_name(liberties.first().filter(|_| liberties.len() == 1)?);
    let stone = board.size().point_name(chain.first()?);
    let kind = if chain.len() == 1 { "stone" } else { "group" };
    Some(format!(" Atari! {whose} {kind} at {stone} has one liberty left, at {liberty}."))
}

/// Why a move is not allowed, for a beginner.
pub fn why_not(cause: IllegalMove) -> &'static str {
    match cause {
        IllegalMove::OffBoard => "That point is off the board.",
        IllegalMove::Occupied => "There is a stone on that point.",
        IllegalMove::Suicide => {
            "That would be suicide: the stone would have no liberty, and would capture nothing."
        }
        IllegalMove::Ko => "That would retake the ko at once. Play a move elsewhere first.",
        IllegalMove::Repetition => {
            "That would repeat an earlier position, which these rules forbid."
        }
    }
}

/// Who has won, and how.
pub fn verdict(outcome: Outcome, human: Color) -> String {
    match outcome.winner() {
        Some(winner) if winner == human => format!("You win ({outcome})."),
        Some(_) => format!("Kosumi wins ({outcome})."),
        None if outcome == Outcome::NoResult => {
            format!("Nobody wins ({outcome}). The same position came up a third time.")
        }
        None => format!("Nobody wins ({outcome})."),
    }
}

/// The terms of a game against a net.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NextGame {
    /// The number of the net's level.
    pub level: usize,
    /// Black's handicap stones.
    pub handicap: usize,
    /// The person's colour.
    pub human: Color,
}

/// The terms for a closer game than one that ended in this `outcome`, unless it was close or void.
///
/// The odds are counted in steps of a stone in the human's favour: 0 is an even game, 1 is a handicap
/// of two stones, and -1 is the same for Kosumi.
pub fn next_game(game: &Game, outcome: Outcome, human: Color, level: Level) -> Option<NextGame> {
    if outcome == Outcome::NoResult {
        return None;
    }
    let stones_ahead = match (outcome.margin(human), outcome.winner()) {
        (Some(margin), _) => margin / POINTS_PER_STONE,
        (None, Some(winner)) if winner == human => STONES_PER_RESIGNATION,
        (None, _) => -STONES_PER_RESIGNATION,
    };
    let blacks_steps = game.setup().handicap.saturating_sub(1) as i32;
    let given = if human == Color::Black { blacks_steps } else { -blacks_steps };
    let fair = given - stones_ahead.round() as i32;
    let most = max_fixed_handicap(game.size()).max(1) as i32 - 1;
    let terms = |level: usize, steps: i32| match steps.clamp(-most, most) {
        0 => NextGame { level, handicap: 0, human: Color::Black },
        steps @ 1.. => NextGame { level, handicap: (steps + 1) as usize, human: Color::Black },
        steps => NextGame { level, handicap: (1 - steps) as usize, human: Color::White },
    };
    Some(match fair {
        _ if fair == given => return None,
        ..0 if given >= 0 && level != Level::TOP => terms(level.number() + 1, 0),
        _ if fair > most && level.number() > 1 => terms(level.number() - 1, most),
        _ => terms(level.number(), fair),
    })
}

/// The same advice, with the flags of `kosumi play`.
pub(crate) fn next_time(game: &Game, outcome: Outcome, human: Color, level: Level) -> String {
    let flags = match next_game(game, outcome, human, level) {
        None if outcome == Outcome::NoResult => return String::new(),
        None => return "That was a close game: the same settings suit you.".into(),
        Some(NextGame { level, handicap: 0, .. }) => format!("--level {level} with no handicap"),
        Some(NextGame { level, handicap, human: Color::Black }) => {
            format!("--level {level} --handicap {handicap}")
        }
        Some(NextGame { level, handicap, human: Color::White }) => {
            format!("--level {level} --color white --handicap {handicap}")
        }
    };
    format!("For a closer game next time, try {flags}.")
}

#[cfg(test)]
mod tests {
    use kosumi_rules::{Rules, Setup, Size};

    use super::*;

    #[test]
    fn captures_ataris_and_kos_are_announced() {
        let mut game = Game::new(Setup::new(Size::NINE, Rules::CHINESE));
        let said = ["A2", "C2", "B1", "D1", "J9", "C1", "J8", "B2", "J7", "A1"].map(|name| {
            game.play(Size::NINE.parse_move(name).unwrap()).unwrap();
            last_move(&game, Color::Black)
        });
        assert_eq!(said[0], "You play A2.");
        assert_eq!(
            said[7],
            "Kosumi plays B2. Atari! Your stone at B1 has one liberty left, at A1."
        );
        assert!(
            said[9].starts_with("Kosumi plays A1 and captures a stone.")
                && said[9].contains("Ko: B1"),
            "{}",
            said[9]
        );
    }

    #[test]
    fn ten_points_are_a_stone() {
        let advice = |handicap, white_margin, level: &str| {
            let setup = Setup::new(Size::NINETEEN, Rules::JAPANESE).with_fixed_handicap(handicap);
            next_time(
                &Game::new(setup.unwrap()),
                Outcome::Counted { white_margin },
                Color::Black,
                level.parse().unwrap(),
            )
        };
        assert!(advice(4, 31.5, "5").contains("--level 5 --handicap 7"));
        assert!(advice(4, -19.5, "5").contains("--level 5 --handicap 2"));
        assert!(advice(4, 2.5, "5").contains("same settings"));
        assert!(advice(9, 40.5, "5").contains("--level 4 --handicap 9"));
        assert!(advice(0, -30.5, "5").contains("--level 6 with no handicap"));
        assert!(advice(0, -30.5, "10").contains("--color white --handicap 4"));
    }
}
