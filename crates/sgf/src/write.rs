//! Games to trees, and trees to text.

use std::fmt;

use kosumi_rules::{
    ByColor, Color, Count, Game, Move, Outcome, Point, Rules, Scoring, Setup, Size,
};

use crate::tree::{Node, Tree};

/// A line of a written record has this many nodes.
const NODES_PER_LINE: usize = 12;

impl Tree {
    /// The record of a `game`.
    pub fn of_game(game: &Game, names: ByColor<&str>, outcome: Option<Outcome>) -> Tree {
        let size = game.size();
        let mut tree = Tree::new();
        describe(tree.node_mut(0), game.setup(), names, outcome);
        let board_after = |moves: usize| game.position_before(game.turn() - moves).0;
        for (turn, (color, mv)) in game.moves().enumerate() {
            let child = tree.add_child(turn);
            let node = tree.node_mut(child);
            let name = color.letter().to_string();
            match mv {
                Move::Pass => node.add(&name, ""),
                // SGF has no way to write a move that only lifts a ko block.
                Move::Play(point) if board_after(turn) == board_after(turn + 1) => {
                    node.add(&name, "");
                    node.add("C", format!("Passes for the ko at {}.", size.point_name(point)));
                }
                Move::Play(point) => node.add(&name, letters(point, size)),
            }
        }
        tree
    }

    /// The record of a `game` that ended in this `count`. Its last node marks each player's
    /// territory and the dead stones in it, so that any reader can count it the same way.
    pub fn of_counted_game(game: &Game, names: ByColor<&str>, count: &Count) -> Tree {
        let mut tree = Tree::of_game(game, names, Some(count.outcome()));
        let last = tree.node_mut(game.turn());
        for (color, name) in [(Color::Black, "TB"), (Color::White, "TW")] {
            let prisoners = count.verdict.dead & game.board().stones(!color);
            let own_dead = count.verdict.dead - prisoners;
            let points = (count.tallies[color].territory - own_dead) | prisoners;
            points.iter().for_each(|point| last.add(name, letters(point, game.size())));
            if points.is_empty() {
                last.add(name, "");
            }
        }
        tree
    }
}

/// Gives a `root` node the properties that describe a game and its first position.
fn describe(root: &mut Node, setup: &Setup, names: ByColor<&str>, outcome: Option<Outcome>) {
    let size = setup.board.size();
    root.add("GM", "1");
    root.add("FF", "4");
    root.add("CA", "UTF-8");
    root.add("AP", concat!("Kosumi:", env!("CARGO_PKG_VERSION")));
    if size.is_square() {
        root.add("SZ", size.width().to_string());
    } else {
        root.add("SZ", format!("{}:{}", size.width(), size.height()));
    }
    root.add("RU", rules_name(setup.rules));
    root.add("KM", komi(setup).to_string());
    root.add("PB", names.black);
    root.add("PW", names.white);
    if let Some(outcome) = outcome {
        root.add("RE", outcome.to_string());
    }
    if setup.handicap > 0 {
        root.add("HA", setup.handicap.to_string());
    }
    for (color, name) in [(Color::Black, "AB"), (Color::White, "AW")] {
        setup.board.stones(color).iter().for_each(|point| root.add(name, letters(point, size)));
    }
    if setup.to_move == Color::White {
        root.add("PL", "W");
    }
}

pub(crate) fn letters(point: Point, size: Size) -> String {
    let (x, y) = size.coordinates(point);
    String::from_iter([x, y].map(|index| char::from(b'a' + index as u8)))
}

/// The komi to write, in points. SGF cannot say that prisoners were taken before the first
/// position, so where they count, they are part of the komi.
fn komi(setup: &Setup) -> f32 {
    let prisoners = match setup.rules.scoring {
        Scoring::Area => 0.0,
        Scoring::Territory => setup.prisoners.white as f32 - setup.prisoners.black as f32,
    };
    setup.komi.points() + prisoners
}

fn rules_name(rules: Rules) -> String {
    match rules {
        Rules::CHINESE => "Chinese".into(),
        Rules::JAPANESE => "Japanese".into(),
        Rules::AGA => "AGA".into(),
        Rules::NEW_ZEALAND => "NZ".into(),
        Rules::TROMP_TAYLOR => "Tromp-Taylor".into(),
        other => other.to_string(),
    }
}

impl fmt::Display for Tree {
    /// Writes SGF that is to be saved as UTF-8, which is what its `CA` then says.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        enum Next {
            Variation(usize),
            Node(usize),
            Close,
        }
        let mut stack = vec![Next::Variation(0)];
        let mut written = 0;
        while let Some(next) = stack.pop() {
            match next {
                Next::Close => f.write_str(")\n")?,
                Next::Variation(node) => {
                    f.write_str("(")?;
                    stack.extend([Next::Close, Next::Node(node)]);
                }
                Next::Node(node) => {
                    self.write_node(node, f)?;
                    f.write_str(if written % NODES_PER_LINE == 0 { "\n" } else { "" })?;
                    written += 1;
                    match self.nodes[node].children() {
                        &[only] => stack.push(Next::Node(only)),
                        several => stack.extend(several.iter().rev().copied().map(Next::Variation)),
                    }
                }
            }
        }
        Ok(())
    }
}

impl Tree {
    fn write_node(&self, number: usize, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let node = &self.nodes[number];
        f.write_str(";")?;
        let has_non_ascii_text = || {
            self.nodes
                .iter()
                .flat_map(|node| &node.properties)
                .flat_map(|(_, values)| values)
                .any(|value| !value.is_ascii())
        };
        if number == 0 && node.values("CA").next().is_none() && has_non_ascii_text() {
            f.write_str("CA[UTF-8]")?;
        }
        for (name, values) in &node.properties {
            f.write_str(name)?;
            for value in values {
                let value = if name == "CA" { "UTF-8" } else { value };
                write!(f, "[{}]", value.replace('\\', "\\\\").replace(']', "\\]"))?;
            }
        }
        Ok(())
    }
}
