//! One game's nodes and their properties.

use kosumi_rules::{Color, Move, Point, Size};

use crate::info;
use crate::write::letters;

/// A game with its variations. Nodes are known by number, and the root is 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tree {
    pub(crate) nodes: Vec<Node>,
}

/// Properties, in the order they were written. Their values are decoded and unescaped.
#[derive(Clone, Debug, Default, Eq)]
pub struct Node {
    pub(crate) properties: Vec<(String, Vec<String>)>,
    children: Vec<usize>,
    /// The byte offset at which the node began in its file.
    pub(crate) offset: usize,
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.properties == other.properties && self.children == other.children
    }
}

impl Default for Tree {
    fn default() -> Tree {
        Tree::new()
    }
}

impl Tree {
    /// A game with an empty root.
    pub fn new() -> Tree {
        Tree { nodes: vec![Node::default()] }
    }

    /// Every node, by number.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The node with this `number`, for changing it.
    ///
    /// # Panics
    /// If there is none of that number.
    pub fn node_mut(&mut self, number: usize) -> &mut Node {
        &mut self.nodes[number]
    }

    /// Adds an empty node as the last variation after `parent`, and returns its number.
    ///
    /// # Panics
    /// If there is no such parent.
    pub fn add_child(&mut self, parent: usize) -> usize {
        let child = self.nodes.len();
        self.nodes[parent].children.push(child);
        self.nodes.push(Node::default());
        child
    }

    /// The root, and the first variation from each node on.
    pub(crate) fn main_line(&self) -> impl Iterator<Item = &Node> + Clone {
        std::iter::successors(self.nodes.first(), |node| Some(&self.nodes[*node.children.first()?]))
    }
}

impl Node {
    /// The numbers of the nodes that can follow.
    pub fn children(&self) -> &[usize] {
        &self.children
    }

    /// The node's move on a board of this `size`, if it has a sound one.
    pub fn played(&self, size: Size) -> Option<(Color, Move)> {
        [("B", Color::Black), ("W", Color::White)].into_iter().find_map(|(name, color)| {
            Some((color, info::played(self.values(name).next()?, size).ok()?))
        })
    }

    /// The name and the values of each property.
    pub fn properties(&self) -> &[(String, Vec<String>)] {
        &self.properties
    }

    /// Every value of the property `name`, even if it was written more than once.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.properties.iter().filter(move |(own, _)| own == name);
        named.flat_map(|(_, values)| values).map(String::as_str)
    }

    /// Adds the move of a `color` on a board of this `size`.
    pub fn add_move(&mut self, color: Color, mv: Move, size: Size) {
        let value = mv.point().map(|point| letters(point, size)).unwrap_or_default();
        self.add(&color.letter().to_string(), value);
    }

    /// Adds the setup of a `stone`, or of none, on a `point` of a board of this `size`.
    pub fn add_setup(&mut self, point: Point, stone: Option<Color>, size: Size) {
        self.add(&format!("A{}", stone.map_or('E', Color::letter)), letters(point, size));
    }

    /// Whether it adds or erases stones.
    pub fn has_setup(&self) -> bool {
        ["AB", "AW", "AE"].iter().any(|name| self.values(name).next().is_some())
    }

    /// Makes a `value` the only one of the property `name`.
    ///
    /// # Panics
    /// If the name is not all capital letters.
    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.properties.retain(|(own, _)| own != name);
        self.add(name, value);
    }

    /// Adds a value, which may be any text, to the property `name`.
    ///
    /// # Panics
    /// If the name is not all capital letters.
    pub fn add(&mut self, name: &str, value: impl Into<String>) {
        assert!(!name.is_empty() && name.bytes().all(|letter| letter.is_ascii_uppercase()));
        match self.properties.iter_mut().find(|(own, _)| own == name) {
            Some((_, values)) => values.push(value.into()),
            None => self.properties.push((name.to_owned(), vec![value.into()])),
        }
    }
}
