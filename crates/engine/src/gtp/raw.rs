//! The network's raw outputs, laid out as KataGo's `kata-raw-nn` lays them out.

use kosumi_net::{Evaluation, Uncertainty};
use kosumi_rules::{Color, Game};

/// What is shown for a net that does not say how unsure it is.
const UNKNOWN: Uncertainty = Uncertainty { time: -1.0, value_error: -1.0, score_error: -1.0 };

/// An `evaluation` of `game`, made under the symmetry of this `number`.
pub(crate) fn describe(game: &Game, number: usize, evaluation: &Evaluation) -> String {
    let size = game.size();
    let mover = game.to_move();
    let white = if mover == Color::White { evaluation.value } else { -evaluation.value };
    let Uncertainty { time: time_left, value_error, score_error } =
        evaluation.uncertainty.unwrap_or(UNKNOWN);
    let mut policy = vec![String::from("     NAN"); size.area() + 1];
    for &(mv, share) in &evaluation.policy {
        policy[size.move_index(mv)] = format!("{share:8.6}");
    }
    let ownership: Vec<_> =
        evaluation.ownership.iter().map(|own| format!("{:10.7}", mover.sign() * own)).collect();
    let grid = |cells: &[String]| {
        cells.chunks(size.width()).map(|row| row.join(" ")).collect::<Vec<_>>().join("\n")
    };
    [
        format!("symmetry {number}"),
        format!("whiteWin {:.6}", white.win),
        format!("whiteLoss {:.6}", white.loss),
        format!("noResult {:.6}", (1.0 - white.win - white.loss).max(0.0)),
        format!("whiteLead {:.3}", white.lead),
        format!("whiteScoreSelfplay {:.3}", white.score),
        format!("whiteScoreSelfplaySq {:.3}", evaluation.score_square),
        format!("varTimeLeft {time_left:.3}"),
        format!("shorttermWinlossError {value_error:.3}"),
        format!("shorttermScoreError {score_error:.3}"),
        format!("policy\n{}", grid(&policy[..size.area()])),
        format!("policyPass {}", policy[size.area()]),
        format!("whiteOwnership\n{}", grid(&ownership)),
    ]
    .join("\n")
}
