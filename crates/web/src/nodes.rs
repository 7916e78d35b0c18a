//! Records as the page holds them: nodes with SGF's properties, which only the server understands.

use kosumi_rules::{Color, Game, Move, Rules, Size};
use kosumi_sgf::{Record, Tree};
use serde::{Deserialize, Serialize};

use crate::refusal::Refusal;

/// The most nodes in a record, with all its variations.
pub(crate) const MAX_NODES: usize = 50_000;
/// The most nodes from a record's root to one of its positions.
const MAX_LINE: usize = 2000;
/// SGF defines fewer than this many properties.
const MAX_PROPERTIES: usize = 200;

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Node {
    properties: Vec<(String, Vec<String>)>,
    /// The numbers of the nodes that can follow it in a whole record. Each is above its own.
    #[serde(default)]
    children: Vec<usize>,
    /// Its move, for the page to show.
    #[serde(skip_deserializing)]
    played: Option<Played>,
}

/// A move as the page shows it.
#[derive(Serialize)]
pub(crate) struct Played {
    color: char,
    /// Its point's index, or the number of points for a pass.
    point: usize,
    name: String,
}

impl Played {
    pub fn new((color, mv): (Color, Move), size: Size) -> Played {
        Played { color: color.letter(), point: size.move_index(mv), name: size.move_name(mv) }
    }
}

impl Node {
    pub fn of(node: &kosumi_sgf::Node, size: Size) -> Node {
        Node {
            properties: node.properties().to_vec(),
            children: node.children().to_vec(),
            played: node.played(size).map(|played| Played::new(played, size)),
        }
    }

    /// A node that holds only the last move of a `game`.
    pub fn of_last_move(game: &Game) -> Node {
        let mut node = kosumi_sgf::Node::default();
        if let Some((color, mv)) = game.moves().next_back() {
            node.add_move(color, mv, game.size());
        }
        Node::of(&node, game.size())
    }

    fn copy_to(&self, node: &mut kosumi_sgf::Node) -> Result<(), Refusal> {
        let is_name = |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_uppercase());
        if self.properties.len() > MAX_PROPERTIES {
            return Err(Refusal::because(format_args!(
                "a node has over {MAX_PROPERTIES} properties"
            )));
        }
        for (name, values) in &self.properties {
            if !is_name(name) {
                return Err(Refusal::because("a property's name must be in capitals"));
            }
            values.iter().for_each(|value| node.add(name, value));
        }
        Ok(())
    }
}

/// The whole record that some `nodes` make up. The root is the first.
pub(crate) fn tree(nodes: &[Node]) -> Result<Tree, Refusal> {
    if nodes.len() > MAX_NODES {
        return Err(Refusal::because(format_args!("the record has over {MAX_NODES} nodes")));
    }
    let mut tree = Tree::new();
    // For each of the nodes, its number in the tree, once its parent has given it one.
    let mut places = vec![None; nodes.len()];
    places.iter_mut().take(1).for_each(|root| *root = Some(0));
    for (number, node) in nodes.iter().enumerate() {
        let no_tree = || Refusal::because("the nodes make no tree");
        let place = places[number].ok_or_else(no_tree)?;
        node.copy_to(tree.node_mut(place))?;
        for &child in &node.children {
            let unplaced = places.get_mut(child).filter(|place| place.is_none());
            *unplaced.ok_or_else(no_tree)? = Some(tree.add_child(place));
        }
    }
    Ok(tree)
}

/// The nodes from a record's root to one of its positions.
#[derive(Deserialize)]
pub(crate) struct Line(Vec<Node>);

impl Line {
    /// Its record, and the rules that it is judged by.
    pub fn record(&self) -> Result<(Record, Rules), Refusal> {
        self.record_with(None)
    }

    fn record_with(&self, next: Option<&Node>) -> Result<(Record, Rules), Refusal> {
        if self.0.len() > MAX_LINE {
            return Err(Refusal::because(format_args!("the line has over {MAX_LINE} nodes")));
        }
        let mut tree = Tree::new();
        for (number, node) in self.0.iter().chain(next).enumerate() {
            let place = if number == 0 { 0 } else { tree.add_child(number - 1) };
            node.copy_to(tree.node_mut(place))?;
        }
        let read = kosumi_sgf::read(tree.to_string().as_bytes());
        // The error's place is in text that the user has never seen.
        let record = read.map_err(|error| Refusal::because(error.cause()))?.remove(0);
        let rules = record.rules().unwrap_or(Rules::JAPANESE);
        Ok((record, rules))
    }

    /// The game at its end.
    pub fn game(&self) -> Result<Game, Refusal> {
        let (record, rules) = self.record()?;
        Ok(record.game(usize::MAX, rules)?)
    }

    /// The same, as the record's `next` node shows it to be. A move says whose turn it was, and in some
    /// servers' records that there are handicap stones.
    pub fn game_before(&self, next: Option<&Node>) -> Result<Game, Refusal> {
        let (record, rules) = self.record()?;
        let is_plain = |next: &&Node| {
            let mut node = kosumi_sgf::Node::default();
            next.copy_to(&mut node).is_ok() && !node.has_setup()
        };
        let longer = next.filter(is_plain).and_then(|next| self.record_with(Some(next)).ok());
        Ok(longer.as_ref().map_or(&record, |(longer, _)| longer).game(record.moves(), rules)?)
    }
}

/// The colour that a `letter` stands for.
pub(crate) fn color(letter: &str) -> Result<Color, Refusal> {
    Color::parse(letter).ok_or_else(|| Refusal::because("a colour is B or W"))
}
