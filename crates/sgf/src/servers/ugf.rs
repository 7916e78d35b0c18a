//! PandaNet's UGF: sections as in an INI file, of which `[Header]` and `[Data]` hold the game.

use kosumi_rules::Color;

use super::{GameBuilder, Line};
use crate::error::{Cause, Fault};

const MOVE: &str = "a move, as in `QP,B1,1,0`";
const HANDICAP_AND_KOMI: &str = "a handicap and a komi, as in `Hdcp=0,6.50`";

pub(super) fn read(
    lines: &mut dyn Iterator<Item = Line>,
    game: &mut GameBuilder,
) -> Result<(), Fault> {
    let mut section = "";
    let mut has_data = false;
    let mut counts_from_bottom = false;
    let mut offset = 0;
    for line in lines.filter(|line| !line.text.is_empty()) {
        offset = line.offset;
        match (section, line.text.split_once('=')) {
            _ if line.text.starts_with('[') => {
                section = line.text;
                has_data |= section == "[Data]";
            }
            ("[Header]", Some(("CoordinateType", kind))) => counts_from_bottom = kind == "IGS",
            ("[Header]", Some((key, value))) => describe(line, key, value, game)?,
            ("[Data]", _) => add_stone(line, counts_from_bottom, game)?,
            _ => {}
        }
    }
    if has_data { Ok(()) } else { Err(Fault::new(offset, Cause::Unended("a `[Data]` section"))) }
}

/// Takes in a `line` of the header, which has this `key` and `value`.
fn describe(line: Line, key: &str, value: &str, game: &mut GameBuilder) -> Result<(), Fault> {
    let mut fields = value.split(',').map(str::trim);
    let first = fields.next().unwrap_or_default();
    let second = fields.next().unwrap_or_default();
    match key {
        "Crypt" if !matches!(first, "" | "0") => return Err(line.is_not("of an unencrypted game")),
        "Size" => game.set_size(line, first)?,
        "PlayerB" => game.name_player(Color::Black, first, second),
        "PlayerW" => game.name_player(Color::White, first, second),
        "Date" => game.set_date(value),
        "Rule" if first == "JPN" => game.describe("RU", "Japanese"),
        "Hdcp" => {
            game.describe("HA", &line.number::<usize>(first, HANDICAP_AND_KOMI)?.to_string());
            game.describe("KM", &line.number::<f64>(second, HANDICAP_AND_KOMI)?.to_string());
        }
        "Winner" => game.describe("RE", &result(first, second).unwrap_or_default()),
        _ => {}
    }
    Ok(())
}

/// SGF's `RE` for a `winner`, and for a margin or a code of what the game was won `by`.
fn result(winner: &str, by: &str) -> Option<String> {
    match (winner, by) {
        ("D", _) => Some("0".into()),
        ("B" | "W", "C") => Some(format!("{winner}+R")),
        ("B" | "W", _) => {
            let margin = by.parse::<f64>().map(|points| points.to_string());
            Some(format!("{winner}+{}", margin.as_deref().unwrap_or(by)))
        }
        _ => None,
    }
}

/// Takes in a `line` of the data: a move, or under the number 0 a stone that is set up.
fn add_stone(line: Line, counts_from_bottom: bool, game: &mut GameBuilder) -> Result<(), Fault> {
    let [place, player, number, ..] = line.text.split(',').map(str::trim).collect::<Vec<_>>()[..]
    else {
        return Err(line.is_not(MOVE));
    };
    let color = player.get(..1).and_then(Color::parse).ok_or(line.is_not(MOVE))?;
    let &[x @ b'A'..=b'Z', y @ b'A'..=b'Z'] = place.as_bytes() else {
        return Err(line.is_not(MOVE));
    };
    let [x, y] = [x, y].map(|letter| usize::from(letter - b'A'));
    let y = if counts_from_bottom { game.size.height().wrapping_sub(y + 1) } else { y };
    if number == "0" {
        let point = game.point(line, (x, y))?;
        game.describe(&format!("A{}", color.letter()), &point);
        return Ok(());
    }
    let is_pass = place.starts_with('Y');
    game.play(line, color, (!is_pass).then_some((x, y)))
}
