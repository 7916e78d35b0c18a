//! A position as an SVG picture.

use std::fmt::Write;

use kosumi_rules::{Color, Game, Point, fixed_handicap, max_fixed_handicap};

/// The distance between two lines, in pixels.
const SPACING: usize = 24;
/// The distance from the picture's edge to the first line, which leaves room for the coordinates.
const MARGIN: usize = 32;
/// The distance from the picture's edge to the middle of a coordinate.
const LABEL_OFFSET: usize = 10;
const STONE_RADIUS: f32 = 11.5;
const STAR_RADIUS: f32 = 2.5;
const LAST_MOVE_RADIUS: f32 = 5.0;
const WOOD: &str = "#dcb35c";

/// The board of `game`, with its coordinates and a ring on the last move.
pub fn board_svg(game: &Game) -> String {
    let size = game.size();
    let place = |line: usize| MARGIN + SPACING * line;
    let right = place(size.width() - 1);
    let bottom = place(size.height() - 1);
    let (width, height) = (right + MARGIN, bottom + MARGIN);
    let circle = |point: Point, radius: f32, fill: &str, stroke: &str| {
        let (x, y) = size.coordinates(point);
        let (x, y) = (place(x), place(y));
        format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{fill}" stroke="{stroke}"/>"#)
    };

    let mut svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11" text-anchor="middle" dominant-baseline="central">"#
    );
    _ = write!(svg, r#"<rect width="{width}" height="{height}" fill="{WOOD}"/>"#);
    for (column, point) in size.points().take(size.width()).enumerate() {
        let x = place(column);
        let letter = &size.point_name(point)[..1];
        _ = write!(svg, r#"<path d="M{x} {MARGIN}V{bottom}" stroke="black"/>"#);
        _ = write!(svg, r#"<text x="{x}" y="{}">{letter}</text>"#, height - LABEL_OFFSET);
    }
    for row in 0..size.height() {
        let y = place(row);
        _ = write!(svg, r#"<path d="M{MARGIN} {y}H{right}" stroke="black"/>"#);
        _ = write!(svg, r#"<text x="{LABEL_OFFSET}" y="{y}">{}</text>"#, size.height() - row);
    }
    let stars = fixed_handicap(size, max_fixed_handicap(size)).unwrap_or_default();
    svg.extend(stars.iter().map(|point| circle(point, STAR_RADIUS, "black", "none")));
    for color in Color::BOTH {
        let stones = game.board().stones(color).iter();
        svg.extend(stones.map(|point| circle(point, STONE_RADIUS, paint(color), "black")));
    }
    if let Some((color, mv)) = game.moves().next_back() {
        svg.extend(mv.point().map(|point| circle(point, LAST_MOVE_RADIUS, "none", paint(!color))));
    }
    svg + "</svg>"
}

fn paint(color: Color) -> &'static str {
    match color {
        Color::Black => "black",
        Color::White => "white",
    }
}
