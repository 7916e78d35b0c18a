//! Problems in SGF: a position that is set up, and variations that are marked right or wrong.

use std::sync::LazyLock;

use kosumi_player::MoveSet;
use kosumi_rules::{Color, Move, PointSet, Rules, Size};
use kosumi_sgf::{Node, Record, Tree};
use regex::Regex;

use super::{Choices, Problem};

/// How a sentence begins that marks a variation as right, or as wrong. Each must end a word there.
/// "Right" and "fail" have other meanings in Go, and count only on their own.
static RIGHT: LazyLock<Regex> = LazyLock::new(|| {
    sentence(
        r"(?i:correct|solved|success|right (answer|move))\b|(?i:right)\s*([.!,]|$)|正解|正确|正確|정답",
    )
});
static WRONG: LazyLock<Regex> = LazyLock::new(|| {
    sentence(
        r"(?i:wrong|incorrect|failure)\b|(?i:fail(s|ed)?)\s*([.!,]|$)|不正解|失敗|失败|错误|오답|실패",
    )
});

fn sentence(beginning: &str) -> Regex {
    Regex::new(&format!(r"(?m)(^|[.!。！])\W*({beginning})")).expect("the pattern is sound")
}

/// A search may go this many lines beyond a problem's stones and variations.
const MARGIN: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Right,
    Wrong,
}

/// The problem of this `name` that a `tree` poses, if it is one. Its main line is the `record`.
pub(super) fn problem(name: String, tree: &Tree, record: &Record) -> Option<Problem> {
    let size = record.size();
    let rules = record.rules().unwrap_or(Rules::JAPANESE);
    let mut game = record.game(0, rules).ok()?;
    // A game with comments may have marks too, but it begins on an empty board or with a handicap.
    if game.board().occupied().len() <= record.handicap {
        return None;
    }
    if record.komi.is_none() {
        game.set_komi(kosumi_rules::Setup::new(size, rules).komi);
    }

    let nodes = tree.nodes();
    let solver = game.to_move();
    let first_move = |&first: &usize| {
        let mut line =
            std::iter::successors(Some(first), |&node| nodes[node].children().first().copied());
        let (color, mv) = line.find_map(|node| nodes[node].played(size))?;
        (color == solver).then(|| (mv, verdict(tree, first, solver, size)))
    };
    let mut start = &nodes[0];
    while let &[only] = start.children()
        && nodes[only].played(size).is_none()
    {
        start = &nodes[only];
    }
    let first_moves: Vec<_> = start.children().iter().filter_map(first_move).collect();
    let has = |mark| first_moves.iter().any(|&(_, own)| own == Some(mark));
    // Some collections mark only the failures.
    let solving =
        if has(Mark::Right) { Some(Mark::Right) } else { has(Mark::Wrong).then_some(None)? };
    let right: MoveSet =
        first_moves.iter().filter(|(_, own)| *own == solving).map(|&(mv, _)| mv).collect();

    let played = nodes.iter().filter_map(|node| node.played(size)).filter_map(|(_, mv)| mv.point());
    let points = surroundings(game.board().occupied() | played.collect(), size);
    let choices = Choices { moves: MoveSet { points, pass: true }, depth: u32::MAX };
    let has_answer = !right.points.is_empty() || right.contains(Move::Pass);
    has_answer.then_some(Problem { name, game, right, choices: Some(choices) })
}

/// How the variations from the node `first` on are marked for the `solver`. One that is right is
/// enough, unless it follows a move of the solver's that is wrong.
fn verdict(tree: &Tree, first: usize, solver: Color, size: Size) -> Option<Mark> {
    let mut verdict = None;
    let mut waiting = vec![first];
    while let Some(node) = waiting.pop().map(|number| &tree.nodes()[number]) {
        let is_opponents = node.played(size).is_some_and(|(color, _)| color != solver);
        let mark = mark(node, is_opponents);
        if mark == Some(Mark::Right) {
            return mark;
        }
        verdict = verdict.or(mark);
        if mark.is_none() || is_opponents {
            waiting.extend(node.children());
        }
    }
    verdict
}

/// What a `node` says of its line. A good or a bad move of the opponent's says nothing of that.
fn mark(node: &Node, is_opponents: bool) -> Option<Mark> {
    let has = |name| node.values(name).next().is_some();
    let texts = || node.values("C").chain(node.values("N"));
    let says = |words: &Regex| texts().any(|text| words.is_match(text));
    // On goproblems.com the word stands in capitals, anywhere in the comment.
    let shouts_right = texts().any(|text| text.contains("RIGHT"));
    if has("WV") || (has("BM") && !is_opponents) || says(&WRONG) {
        Some(Mark::Wrong)
    } else {
        (shouts_right || (has("TE") && !is_opponents) || says(&RIGHT)).then_some(Mark::Right)
    }
}

/// The rectangle around some `points`, with a [`MARGIN`].
fn surroundings(points: PointSet, size: Size) -> PointSet {
    let (xs, ys): (Vec<_>, Vec<_>) = points.iter().map(|point| size.coordinates(point)).unzip();
    let [columns, rows] = [xs, ys].map(|lines| {
        let first = lines.iter().min().map_or(0, |first| first.saturating_sub(MARGIN));
        first..=lines.iter().max().map_or(0, |last| last + MARGIN)
    });
    rows.flat_map(|y| columns.clone().filter_map(move |x| size.point(x, y))).collect()
}
