//! What a teacher would point out.

use kosumi_rules::{Color, Game, Move, Outcome, PointSet, max_fixed_handicap};

use super::Level;

/// What a handicap stone is worth.
const POINTS_PER_STONE: f32 = 10.0;

/// The last move of `game` in words: who played where, and any capture, atari or ko.
pub(super) fn last_move(game: &Game, human: Color) -> String {
    let Some((mover, mv)) = game.moves().next_back() else { return String::new() };
    let (who, s) = if mover == human { ("You", "") } else { ("Kosumi", "s") };
    let Move::Play(point) = mv else {
        let is_answerable = mover != human && game.ending().is_none();
        let advice = if is_answerable { " Pass too, and the game is counted." } else { "" };
        return format!("{}.{advice}", if mover == human { "You pass" } else { "Kosumi passes" });
    };
    let (size, (board, ko), (before, _)) =
        (game.size(), game.position_before(0), game.position_before(1));
    let mut text = format!("{who} play{s} {}", size.point_name(point));
    text += &match (before.stones(!mover) - board.stones(!mover)).len() {
        0 => ".".into(),
        1 => format!(" and capture{s} a stone."),
        stones => format!(" and capture{s} {stones} stones."),
    };
    let near = board.around(point.into()) | PointSet::from(point);
    for (color, chain) in board.chains().filter(|&(_, chain)| !(chain & near).is_empty()) {
        let (liberties, whose) =
            (board.liberties_of(chain), if color == human { "Your" } else { "Kosumi's" });
        let is_ko_stone = color == mover && ko.is_some();
        if let (Some(stone), Some(liberty), 1, false) =
            (chain.iter().next(), liberties.iter().next(), liberties.len(), is_ko_stone)
        {
            let kind = if chain.len() == 1 { "stone" } else { "group" };
            let [stone, liberty] = [stone, liberty].map(|point| size.point_name(point));
            text +=
                &format!(" Atari! {whose} {kind} at {stone} has one liberty left, at {liberty}.");
        }
    }
    if let Some(ko) = ko {
        text +=
            &format!(" Ko: {} cannot be played until after a move elsewhere.", size.point_name(ko));
    }
    text
}

/// The flags for a fairer game than one that ended in this `outcome`.
pub(super) fn next_time(game: &Game, outcome: Outcome, human: Color, level: Level) -> String {
    let by_resignation =
        outcome.winner().map_or(0.0, |winner| if winner == human { 2.0 } else { -2.0 });
    let surplus = outcome.margin(human).map_or(by_resignation, |margin| margin / POINTS_PER_STONE);
    // Steps of a stone, in the human's favour: an even game, then two stones, three and so on.
    let given =
        game.setup().handicap.saturating_sub(1) as i32 * if human == Color::Black { 1 } else { -1 };
    let (fair, most) =
        (given - surplus.round() as i32, max_fixed_handicap(game.size()).max(1) as i32 - 1);
    let flags = |level: usize, steps: i32| match steps.clamp(-most, most) {
        0 => format!("--level {level} with no handicap"),
        steps @ 1.. => format!("--level {level} --handicap {}", steps + 1),
        steps => format!("--level {level} --color white --handicap {}", 1 - steps),
    };
    let advice = match fair {
        _ if outcome == Outcome::NoResult => {
            return "The same position came up a third time.".into();
        }
        _ if fair == given => return "That was a close game: the same settings suit you.".into(),
        ..0 if given >= 0 && level != Level::TOP => flags(level.0 + 1, 0),
        _ if fair > most && level.0 > 1 => flags(level.0 - 1, most),
        _ => flags(level.0, fair),
    };
    format!("For a closer game next time, try {advice}.")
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
        let advice = |handicap, white_margin, level| {
            let setup = Setup::new(Size::NINETEEN, Rules::JAPANESE).with_fixed_handicap(handicap);
            next_time(
                &Game::new(setup.unwrap()),
                Outcome::Counted { white_margin },
                Color::Black,
                Level(level),
            )
        };
        assert!(advice(4, 31.5, 5).contains("--level 5 --handicap 7"));
        assert!(advice(4, -19.5, 5).contains("--level 5 --handicap 2"));
        assert!(advice(4, 2.5, 5).contains("same settings"));
        assert!(advice(9, 40.5, 5).contains("--level 4 --handicap 9"));
        assert!(advice(0, -30.5, 5).contains("--level 6 with no handicap"));
        assert!(advice(0, -30.5, 10).contains("--color white --handicap 4"));
    }
}
