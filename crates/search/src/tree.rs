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
    /// The move's probability in the policy that the search follows.
    pub prior: f32,
    /// The edge's link, which means nothing until the edge has been tried.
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
    /// What the link's visits count for together.
    pub weight: f32,
}

/// What a visit found at a new position, for the mover there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Finding {
    /// The network's value of the position, or the result if the game is over there.
    pub value: Value,
    /// The standard deviation of the final margin, in points.
    pub score_spread: f32,
    /// What the visit counts for, which is 1 unless the network says how sure it is.
    pub weight: f32,
}

/// A position. Its numbers take the view of its `mover`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub mover: Color,
    /// The key by which other lines find the node, if they may share it.
    pub key: Option<u64>,
    first_edge: u32,
    /// The number of edges is 0 until the node is evaluated, and stays 0 if the game is over there.
    edge_count: u16,
    /// The first `tried` edges have links. The next has the best prior of the others.
    pub tried: u16,
    /// What the first visit found here.
    pub own: Finding,
    /// The utility of that finding.
    pub own_utility: f32,
    /// The visits count one for the node's own evaluation, and all those of its links.
    pub visits: u32,
    /// What those visits count for together.
    pub weight: f32,
    /// Visits that have come here and still wait for an evaluation.
    pub in_flight: u32,
    pub estimate: Estimate,
}

impl Node {
    fn new(mover: Color, key: Option<u64>) -> Node {
        Node {
            mover,
            key,
            first_edge: 0,
            edge_count: 0,
            tried: 0,
            own: Finding::default(),
            own_utility: 0.0,
            visits: 0,
            weight: 0.0,
            in_flight: 0,
            estimate: Estimate::default(),
        }
    }

    pub fn is_expanded(&self) -> bool {
        self.edge_count > 0
    }

    /// What one of its visits counts for, on average.
    pub fn mean_weight(&self) -> f32 {
        self.weight / self.visits.max(1) as f32
    }

    fn edge_range(&self) -> std::ops::Range<usize> {
        let first = self.first_edge as usize;
        first..first + usize::from(self.edge_count)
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
        // A hash map is taken to be half full.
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

    /// A node's edges, for reordering or reweighting those that it has not tried.
    pub fn edges_mut(&mut self, id: NodeId) -> &mut [Edge] {
        &mut self.edges[self.nodes[id as usize].edge_range()]
    }

    /// The tried edges, in order.
    pub fn branches(&self, id: NodeId) -> impl Iterator<Item = Branch> + Clone {
        self.edges(id)[..usize::from(self.node(id).tried)].iter().map(|&edge| {
            let link = self.link(edge.link);
            let child = self.node(link.child);
            let weight = child.mean_weight() * link.visits as f32;
            Branch { edge, link, estimate: child.estimate.for_opponent(), weight }
        })
    }

    /// Gives a node its moves.
    pub fn expand(&mut self, id: NodeId, policy: impl Iterator<Item = (Move, f32)>) {
        let first = self.edges.len();
        self.edges.extend(policy.map(|(mv, prior)| Edge { mv, prior, link: 0 }));
        let node = &mut self.nodes[id as usize];
        node.first_edge = first as u32;
        node.edge_count = (self.edges.len() - first) as u16;
        bring_best_forward(&mut self.edges[first..]);
    }

    /// The link of edge `index` of node `id`. The first untried edge is linked now, to the node of
    /// its `key` or to a new one.
    pub fn follow(&mut self, id: NodeId, index: usize, key: Option<u64>) -> LinkId {
        let node = *self.node(id);
        if index == usize::from(node.tried) {
            self.nodes[id as usize].tried += 1;
            let child = self.find_or_add(Node::new(!node.mover, key));
            self.edges_mut(id)[index].link = self.links.len() as LinkId;
            self.links.push(Link { child, visits: 0, in_flight: 0 });
            // The search orders the root's edges. Other nodes are sorted one edge at a time, since
            // most of them never try more than a few.
            if id != ROOT {
                bring_best_forward(&mut self.edges_mut(id)[index + 1..]);
            }
        }
        self.edges(id)[index].link
    }

    /// Adds `node`, unless there is one with its key. Returns the id of whichever the tree holds.
    fn find_or_add(&mut self, node: Node) -> NodeId {
        let new_id = self.nodes.len() as NodeId;
        let id = node.key.map_or(new_id, |key| *self.by_key.entry(key).or_insert(new_id));
        if id == new_id {
            self.nodes.push(node);
        }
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

    /// Completes a reserved visit. Unless it has `found` something at the end of its `path`, it
    /// passes on what is already known there.
    pub fn back_up(&mut self, path: &[LinkId], found: Option<Finding>, utility: &Utility) {
        for length in (0..=path.len()).rev() {
            let id = self.end_of(&path[..length]);
            let node = &mut self.nodes[id as usize];
            let is_end = length == path.len();
            node.in_flight -= 1;
            node.visits += u32::from(!is_end || found.is_some());
            if let Some(found) = found.filter(|_| is_end) {
                node.own = found;
                node.own_utility = utility.of(found, node.mover);
            }
            self.update_estimate(id);
            if let Some(&link) = path[..length].last() {
                let link = &mut self.links[link as usize];
                link.visits += 1;
                link.in_flight -= 1;
            }
        }
    }

    /// Works out a node's estimate and weight from its own finding and from its children.
    fn update_estimate(&mut self, id: NodeId) {
        let node = self.node(id);
        let mut estimate = Estimate::new(node.own.value, node.own_utility);
        let mut weight = node.own.weight;
        if node.visits > 1 {
            let children = self.branches(id).map(|branch| (branch.estimate, branch.weight));
            let weight_below: f32 = children.clone().map(|(_, weight)| weight).sum();
            let below = Estimate::of_moves(children);
            estimate = Estimate::mean([(estimate, weight), (below, weight_below)]);
            weight += weight_below;
        }
        let node = &mut self.nodes[id as usize];
        node.estimate = estimate;
        node.weight = weight;
    }

    /// A copy of what lies under `root`, with utilities recomputed, since they depend on the root.
    pub fn subtree(&self, root: NodeId, utility: &Utility) -> Tree {
        let mut tree = Tree::default();
        let mut next = 0;
        tree.find_or_add(*self.node(root));
        while let Some(&node) = tree.nodes.get(next) {
            let first = tree.edges.len();
            tree.edges.extend_from_slice(&self.edges[node.edge_range()]);
            for index in first..first + usize::from(node.tried) {
                let link = self.link(tree.edges[index].link);
                let child = tree.find_or_add(*self.node(link.child));
                tree.edges[index].link = tree.links.len() as LinkId;
                tree.links.push(Link { child, ..link });
            }
            let own_utility = utility.of(node.own, node.mover);
            tree.nodes[next] = Node { first_edge: first as u32, own_utility, ..node };
            next += 1;
        }
        // The copy is in order of depth, so each node comes after all of its parents.
        (0..tree.nodes.len()).rev().for_each(|id| tree.update_estimate(id as NodeId));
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
