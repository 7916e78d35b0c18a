//! Nodes, edges and links in three vectors, whose memory serves one search after another.
//!
//! Lines that reach the same position on the same turn may share its node. Visits are therefore
//! counted on the links, and a node's estimate is worked out afresh from its children's.

use std::collections::HashMap;

use kosumi_net::Value;
use kosumi_rules::{Color, Move};

use crate::estimate::Estimate;
use crate::utility::Utility;

pub(crate) type NodeId = u32;
pub(crate) type LinkId = u32;
pub(crate) const ROOT: NodeId = 0;

/// A legal move.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub mv: Move,
    pub prior: f32,
    /// Meaningful once the edge has been tried.
    link: LinkId,
}

/// Where a tried edge leads, and how often it was taken.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub child: NodeId,
    pub visits: u32,
    /// Visits that have passed through here and still wait for an evaluation.
    pub in_flight: u32,
}

/// A tried move, in the view of the player who makes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Branch {
    pub edge: Edge,
    pub link: Link,
    pub estimate: Estimate,
}

/// A position. Its numbers take the view of its `mover`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub mover: Color,
    /// What other lines find it by, if they may.
    pub key: Option<u64>,
    first_edge: u32,
    /// None until the node is evaluated, and none if the game is over there.
    edges: u16,
    /// The first `tried` edges have links. The next has the best prior of the others.
    pub tried: u16,
    /// The network's value, or the result.
    pub own: Value,
    pub own_utility: f32,
    /// Its own evaluation, and the visits of its links.
    pub visits: u32,
    pub in_flight: u32,
    pub estimate: Estimate,
}

impl Node {
    fn new(mover: Color, key: Option<u64>) -> Node {
        let (own, own_utility, estimate) = Default::default();
        let (first_edge, edges, tried, visits, in_flight) = (0, 0, 0, 0, 0);
        Node { mover, key, first_edge, edges, tried, own, own_utility, visits, in_flight, estimate }
    }

    pub fn is_open(&self) -> bool {
        self.edges > 0
    }

    fn edge_range(&self) -> std::ops::Range<usize> {
        self.first_edge as usize..self.first_edge as usize + usize::from(self.edges)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    links: Vec<Link>,
    by_key: HashMap<u64, NodeId>,
}

impl Tree {
    pub fn reset(&mut self, mover: Color) {
        self.nodes.clear();
        self.edges.clear();
        self.links.clear();
        self.by_key.clear();
        self.nodes.push(Node::new(mover, None));
    }

    pub fn bytes(&self) -> usize {
        let keys = 2 * self.by_key.len() * size_of::<(u64, NodeId)>();
        size_of_val(&self.nodes[..])
            + size_of_val(&self.edges[..])
            + size_of_val(&self.links[..])
            + keys
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn link(&self, id: LinkId) -> Link {
        self.links[id as usize]
    }

    /// The node at the end of a `path` from the root.
    pub fn end_of(&self, path: &[LinkId]) -> NodeId {
        path.last().map_or(ROOT, |&link| self.link(link).child)
    }

    pub fn edges(&self, id: NodeId) -> &[Edge] {
        &self.edges[self.node(id).edge_range()]
    }

    /// For reordering or reweighting the edges that a node has not tried.
    pub fn edges_mut(&mut self, id: NodeId) -> &mut [Edge] {
        &mut self.edges[self.nodes[id as usize].edge_range()]
    }

    /// The tried edges, in order.
    pub fn branches(&self, id: NodeId) -> impl Iterator<Item = Branch> + Clone {
        self.edges(id)[..usize::from(self.node(id).tried)].iter().map(|&edge| {
            let link = self.link(edge.link);
            Branch { edge, link, estimate: self.node(link.child).estimate.for_opponent() }
        })
    }

    /// Gives a node its moves.
    pub fn open(&mut self, id: NodeId, policy: impl Iterator<Item = (Move, f32)>) {
        let first = self.edges.len();
        self.edges.extend(policy.map(|(mv, prior)| Edge { mv, prior, link: 0 }));
        let node = &mut self.nodes[id as usize];
        (node.first_edge, node.edges) = (first as u32, (self.edges.len() - first) as u16);
        bring_best_forward(&mut self.edges[first..]);
    }

    /// Follows edge `index`. The first untried one is linked to the node of its `key`, or to a new
    /// one. Unless `keep_order`, the best untried edge then comes next; most nodes never need more
    /// sorting.
    pub fn follow(
        &mut self,
        id: NodeId,
        index: usize,
        keep_order: bool,
        key: Option<u64>,
    ) -> LinkId {
        let node = *self.node(id);
        if index == usize::from(node.tried) {
            self.nodes[id as usize].tried += 1;
            let child = self.enter(Node::new(!node.mover, key));
            self.edges_mut(id)[index].link = self.links.len() as LinkId;
            self.links.push(Link { child, visits: 0, in_flight: 0 });
            if !keep_order {
                bring_best_forward(&mut self.edges_mut(id)[index + 1..]);
            }
        }
        self.edges(id)[index].link
    }

    /// Adds `node`, unless there is one with its key.
    fn enter(&mut self, node: Node) -> NodeId {
        let fresh = self.nodes.len() as NodeId;
        let id = node.key.map_or(fresh, |key| *self.by_key.entry(key).or_insert(fresh));
        self.nodes.extend((id == fresh).then_some(node));
        id
    }

    /// Marks a visit along `path` as on its way, which steers other visits elsewhere.
    pub fn reserve(&mut self, path: &[LinkId]) {
        self.nodes[ROOT as usize].in_flight += 1;
        for &link in path {
            let link = &mut self.links[link as usize];
            link.in_flight += 1;
            self.nodes[link.child as usize].in_flight += 1;
        }
    }

    /// Completes a reserved visit, with the `value` that it found at the end of its `path`. With
    /// none, it passes on what is already known there.
    pub fn back_up(&mut self, path: &[LinkId], value: Option<Value>, utility: &Utility) {
        for length in (0..=path.len()).rev() {
            let id = self.end_of(&path[..length]);
            let (node, is_end) = (&mut self.nodes[id as usize], length == path.len());
            node.in_flight -= 1;
            node.visits += u32::from(!is_end || value.is_some());
            if let Some(value) = value.filter(|_| is_end) {
                (node.own, node.own_utility) = (value, utility.of(value, node.mover));
            }
            self.reconsider(id);
            if let Some(&link) = path[..length].last() {
                let link = &mut self.links[link as usize];
                (link.visits, link.in_flight) = (link.visits + 1, link.in_flight - 1);
            }
        }
    }

    /// Works out a node's estimate from its own value and its children's estimates.
    fn reconsider(&mut self, id: NodeId) {
        let node = self.node(id);
        let mut estimate = Estimate::new(node.own, node.own_utility);
        if node.visits > 1 {
            let children =
                self.branches(id).map(|tried| (tried.estimate, tried.link.visits as f32));
            let below = (Estimate::of_choice(children), (node.visits - 1) as f32);
            estimate = Estimate::mean([(estimate, 1.0), below]);
        }
        self.nodes[id as usize].estimate = estimate;
    }

    /// A copy of what lies under `root`, with utilities recomputed, since they depend on the root.
    pub fn subtree(&self, root: NodeId, utility: &Utility) -> Tree {
        let (mut tree, mut next) = (Tree::default(), 0);
        tree.enter(*self.node(root));
        while let Some(&node) = tree.nodes.get(next) {
            let first = tree.edges.len();
            tree.edges.extend_from_slice(&self.edges[node.edge_range()]);
            for index in first..first + usize::from(node.tried) {
                let link = self.link(tree.edges[index].link);
                let child = tree.enter(*self.node(link.child));
                tree.edges[index].link = tree.links.len() as LinkId;
                tree.links.push(Link { child, ..link });
            }
            let own_utility = utility.of(node.own, node.mover);
            tree.nodes[next] = Node { first_edge: first as u32, own_utility, ..node };
            next += 1;
        }
        // The copy is in order of depth, so each node comes after all of its parents.
        (0..tree.nodes.len()).rev().for_each(|id| tree.reconsider(id as NodeId));
        tree
    }
}

fn bring_best_forward(edges: &mut [Edge]) {
    if let Some(best) = best_index(edges.iter().map(|edge| edge.prior)) {
        edges.swap(0, best);
    }
}

/// Where the highest score is; the first, among equals.
pub(crate) fn best_index(scores: impl IntoIterator<Item = f32>) -> Option<usize> {
    let better = |best: (usize, f32), next: (usize, f32)| if next.1 > best.1 { next } else { best };
    scores.into_iter().enumerate().reduce(better).map(|(index, _)| index)
}
