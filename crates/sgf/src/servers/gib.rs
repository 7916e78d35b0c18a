//! Tygem's GIB: a header of `\[KEY=VALUE\]` lines, and then a command on each line.

use kosumi_rules::Color;

use super::{GameBuilder, Line};
use crate::error::{Cause, Fault};

const MOVE: &str = "a move, as in `STO 0 2 1 15 3`";

pub(super) fn read(
    lines: &mut dyn Iterator<Item = Line>,
    game: &mut GameBuilder,
) -> Result<(), Fault> {
    let mut offset = 0;
    for line in lines {
        offset = line.offset;
        if let Some(entry) = line.text.strip_prefix("\\[") {
            describe(entry.trim_end_matches("\\]"), game);
            continue;
        }
        match line.text.split_whitespace().collect::<Vec<_>>()[..] {
            ["INI", _, _, stones, ..] => {
                game.place_handicap(line, line.number(stones, "a handicap, as in `INI 0 1 2`")?)?;
            }
            ["STO", _, _, color @ ("1" | "2"), x, y, ..] => {
                let color = if color == "1" { Color::Black } else { Color::White };
                game.play(line, color, Some((line.number(x, MOVE)?, line.number(y, MOVE)?)))?;
            }
            ["STO", ..] => return Err(line.is_not(MOVE)),
            ["SKI", ..] => {
                let has_handicap = game.tree.nodes()[0].values("HA").next().is_some();
                let first = if has_handicap { Color::White } else { Color::Black };
                game.play(line, game.last_mover().map_or(first, |last| !last), None)?;
            }
            ["\\GE"] => return Ok(()),
            _ => {}
        }
    }
    Err(Fault::new(offset, Cause::Unended("the line `\\GE`")))
}

/// Takes in an `entry` of the header. The first value of a property is the one that counts.
fn describe(entry: &str, game: &mut GameBuilder) {
    let Some((key, value)) = entry.split_once('=') else { return };
    match key {
        "GAMEBLACKNAME" => name_player(Color::Black, value, game),
        "GAMEWHITENAME" => name_player(Color::White, value, game),
        "GAMEDATE" => game.set_date(value),
        "GAMEGONGJE" => game.describe("KM", &points(value).unwrap_or(value.to_owned())),
        "GAMEINFOMAIN" => {
            let field = |name: &str| value.split(',').find_map(|field| field.strip_prefix(name));
            game.describe("KM", &field("GONGJE:").and_then(points).unwrap_or_default());
            game.describe("RE", &result(field("GRLT:"), field("ZIPSU:")).unwrap_or_default());
        }
        _ => {}
    }
}

/// A name may be followed by a rank in brackets.
fn name_player(color: Color, text: &str, game: &mut GameBuilder) {
    let parts = text.trim().strip_suffix(')').and_then(|text| text.rsplit_once('('));
    let (name, rank) = parts.unwrap_or((text, ""));
    game.name_player(color, name, rank);
}

fn points(tenths: &str) -> Option<String> {
    Some((tenths.trim().parse::<f64>().ok()? / 10.0).to_string())
}

/// SGF's `RE` for a `code` of how the game ended, and a `margin` in tenths of a point.
fn result(code: Option<&str>, margin: Option<&str>) -> Option<String> {
    Some(match code? {
        "0" => format!("B+{}", points(margin?)?),
        "1" => format!("W+{}", points(margin?)?),
        "3" => "B+R".into(),
        "4" => "W+R".into(),
        "7" => "B+T".into(),
        "8" => "W+T".into(),
        _ => return None,
    })
}
