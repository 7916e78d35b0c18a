//! The formats in which some servers save games. Each holds one game, which becomes a [`Tree`].

mod gib;
mod ngf;
mod ugf;

use std::str::FromStr;

use kosumi_rules::{Color, Size, fixed_handicap};

use crate::error::{Cause, Fault, excerpt};
use crate::tree::Tree;
use crate::write::letters;

/// A format other than SGF.
#[derive(Clone, Copy)]
pub(crate) enum Server {
    Tygem,
    WBaduk,
    PandaNet,
}

impl Server {
    /// The server whose format the contents of a file are in, unless they may be SGF.
    pub fn of(bytes: &[u8]) -> Option<Server> {
        let start = bytes.trim_ascii_start();
        if start.starts_with(b"\\HS") {
            Some(Server::Tygem)
        } else if start.starts_with(b"[Header]") {
            Some(Server::PandaNet)
        } else {
            ngf::is_ngf(bytes).then_some(Server::WBaduk)
        }
    }

    pub fn parse(self, text: &str) -> Result<Tree, Fault> {
        let mut lines = lines(text);
        let mut game = GameBuilder { tree: Tree::new(), size: Size::NINETEEN };
        match self {
            Server::Tygem => gib::read(&mut lines, &mut game),
            Server::WBaduk => ngf::read(&mut lines, &mut game),
            Server::PandaNet => ugf::read(&mut lines, &mut game),
        }?;
        Ok(game.tree)
    }
}

/// A line of a file, without the spaces around it.
#[derive(Clone, Copy)]
struct Line<'a> {
    /// The byte offset at which it begins.
    offset: usize,
    text: &'a str,
}

impl Line<'_> {
    /// The fault of a line that should be what is `expected`.
    fn is_not(self, expected: &'static str) -> Fault {
        Fault::new(self.offset, Cause::BadLine { line: excerpt(self.text), expected })
    }

    /// Parses a `part` of the line, which is the `expected` thing.
    fn number<T: FromStr>(self, part: &str, expected: &'static str) -> Result<T, Fault> {
        part.trim().parse().map_err(|_| self.is_not(expected))
    }
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let end = if text.contains('\n') { '\n' } else { '\r' };
    text.split_inclusive(end).scan(0, |next_offset, text| {
        let offset = std::mem::replace(next_offset, *next_offset + text.len());
        Some(Line { offset, text: text.trim() })
    })
}

/// A game on its way into a tree with one line.
struct GameBuilder {
    tree: Tree,
    size: Size,
}

impl GameBuilder {
    /// Gives the root a property, unless its `value` is empty.
    fn describe(&mut self, name: &str, value: &str) {
        if !value.trim().is_empty() {
            self.tree.node_mut(0).add(name, value.trim());
        }
    }

    fn name_player(&mut self, color: Color, name: &str, rank: &str) {
        self.describe(&format!("P{}", color.letter()), name);
        self.describe(&format!("{}R", color.letter()), rank);
    }

    /// Takes the board's size from a `part` of a `line`.
    fn set_size(&mut self, line: Line, part: &str) -> Result<(), Fault> {
        self.size = crate::info::size(part).map_err(|cause| Fault::new(line.offset, cause))?;
        self.describe("SZ", part);
        Ok(())
    }

    /// Puts so many handicap `stones` on the star points, as a `line` asks.
    fn place_handicap(&mut self, line: Line, stones: usize) -> Result<(), Fault> {
        if stones < 2 {
            return Ok(());
        }
        let points = fixed_handicap(self.size, stones)
            .map_err(|_| Fault::new(line.offset, Cause::BadHandicap(stones.to_string())))?;
        self.describe("HA", &stones.to_string());
        points.iter().for_each(|point| self.describe("AB", &letters(point, self.size)));
        Ok(())
    }

    /// The letters of the point at `(x, y)` from the top left, as a `line` gives it.
    fn point(&self, line: Line, (x, y): (usize, usize)) -> Result<String, Fault> {
        let off_board = Cause::OffBoard { letters: excerpt(line.text), size: self.size };
        let point = self.size.point(x, y).ok_or(Fault::new(line.offset, off_board))?;
        Ok(letters(point, self.size))
    }

    /// Adds the move of a `line`, which is a pass if it has no `place`.
    fn play(
        &mut self,
        line: Line,
        color: Color,
        place: Option<(usize, usize)>,
    ) -> Result<(), Fault> {
        if self.tree.nodes().len() == crate::MAX_NODES {
            return Err(Fault::new(line.offset, Cause::TooManyNodes));
        }
        let value = place.map(|place| self.point(line, place)).transpose()?;
        let number = self.tree.add_child(self.tree.nodes().len() - 1);
        let node = self.tree.node_mut(number);
        node.offset = line.offset;
        node.add(&color.letter().to_string(), value.unwrap_or_default());
        Ok(())
    }

    /// The player of the last move.
    fn last_mover(&self) -> Option<Color> {
        let (name, _) = self.tree.nodes()[1..].last()?.properties.first()?;
        Color::parse(name)
    }

    /// Takes the date from the first three numbers of a `text`.
    fn set_date(&mut self, text: &str) {
        let numbers =
            text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok());
        if let [year, month, day] = numbers.take(3).collect::<Vec<u32>>()[..] {
            self.describe("DT", &format!("{year:04}-{month:02}-{day:02}"));
        }
    }
}
