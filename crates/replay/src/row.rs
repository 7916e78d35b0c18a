//! One position of a game, with its targets.

use half::f16;
use kosumi_net::{AUXILIARY_VALUES, Evaluation, Features, GLOBALS, Shown, Value};
use kosumi_rules::{Color, Game, Move, Size};

/// The mean horizons of the short-term value targets, in moves for each point of the board.
const HORIZONS: [f32; AUXILIARY_VALUES] = [0.176, 0.056, 0.016];

/// One position. Its numbers take the view of the side to move.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The number of the move that was played here, counted from 1.
    pub(crate) move_number: u32,
    /// How many later rows its game was made with, which tells whether any have been lost since.
    pub(crate) rows_after: Option<u32>,
    pub(crate) to_move: Color,
    pub(crate) played: Move,
    /// The network's input planes, as in [`Features`].
    pub(crate) planes: Box<[u32]>,
    pub(crate) globals: [f32; GLOBALS],
    /// The search's probability for each point in index order, and then for the pass.
    pub(crate) policy: Box<[f16]>,
    /// The search's chance of winning minus that of losing.
    pub(crate) root_value: f32,
    /// The margin that the search expected, in points.
    pub(crate) root_score: f32,
    /// What the later searches found. It is missing if any of their rows is.
    pub(crate) short_term: Option<ShortTerm>,
    /// A teacher's targets, which take the place of those that the game gives.
    pub(crate) label: Option<Box<Label>>,
}

/// The targets that a teacher gives one position besides the policy, for the side to move.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    /// The chances, the score and the lead.
    pub value: Value,
    /// The standard deviation of the final margin, if the score is an estimate of that margin.
    pub score_spread: Option<f32>,
    /// The values and the score of the near future.
    pub short_term: ShortTerm,
    /// For each point, from -1 (the opponent's) to 1. Without it, the score is not learned either.
    pub ownership: Box<[f16]>,
    /// The policy of the opponent's reply. Without it, that of the next row serves.
    pub reply: Box<[f16]>,
}

impl Label {
    /// A net's estimates of the `value`, of the `score_spread` and of the `ownership`.
    pub fn estimated(value: Value, score_spread: f32, ownership: &[f32]) -> Label {
        Label {
            value,
            score_spread: Some(score_spread),
            short_term: ShortTerm::of_result(value),
            ownership: ownership.iter().copied().map(f16::from_f32).collect(),
            reply: Box::default(),
        }
    }

    /// Whether it holds a net's estimates, and not what a game came to.
    pub(crate) fn is_estimate(&self) -> bool {
        self.score_spread.is_some()
    }
}

/// Exponential averages of what the searches from a row on found, and at last of the result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShortTerm {
    /// The chance of winning minus that of losing, over three horizons. The longest comes first.
    pub values: [f32; AUXILIARY_VALUES],
    /// The margin in points, over the shortest horizon.
    pub score: f32,
}

impl ShortTerm {
    /// The averages of a position whose `value` will not change, as at the end of a game.
    pub fn of_result(value: Value) -> ShortTerm {
        ShortTerm { values: [value.expected_result(); _], score: value.score }
    }

    /// Turns the view of White into that of a `player`, and back.
    pub(crate) fn turned(self, player: Color) -> ShortTerm {
        let sign = player.sign();
        ShortTerm { values: self.values.map(|value| sign * value), score: sign * self.score }
    }

    /// The averages of the `row` before these, on a board of this `size`. All take its mover's view.
    pub(crate) fn before(mut self, row: &Row, size: Size) -> ShortTerm {
        let spans = HORIZONS.map(|horizon| 1.0 + horizon * size.area() as f32);
        for (value, span) in self.values.iter_mut().zip(spans) {
            *value += (row.root_value - *value) / span;
        }
        let [.., shortest_span] = spans;
        self.score += (row.root_score - self.score) / shortest_span;
        self
    }
}

impl Row {
    /// The present position of `game`, with what a search made of it and the move then `played`.
    pub fn new(
        game: &Game,
        features: &Features,
        policy: &[(Move, f32)],
        value: Value,
        played: Move,
    ) -> Row {
        let mut shares = vec![f16::ZERO; game.size().area() + 1];
        for &(mv, share) in policy {
            shares[game.size().move_index(mv)] = f16::from_f32(share);
        }
        Row {
            policy: shares.into(),
            root_value: value.expected_result(),
            root_score: value.score,
            ..Row::untaught(game.turn() as u32 + 1, game.to_move(), features, played)
        }
    }

    /// As [`Row::new`], where a teacher's `opinion` gives every target. It must have the ownership.
    pub fn taught(game: &Game, features: &Features, opinion: &Evaluation, played: Move) -> Row {
        let label = Label::estimated(opinion.value, opinion.score_spread(), &opinion.ownership);
        let row = Row::new(game, features, &opinion.policy, opinion.value, played);
        Row { label: Some(Box::new(label)), ..row }
    }

    /// The position in which a side `to_move` has `played` the move with this `number`. It has no
    /// targets until it is [taught](Row::teach).
    pub fn untaught(number: u32, to_move: Color, features: &Features, played: Move) -> Row {
        Row {
            move_number: number,
            rows_after: None,
            to_move,
            played,
            planes: features.planes.as_slice().into(),
            globals: features.globals,
            policy: Box::default(),
            root_value: 0.0,
            root_score: 0.0,
            short_term: None,
            label: None,
        }
    }

    /// Gives the row a teacher's `policy`, by each move's index, and its other targets.
    pub fn teach(&mut self, policy: &[f32], label: Label) {
        self.policy = policy.iter().copied().map(f16::from_f32).collect();
        self.root_value = label.value.expected_result();
        self.root_score = label.value.score;
        self.label = Some(Box::new(label));
    }

    /// The position, which is on a board of this `size`.
    pub(crate) fn shown(&self, size: Size) -> Shown<'_> {
        Shown { size, planes: &self.planes, globals: &self.globals }
    }
}
