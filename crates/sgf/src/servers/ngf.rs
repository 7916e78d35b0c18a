//! WBaduk's NGF: a header whose lines are known by their order, and then a move on each line.
//!
//! Broadcasts of professional games have another header, each of whose lines begins with `GI`.

use kosumi_rules::Color;

use super::{GameBuilder, Line};
use crate::error::{Cause, Fault};

/// No header has more lines than this.
const HEADER_LINES: usize = 12;
const MOVE: &str = "a move, as in `PMABBRQQR`";
/// What a result says in English, Korean, Chinese and Japanese, and what SGF writes for that.
const WINNERS: [(&str, &[&str]); 2] =
    [("B", &["black", "흑", "黑", "黒"]), ("W", &["white", "백", "白"])];
const ENDINGS: [(&str, &[&str]); 3] = [
    ("R", &["resign", "불계", "中盘", "中盤", "中押"]),
    ("T", &["time", "시간", "时间", "超时", "時間"]),
    ("F", &["forfeit", "기권", "반칙", "弃权"]),
];
/// With one of these words, the player who is named is the loser.
const LOSING: [&str; 6] = ["lose", "lost", "resigns", "resigned", "forfeits", "负"];
/// A number before one of these words counts the game's moves, and is no margin.
const MOVE_UNITS: [&str; 3] = ["move", "수", "手"];

/// Whether the contents of a file have a header's worth of lines and then a move.
pub(super) fn is_ngf(bytes: &[u8]) -> bool {
    let lines = bytes.split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
    let mut first_lines = lines.take(HEADER_LINES + 1).map(<[u8]>::trim_ascii);
    let is_sgf = first_lines.clone().any(|line| line.windows(2).any(|two| two == b"(;"));
    !is_sgf && first_lines.any(|line| line.starts_with(b"PMAB") && line.len() >= 7)
}

pub(super) fn read(
    lines: &mut dyn Iterator<Item = Line>,
    game: &mut GameBuilder,
) -> Result<(), Fault> {
    let is_move = |line: &Line| line.text.starts_with("PM");
    let mut lines = lines.peekable();
    let is_header = |line: &Line| !line.text.starts_with("PMAB");
    let header: Vec<_> = std::iter::from_fn(|| lines.next_if(is_header)).collect();
    let announced_moves = describe(&header, game)?;
    let mut offset = 0;
    for line in lines.filter(is_move) {
        offset = line.offset;
        let &[_, _, _, _, color @ (b'B' | b'W'), x, y, ..] = line.text.as_bytes() else {
            return Err(line.is_not(MOVE));
        };
        let color = if color == b'B' { Color::Black } else { Color::White };
        let from_edge = |letter: u8| usize::from(letter.wrapping_sub(b'B'));
        let is_pass = [x, y] == *b"AA";
        game.play(line, color, (!is_pass).then(|| (from_edge(x), from_edge(y))))?;
    }
    // The count may include the two passes that ended the game, which have no lines.
    if announced_moves > game.tree.nodes().len() + 1 {
        return Err(Fault::new(offset, Cause::Unended("some of the moves that its header counts")));
    }
    Ok(())
}

/// Takes in the `header`, and returns the number of moves that it announces.
fn describe(header: &[Line], game: &mut GameBuilder) -> Result<usize, Fault> {
    let is_broadcast = header.iter().all(|line| line.text.starts_with("GI"));
    let unmarked = |line: &Line<'_>| line.text.len().min(if is_broadcast { 2 } else { 0 });
    let header: Vec<_> =
        header.iter().map(|line| Line { text: &line.text[unmarked(line)..], ..*line }).collect();
    let (size, handicap, komi, moves) = match header[..] {
        [_, _, _, _, _, date, size, handicap, _, komi, moves] if is_broadcast => {
            game.set_date(date.text);
            (size, handicap, komi, moves)
        }
        [.., size, white, black, _, handicap, _, komi, date, _, result, moves] => {
            for (color, line) in [(Color::Black, black), (Color::White, white)] {
                let (name, rank) = line.text.rsplit_once(' ').unwrap_or((line.text, ""));
                game.name_player(color, name, rank);
            }
            if let Some(digits) = date.text.get(..8).filter(|digits| digits.is_ascii()) {
                game.set_date(&[&digits[..4], &digits[4..6], &digits[6..]].join("-"));
            }
            game.describe("RE", &in_sgf(result.text).unwrap_or_default());
            (size, handicap, komi, moves)
        }
        _ => return Err(Fault::new(0, Cause::Unended("some lines of its header"))),
    };
    game.set_size(size, size.text)?;
    let stones = handicap.number(handicap.text, "a handicap")?;
    game.place_handicap(handicap, stones)?;
    let points: f64 = komi.number(komi.text, "a komi")?;
    let has_unwritten_half = stones == 0 && points.fract() == 0.0;
    game.describe("KM", &(points + if has_unwritten_half { 0.5 } else { 0.0 }).to_string());
    Ok(moves.text.parse().unwrap_or(0))
}

/// SGF's `RE` for a `result` in words.
fn in_sgf(result: &str) -> Option<String> {
    let result = result.to_lowercase();
    let first_of = |table: &[(&'static str, &[&str])]| {
        let place = |words: &[&str]| words.iter().filter_map(|word| result.find(word)).min();
        table.iter().filter_map(|(letter, words)| Some((place(words)?, *letter))).min()
    };
    let (_, named) = first_of(&WINNERS)?;
    let names_loser = LOSING.iter().any(|word| result.contains(word)) && !result.contains("win");
    let winner = if names_loser == (named == "B") { "W" } else { "B" };
    let half = if result.contains(['반', '半']) || result.contains("half") { 0.5 } else { 0.0 };
    let after_moves = MOVE_UNITS
        .iter()
        .fold(result.as_str(), |rest, unit| rest.rsplit(unit).next().unwrap_or(rest));
    let mut numbers = after_moves.split(|c: char| !c.is_ascii_digit() && c != '.');
    let whole = numbers.find_map(|number| number.trim_end_matches('.').parse().ok());
    let margin = Some(whole.unwrap_or(0.0) + half).filter(|&points: &f64| points > 0.0);
    let by = first_of(&ENDINGS).map(|(_, letter)| letter.into()).or(margin.map(|m| m.to_string()));
    Some(format!("{winner}+{}", by.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_in_words_become_those_of_sgf() {
        for (words, expected) in [
            ("White wins by  resign!", Some("W+R")),
            ("Black wins by 3.5 points.", Some("B+3.5")),
            ("Black loses on time", Some("W+T")),
            ("211수 흑 불계승", Some("B+R")),
            ("백 2집반승", Some("W+2.5")),
            ("白胜", Some("W+")),
            ("White resigns", Some("B+R")),
            ("211수 흑승", Some("B+")),
            ("White wins by 6 and half points", Some("W+6.5")),
            ("White wins by forfeit", Some("W+F")),
            ("", None),
        ] {
            assert_eq!(in_sgf(words).as_deref(), expected, "{words}");
        }
    }
}
