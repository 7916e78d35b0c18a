//! A game's main line, replayed as it was recorded.

use kosumi_rules::{
    Board, ByColor, Color, Game, Komi, KomiError, Move, Outcome, PointSet, Rules, Setup, Size,
    fixed_handicap,
};

use crate::error::{Cause, Fault, excerpt};
use crate::info;
use crate::tree::{Node, Tree};
use crate::write::letters;

/// Moves further back than this from a position are left out of its history.
const MAX_HISTORY: usize = 2000;

/// A game's main line. Colours need not alternate in it, and ko and suicide are not checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The komi in points, unless `KM` is missing or empty.
    pub komi: Option<f64>,
    /// The number of handicap stones that `HA` gives, or 0.
    pub handicap: usize,
    /// The rules, as `RU` writes them.
    pub rules_name: Option<String>,
    /// The result, as `RE` writes it.
    pub result: Option<String>,
    /// Black's name, from `PB`.
    pub black_name: Option<String>,
    /// White's name, from `PW`.
    pub white_name: Option<String>,
    /// The players' ranks, as `BR` and `WR` write them.
    pub ranks: ByColor<Option<String>>,
    /// The date, as `DT` writes it.
    pub date: Option<String>,
    /// The last position, with any dead stones.
    pub board: Board,
    /// The stones that each player took. A suicide counts for the opponent.
    pub captures: ByColor<usize>,
    /// The stones that stand on points marked as the opponent's, if the last node has `TB` and `TW`.
    pub marked_dead: Option<PointSet>,
    moves: Vec<(Color, Move)>,
    /// The positions that setup properties made, in order, after the empty board.
    edits: Vec<Edit>,
}

/// A position that setup properties made, and from which the moves after it are replayed.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Edit {
    /// The number of moves before it.
    turn: usize,
    board: Board,
    captures: ByColor<usize>,
    /// The player whom `PL` names, if it is there.
    to_move: Option<Color>,
}

impl Edit {
    /// Gives a `node` the setup properties that make this position out of any other.
    fn write(&self, node: &mut Node) {
        let size = self.board.size();
        let [black, white] = Color::BOTH.map(|color| self.board.stones(color));
        for (name, points) in [("AE", self.board.empty()), ("AB", black), ("AW", white)] {
            points.iter().for_each(|point| node.add(name, letters(point, size)));
        }
        if let Some(color) = self.to_move {
            node.add("PL", color.letter());
        }
    }
}

impl Record {
    pub(crate) fn replay(tree: &Tree) -> Result<Record, Fault> {
        let find = |name| first_value(tree, name);
        let text = |name| find(name).map(|(_, text)| text.replace(['\n', '\t'], " "));
        if let Some((offset, game)) = find("GM").filter(|(_, game)| game.parse() != Ok(1)) {
            return Err(Fault::new(offset, Cause::NotGo(excerpt(game))));
        }
        let mut applications = tree.main_line().flat_map(|node| node.values("AP"));
        let is_from_fox = applications.any(|name| name.to_ascii_lowercase().contains("foxwq"));

        let board = Board::new(convert(find("SZ"), info::size)?.unwrap_or(Size::NINETEEN));
        let mut record = Record {
            komi: convert(find("KM"), |text| info::komi(text, is_from_fox))?,
            handicap: convert(find("HA"), info::handicap)?.unwrap_or(0),
            rules_name: text("RU"),
            result: text("RE"),
            black_name: text("PB"),
            white_name: text("PW"),
            ranks: ByColor { black: text("BR"), white: text("WR") },
            date: text("DT"),
            board,
            captures: ByColor::default(),
            marked_dead: None,
            moves: Vec::new(),
            edits: Vec::new(),
        };
        for node in tree.main_line() {
            record.follow(node, is_from_fox).map_err(|cause| Fault::new(node.offset, cause))?;
        }
        record.marked_dead =
            tree.main_line().last().and_then(|last| marked_dead(last, &record.board));
        Ok(record)
    }

    /// Applies the next `node` of the main line: first its setup properties, and then its moves.
    fn follow(&mut self, node: &Node, is_from_fox: bool) -> Result<(), Cause> {
        self.set_up(node)?;
        for (name, values) in &node.properties {
            let Some(color) = Color::parse(name).filter(|_| name.len() == 1) else { continue };
            let is_start = self.moves.is_empty() && self.board.occupied().is_empty();
            if is_from_fox && is_start && color == Color::White {
                // Fox leaves out handicap stones that stand on the star points.
                let stones = fixed_handicap(self.size(), self.handicap).unwrap_or_default();
                self.board.set(stones, Some(Color::Black));
                self.note_edit(None);
            }
            for value in values {
                let number = self.moves.len() + 1;
                self.play(color, value)
                    .map_err(|cause| Cause::InMove { number, cause: cause.into() })?;
            }
        }
        Ok(())
    }

    /// Applies the properties of a `node` that add or erase stones, or name the player to move.
    fn set_up(&mut self, node: &Node) -> Result<(), Cause> {
        let before = self.board;
        let properties = [("AE", None), ("AB", Some(Color::Black)), ("AW", Some(Color::White))];
        for (property, stone) in properties {
            for value in node.values(property) {
                let points = info::points(value, self.size())
                    .map_err(|cause| Cause::InSetup { property, cause: cause.into() })?;
                self.board.set(points, stone);
            }
        }
        let to_move = node.values("PL").find_map(|text| match text.trim() {
            "1" => Some(Color::Black),
            "2" => Some(Color::White),
            name => Color::parse(name),
        });
        if self.board != before || to_move.is_some() {
            self.note_edit(to_move);
        }
        Ok(())
    }

    /// Keeps the present position as an [`Edit`], in place of any other at the same turn.
    fn note_edit(&mut self, to_move: Option<Color>) {
        let earlier = self.edits.pop_if(|edit| edit.turn == self.moves.len());
        let to_move = to_move.or(earlier.and_then(|edit| edit.to_move));
        self.edits.push(Edit {
            turn: self.moves.len(),
            board: self.board,
            captures: self.captures,
            to_move,
        });
    }

    fn play(&mut self, color: Color, value: &str) -> Result<(), Cause> {
        let mv = info::played(value, self.size())?;
        if let Some(point) = mv.point().filter(|&point| self.board.get(point).is_some()) {
            let point = self.size().point_name(point);
            return Err(Cause::Occupied { color, point, letters: value.trim().to_owned() });
        }
        place(&mut self.board, &mut self.captures, color, mv);
        self.moves.push((color, mv));
        Ok(())
    }

    /// The size of the board.
    pub fn size(&self) -> Size {
        self.board.size()
    }

    /// The number of moves, passes included.
    pub fn moves(&self) -> usize {
        self.moves.len()
    }

    /// Each move, and who played it.
    pub fn line(&self) -> &[(Color, Move)] {
        &self.moves
    }

    /// The numbers of moves after which setup properties change the position.
    pub fn edited_turns(&self) -> impl Iterator<Item = usize> {
        self.edits.iter().map(|edit| edit.turn)
    }

    /// The rule set that `RU` names, if Kosumi knows it.
    pub fn rules(&self) -> Option<Rules> {
        info::rules(self.rules_name.as_deref()?)
    }

    /// What `RE` says, unless that is a win on time, by forfeit or by an unknown margin.
    pub fn outcome(&self) -> Option<Outcome> {
        Outcome::parse(self.result.as_deref()?)
    }

    /// The game after `moves` moves, or after all of them, under `rules`. A missing komi is 0, and
    /// one in quarters is taken to be in Chinese stones of two points each.
    pub fn game(&self, moves: usize, rules: Rules) -> Result<Game, KomiError> {
        let end = moves.min(self.moves.len());
        let start = self.start_for(end);
        let mut game = Game::new(self.setup_at(&start, rules)?);
        for &(color, mv) in &self.moves[start.turn..end] {
            game.give_turn(color);
            game.play_unchecked(mv);
        }
        if let Some(&(next_player, _)) = self.moves.get(end) {
            game.give_turn(next_player);
        }
        Ok(game)
    }

    /// Shows `visit` the [game](Record::game) before each move, and that move.
    pub fn play_through(
        &self,
        rules: Rules,
        mut visit: impl FnMut(&Game, Move),
    ) -> Result<(), KomiError> {
        let mut game = self.game(0, rules)?;
        let mut edits = self.edits.iter().peekable();
        for (turn, &(color, mv)) in self.moves.iter().enumerate() {
            if edits.next_if(|edit| edit.turn == turn).is_some() {
                game = self.game(turn, rules)?;
            }
            game.give_turn(color);
            visit(&game, mv);
            game.play_unchecked(mv);
        }
        Ok(())
    }

    /// Whether both have the same positions, moves, komi, rules and result, whoever played them.
    pub fn is_same_game(&self, other: &Record) -> bool {
        let has_same_result = self.result == other.result
            || self.outcome().is_some_and(|own| Some(own) == other.outcome());
        (self.size(), &self.moves, &self.edits) == (other.size(), &other.moves, &other.edits)
            && (self.komi, self.rules()) == (other.komi, other.rules())
            && has_same_result
    }

    /// The shortest tree that replays to the [same game](Record::is_same_game).
    pub fn to_bare_tree(&self) -> Tree {
        let size = self.size();
        let mut tree = Tree::new();
        let root = tree.node_mut(0);
        root.add("SZ", format!("{}:{}", size.width(), size.height()));
        root.add("HA", self.handicap.to_string());
        root.add("KM", self.komi.map(|komi| komi.to_string()).unwrap_or_default());
        root.add("RU", self.rules_name.as_deref().unwrap_or_default());
        root.add("RE", self.result.as_deref().unwrap_or_default());
        let mut edits = self.edits.iter().peekable();
        for turn in 0..=self.moves.len() {
            if let Some(edit) = edits.next_if(|edit| edit.turn == turn) {
                let own_node = tree.add_child(tree.nodes().len() - 1);
                edit.write(tree.node_mut(own_node));
            }
            if let Some(&(color, mv)) = self.moves.get(turn) {
                let child = tree.add_child(tree.nodes().len() - 1);
                tree.node_mut(child).add_move(color, mv, size);
            }
        }
        tree
    }

    /// The position from which the game after `end` moves is replayed. It is the last edit before
    /// that, moved on as far as [`MAX_HISTORY`] demands.
    fn start_for(&self, end: usize) -> Edit {
        let empty = Edit {
            turn: 0,
            board: Board::new(self.size()),
            captures: ByColor::default(),
            to_move: None,
        };
        let mut start = self.edits.iter().rfind(|edit| edit.turn <= end).copied().unwrap_or(empty);
        while start.turn + MAX_HISTORY < end {
            let (color, mv) = self.moves[start.turn];
            place(&mut start.board, &mut start.captures, color, mv);
            start.turn += 1;
        }
        start
    }

    fn setup_at(&self, start: &Edit, rules: Rules) -> Result<Setup, KomiError> {
        let komi = self.komi.unwrap_or(0.0);
        let is_in_quarters = (komi * 2.0).fract().abs() == 0.5;
        let mut setup = Setup::from_board(start.board, Color::Black, rules);
        setup.komi = Komi::new(if is_in_quarters { komi * 2.0 } else { komi })?;
        setup.prisoners = start.captures;
        setup.cleanup_phases = false;
        if (2..self.size().area()).contains(&self.handicap) {
            setup.handicap = self.handicap;
        }
        let by_default = match start.turn.checked_sub(1) {
            Some(last) => !self.moves[last].0,
            None if setup.handicap > 0 && !setup.board.occupied().is_empty() => Color::White,
            None => Color::Black,
        };
        setup.to_move = start.to_move.unwrap_or(by_default);
        Ok(setup)
    }
}

/// The first value of the property `name` on the main line that is not blank, after the byte offset
/// of its node.
fn first_value<'a>(tree: &'a Tree, name: &'a str) -> Option<(usize, &'a str)> {
    tree.main_line().find_map(|node| {
        let value = node.values(name).map(str::trim).find(|value| !value.is_empty())?;
        Some((node.offset, value))
    })
}

/// The stones that stand inside the opponent's territory, as a `node` marks it. Marks do not change
/// the game, so ones that cannot be read are taken for none.
fn marked_dead(node: &Node, board: &Board) -> Option<PointSet> {
    let territory = |name| {
        let lists = node.values(name).map(|value| info::points(value, board.size()).ok());
        lists.reduce(|all, more| Some(all? | more?))?
    };
    let dead_white = territory("TB")? & board.stones(Color::White);
    let dead_black = territory("TW")? & board.stones(Color::Black);
    Some(dead_white | dead_black)
}

/// Parses what [`first_value`] has `found`, with any error at its offset.
fn convert<T>(
    found: Option<(usize, &str)>,
    parse: impl Fn(&str) -> Result<T, Cause>,
) -> Result<Option<T>, Fault> {
    found.map(|(offset, text)| parse(text).map_err(|cause| Fault::new(offset, cause))).transpose()
}

fn place(board: &mut Board, captures: &mut ByColor<usize>, color: Color, mv: Move) {
    if let Move::Play(point) = mv {
        let placement = board.place(color, point);
        captures[color] += placement.captured.len();
        captures[!color] += placement.lost.len();
    }
}
