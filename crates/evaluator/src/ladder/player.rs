//! How a rung chooses its moves.
//!
//! This is the definition of the rating scale, so it shares nothing with the search that Kosumi
//! plays with, which is free to improve. Any change to these moves needs a new calibration.

use std::f32::consts::FRAC_2_PI;
use std::sync::LazyLock;

use kosumi_net::{CpuNetwork, Evaluation, Evaluator, Network, Value, Weights, evaluate};
use kosumi_player::{Abandon, Action, Agent, AgentError, RandomAgent, referee};
use kosumi_rules::{Color, Game, Move, PointSet, Symmetry};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

/// The weight of the policy against the values, in the PUCT formula.
const EXPLORATION: f32 = 1.0;
/// How much worse than its parent an untried move is taken to be.
const FIRST_PLAY_REDUCTION: f32 = 0.2;
/// The utility of winning by very much, where a win is 1.
const SCORE_WEIGHT: f32 = 0.3;

/// The first release's 9x9 net, which stays whatever nets are built in.
static NETWORK: LazyLock<CpuNetwork> = LazyLock::new(|| {
    let file: &[u8] = include_bytes!("../../nets/ladder.safetensors");
    CpuNetwork::new(Weights::read(file).expect("the ladder's net is sound"))
});

/// How the ladder's net chooses its moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Strategy {
    /// It draws each move from the policy at this temperature. A higher one is closer to random.
    Temperature(f32),
    /// It plays the most visited move of a search with so many visits.
    Visits(u32),
}

pub(crate) struct RungPlayer {
    strategy: Strategy,
    evaluator: Box<dyn Evaluator>,
    rng: Xoshiro256PlusPlus,
}

/// A position in the search.
struct Node {
    /// The move that led here.
    mv: Move,
    prior: f32,
    visits: f32,
    /// The sum of those visits' utilities, for the side to move here.
    utility: f32,
    children: Vec<Node>,
}

impl Node {
    fn new((mv, prior): (Move, f32)) -> Node {
        Node { mv, prior, visits: 0.0, utility: 0.0, children: Vec::new() }
    }

    /// The child that the PUCT formula would visit next.
    fn select_child(&mut self) -> &mut Node {
        let untried = self.utility / self.visits - FIRST_PLAY_REDUCTION;
        let exploration = EXPLORATION * self.visits.sqrt();
        let puct = |child: &Node| {
            let value = if child.visits > 0.0 { -child.utility / child.visits } else { untried };
            value + exploration * child.prior / (1.0 + child.visits)
        };
        let children = self.children.iter_mut();
        children.max_by(|a, b| puct(a).total_cmp(&puct(b))).expect("a pass is always legal")
    }
}

impl RungPlayer {
    pub fn new(strategy: Strategy, seed: u64) -> RungPlayer {
        let rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        RungPlayer { strategy, evaluator: NETWORK.evaluator(), rng }
    }

    fn evaluate(&mut self, game: &Game) -> Evaluation {
        let symmetry = Symmetry::preserving(game.size()).choose(&mut self.rng);
        evaluate(&mut *self.evaluator, game, symmetry.copied().unwrap_or_default())
    }

    /// It passes, or fills what looks like an eye of its own, only where the policy likes that best.
    fn sample(&mut self, game: &Game, temperature: f32) -> Move {
        let mut policy = self.evaluate(game).policy;
        let favourite = policy.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some(&(Move::Play(favourite), _)) = favourite else { return Move::Pass };
        let open = RandomAgent::points(game) | favourite.into();
        policy.retain(|(mv, _)| mv.point().is_some_and(|point| open.contains(point)));
        let weight = |&(_, share): &(Move, f32)| f64::from(share).powf(temperature.recip().into());
        policy.choose_weighted(&mut self.rng, weight).map_or(Move::Pass, |&(mv, _)| mv)
    }

    fn search(&mut self, game: &Game, visits: u32, abandon: Abandon) -> Move {
        let mut game = game.clone();
        game.set_cleanup_phases(true);
        let mut root = Node::new((Move::Pass, 1.0));
        for _ in (0..visits).take_while(|_| !abandon()) {
            self.visit(&mut root, &mut game);
        }
        // The prior is under 1, so it decides only between moves with as many visits.
        let merit = |child: &Node| child.visits + child.prior;
        let best = root.children.iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
        best.map_or(Move::Pass, |child| child.mv)
    }

    /// Returns the visit's utility for the side to move at the `node`, where the `game` stands.
    fn visit(&mut self, node: &mut Node, game: &mut Game) -> f32 {
        let utility = if let Some(outcome) = game.outcome() {
            utility(game, Value::of_outcome(outcome, game.to_move()))
        } else if node.children.is_empty() {
            let evaluation = self.evaluate(game);
            node.children = evaluation.policy.into_iter().map(Node::new).collect();
            utility(game, evaluation.value)
        } else {
            let child = node.select_child();
            game.play_unchecked(child.mv);
            let reply = self.visit(child, game);
            game.rewind_to(game.turn() - 1);
            -reply
        };
        node.visits += 1.0;
        node.utility += utility;
        utility
    }
}

fn utility(game: &Game, value: Value) -> f32 {
    let width = (game.size().area() as f32).sqrt();
    value.expected_result() + SCORE_WEIGHT * FRAC_2_PI * (value.score / width).atan()
}

impl Agent for RungPlayer {
    fn act(&mut self, game: &Game, abandon: Abandon) -> Result<Action, AgentError> {
        let mv = match self.strategy {
            Strategy::Temperature(temperature) => self.sample(game, temperature),
            Strategy::Visits(visits) => self.search(game, visits, abandon),
        };
        // The net takes some stones for dead that would count under rules that remove none.
        let must_capture = mv == Move::Pass && !game.rules().removes_dead_stones();
        let capture = must_capture.then(|| referee::capturing_point(game)).flatten();
        Ok(Action::Play(capture.map_or(mv, Move::Play)))
    }

    /// The chains whose points the net mostly gives to the opponent, if play went on.
    fn dead_stones(&mut self, game: &Game, _: Abandon) -> Result<Option<PointSet>, AgentError> {
        let mut setup = *game.setup();
        setup.board = *game.board();
        setup.to_move = game.to_move();
        setup.prisoners = game.prisoners();
        let ownership = self.evaluate(&Game::new(setup)).ownership;
        let is_lost = |&(color, chain): &(Color, PointSet)| {
            let for_mover: f32 = chain.iter().map(|point| ownership[point.index()]).sum();
            (color == setup.to_move) == (for_mover < 0.0)
        };
        let lost = game.board().chains().filter(is_lost);
        Ok(Some(lost.fold(PointSet::EMPTY, |dead, (_, chain)| dead | chain)))
    }
}
