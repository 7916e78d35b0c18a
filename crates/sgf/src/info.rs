//! The values of the properties that describe a game.

use kosumi_rules::{Move, Point, PointSet, Rules, Size};

use crate::error::excerpt;

pub(crate) fn size(text: &str) -> Result<Size, String> {
    let (width, height) = text.split_once([':', 'x', 'X']).unwrap_or((text, text));
    let sides = width.trim().parse().ok().zip(height.trim().parse().ok());
    sides.and_then(|(width, height)| Size::new(width, height).ok()).ok_or_else(|| {
        format!(
            "board size `{}` is not supported: each side must be a whole number from 2 to 19",
            excerpt(text)
        )
    })
}

/// Komi in points. It may have a decimal comma, and a unit after it.
pub(crate) fn komi(text: &str, is_from_fox: bool) -> Result<f64, String> {
    let plain = text.replace(',', ".").replace('\u{2212}', "-");
    let (number, unit) = plain.split_at(
        plain.find(|c: char| !c.is_ascii_digit() && !"+-.".contains(c)).unwrap_or(plain.len()),
    );
    let half = if unit.contains(['半', '반', '½']) { 0.5 } else { 0.0 };
    let komi = number
        .parse::<f64>()
        .ok()
        .filter(|komi| komi.is_finite() && !unit.contains(|c: char| c.is_ascii_digit()));
    let komi = komi.ok_or_else(|| format!("komi `{}` is not a number", excerpt(text)))?;
    // Fox writes hundredths of a point, or of a Chinese stone, which is two points.
    Ok(match is_from_fox && komi.abs() >= 25.0 {
        true if komi % 50.0 == 0.0 => komi / 100.0,
        true => komi / 50.0,
        false => komi + komi.signum() * half,
    })
}

/// A rule set's name, or KataGo's run of fields, as in `koSIMPLEscoreAREAtaxNONEsui1`.
pub(crate) fn rules(text: &str) -> Option<Rules> {
    const FIELDS: [(&str, &str); 7] = [
        ("fpok", "friendlyPassOk"),
        ("whb", "whiteHandicapBonus"),
        ("button", "hasButton"),
        ("sui", "suicide"),
        ("tax", "tax"),
        ("score", "scoring"),
        ("ko", "ko"),
    ];
    if let Ok(rules) = text.parse() {
        return Some(rules);
    }
    let (mut rest, mut fields) = (text, Vec::new());
    for (short, field) in FIELDS {
        if let Some((before, value)) = rest.rsplit_once(short) {
            let value = match value {
                "0" if short != "whb" => "false",
                "1" => "true",
                value => value,
            };
            fields.push((field, value));
            rest = before;
        }
    }
    Rules::TROMP_TAYLOR.with_fields(fields).ok().filter(|_| rest.is_empty())
}

/// A move. A pass is empty, or `tt`.
pub(crate) fn played(text: &str, size: Size) -> Result<Move, String> {
    match squeezed(text).as_str() {
        "" | "tt" | "pass" => Ok(Move::Pass),
        letters => point(letters, size).map(Move::Play),
    }
}

/// A point, the rectangle between two, or nothing.
pub(crate) fn points(text: &str, size: Size) -> Result<PointSet, String> {
    let text = squeezed(text);
    let Some((first, last)) = text.split_once(':') else {
        return Ok(played(&text, size)?.point().into_iter().collect());
    };
    let ((x0, y0), (x1, y1)) =
        (size.coordinates(point(first, size)?), size.coordinates(point(last, size)?));
    let rows = y0.min(y1)..=y0.max(y1);
    Ok(rows.flat_map(|y| (x0.min(x1)..=x0.max(x1)).filter_map(move |x| size.point(x, y))).collect())
}

/// Mailers wrap lines in the middle of a value. No board here is large enough for capitals to mean
/// anything of their own.
fn squeezed(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_ascii_lowercase()).collect()
}

fn point(letters: &str, size: Size) -> Result<Point, String> {
    let &[x @ b'a'..=b'z', y @ b'a'..=b'z'] = letters.as_bytes() else {
        return Err(format!("`{}` is not a point, which is two letters", excerpt(letters)));
    };
    size.point(usize::from(x - b'a'), usize::from(y - b'a'))
        .ok_or_else(|| format!("`{letters}` is off the board, which is {size}"))
}
