//! Nodes and edges in two vectors, whose memory serves one search after another.

use kosumi_net::Value;
use kosumi_rules::{Color, Move};

use crate::utility::Utility;

pub(crate) type NodeId = u32;
pub(crate) const ROOT: NodeId = 0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    pub mv: Move,
    pub prior: f32,
    /// Meaningful once the edge has been tried.
    pub child: NodeId,
}

/// A position. Its numbers take the view of its `mover`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    parent: NodeId,
    pub mover: Color,
    first_edge: u32,
    /// None until the node is evaluated, and none if the game is over there.
    edges: u16,
    /// The first `tried` edges have children. The next has the best prior of the others.
    pub tried: u16,
    /// The network's value, or the result.
    pub own: Value,
    /// Visits that have passed through here and still wait for an evaluation.
    pub in_flight: u32,
    pub totals: Totals,
}

/// Sums over the visits to a node.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Totals {
    pub visits: u32,
    utility: f64,
    utility_squared: f64,
    win: f64,
    loss: f64,
    score: f64,
    lead: f64,
}

impl Totals {
    fn of(value: Value, utility: f32, visits: u32) -> Totals {
        let sum = |x: f32| f64::from(x) * f64::from(visits);
        Totals {
            visits,
            utility: sum(utility),
            utility_squared: sum(utility * utility),
            win: sum(value.win),
            loss: sum(value.loss),
            score: sum(value.score),
            lead: sum(value.lead),
        }
    }

    fn for_opponent(self) -> Totals {
        let Totals { utility, win, loss, score, lead, .. } = self;
        Totals { utility: -utility, win: loss, loss: win, score: -score, lead: -lead, ..self }
    }

    fn add(&mut self, other: &Totals) {
        self.visits += other.visits;
        self.utility += other.utility;
        self.utility_squared += other.utility_squared;
        self.win += other.win;
        self.loss += other.loss;
        self.score += other.score;
        self.lead += other.lead;
    }

    fn mean(&self, sum: f64) -> f32 {
        sum as f32 / self.visits.max(1) as f32
    }

    pub fn utility(&self) -> f32 {
        self.mean(self.utility)
    }

    pub fn variance(&self) -> f32 {
        (self.mean(self.utility_squared) - self.utility().powi(2)).max(0.0)
    }

    pub fn value(&self) -> Value {
        let [win, loss, score, lead] =
            [self.win, self.loss, self.score, self.lead].map(|sum| self.mean(sum));
        Value { win, loss, score, lead }
    }
}

impl Node {
    fn new(parent: NodeId, mover: Color) -> Node {
        let (own, totals) = Default::default();
        Node { parent, mover, first_edge: 0, edges: 0, tried: 0, own, in_flight: 0, totals }
    }

    pub fn is_open(&self) -> bool {
        self.edges > 0
    }

    fn edge_range(&self) -> std::ops::Range<usize> {
        self.first_edge as usize..self.first_edge as usize + usize::from(self.edges)
    }
}

/// A child always comes after its parent.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

impl Tree {
    pub fn reset(&mut self, mover: Color) {
        self.nodes.clear();
        self.edges.clear();
        self.nodes.push(Node::new(ROOT, mover));
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.edges[..])
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    pub fn edges(&self, id: NodeId) -> &[Edge] {
        &self.edges[self.node(id).edge_range()]
    }

    /// For reordering or reweighting the edges of a node that has tried none.
    pub fn edges_mut(&mut self, id: NodeId) -> &mut [Edge] {
        &mut self.edges[self.nodes[id as usize].edge_range()]
    }

    /// The tried edges, with the nodes that they lead to.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = (&Edge, &Node)> + Clone {
        let tried = &self.edges(id)[..usize::from(self.node(id).tried)];
        tried.iter().map(|edge| (edge, self.node(edge.child)))
    }

    /// Gives a node its moves.
    pub fn open(&mut self, id: NodeId, policy: impl Iterator<Item = (Move, f32)>) {
        let first = self.edges.len();
        self.edges.extend(policy.map(|(mv, prior)| Edge { mv, prior, child: ROOT }));
        let node = &mut self.nodes[id as usize];
        (node.first_edge, node.edges) = (first as u32, (self.edges.len() - first) as u16);
        bring_best_forward(&mut self.edges[first..]);
    }

    /// Follows edge `index`, and makes its child if it is the first untried one. Unless
    /// `keep_order`, the best untried edge then comes next; most nodes never need more sorting.
    pub fn follow(&mut self, id: NodeId, index: usize, keep_order: bool) -> Edge {
        let (node, child) = (*self.node(id), self.nodes.len() as NodeId);
        if index == usize::from(node.tried) {
            self.nodes[id as usize].tried += 1;
            self.nodes.push(Node::new(id, !node.mover));
            let edges = self.edges_mut(id);
            edges[index].child = child;
            if !keep_order {
                bring_best_forward(&mut edges[index + 1..]);
            }
        }
        self.edges(id)[index]
    }

    fn up_from(&mut self, mut id: NodeId, mut visit: impl FnMut(&mut Node)) {
        loop {
            let node = &mut self.nodes[id as usize];
            visit(node);
            if id == ROOT {
                return;
            }
            id = node.parent;
        }
    }

    /// Marks a visit to `leaf` as on its way, which steers other visits elsewhere.
    pub fn reserve(&mut self, leaf: NodeId) {
        self.up_from(leaf, |node| node.in_flight += 1);
    }

    /// Completes a reserved visit.
    pub fn back_up(&mut self, leaf: NodeId, value: Value, utility: &Utility) {
        let node = &mut self.nodes[leaf as usize];
        node.own = value;
        let mut visit = Totals::of(value, utility.of(value, node.mover), 1);
        self.up_from(leaf, |node| {
            node.in_flight -= 1;
            node.totals.add(&visit);
            visit = visit.for_opponent();
        });
    }

    /// A copy of what lies under `root`, with utilities recomputed, since they depend on the root.
    pub fn subtree(&self, root: NodeId, utility: &Utility) -> Tree {
        let mut tree = Tree { nodes: vec![*self.node(root)], edges: Vec::new() };
        let mut next = 0;
        while let Some(&node) = tree.nodes.get(next) {
            let first = tree.edges.len();
            tree.edges.extend_from_slice(&self.edges[node.edge_range()]);
            for edge in &mut tree.edges[first..][..usize::from(node.tried)] {
                tree.nodes.push(Node { parent: next as NodeId, ..*self.node(edge.child) });
                edge.child = tree.nodes.len() as NodeId - 1;
            }
            let own_visits = if node.is_open() { 1 } else { node.totals.visits };
            let totals = Totals::of(node.own, utility.of(node.own, node.mover), own_visits);
            tree.nodes[next] = Node { first_edge: first as u32, totals, ..node };
            next += 1;
        }
        for id in (1..tree.nodes.len()).rev() {
            let Node { parent, totals, .. } = tree.nodes[id];
            tree.nodes[parent as usize].totals.add(&totals.for_opponent());
        }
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
