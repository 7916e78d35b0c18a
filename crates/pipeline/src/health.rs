//! Signs that a run is not learning, each with its remedy.

use std::fmt;

use crate::rating::Ladder;
use crate::{History, Metrics, Rival};

/// The latest generations that a sign must show in, taken together.
const RECENT: usize = 8;
/// Fewer games than this show nothing.
const FEWEST_GAMES: f64 = 100.0;

/// Something that keeps a run from learning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Warning {
    /// The loss on games that training never sees is a fifth above that on the others.
    Overfitting,
    /// Black wins over nine games in ten.
    BlackAlwaysWins,
    /// White does.
    WhiteAlwaysWins,
    /// Games end before a third of the board is played on.
    EarlyPasses,
    /// Over half of the games repeat another of their generation.
    Repetition,
    /// The second half of the run has gained under 30 Elo, and surely under 200.
    Stall,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Warning::Overfitting => {
                "the held-out loss has parted from the training loss, so the net is learning its games by heart; lower `train.reuse` or raise `replay.window`"
            }
            Warning::BlackAlwaysWins => {
                "Black wins nearly always, so results teach little; raise `game.komi` or `selfplay.komi_spread`"
            }
            Warning::WhiteAlwaysWins => {
                "White wins nearly always, so results teach little; lower `game.komi` or raise `selfplay.komi_spread`"
            }
            Warning::EarlyPasses => {
                "games collapse into passes before the board is played; check `game.komi`, and raise `selfplay.visits` and `selfplay.search.gain_weight`"
            }
            Warning::Repetition => {
                "games repeat each other, so new rows teach nothing new; switch `selfplay.search.noise` on, and raise `selfplay.opening_share`"
            }
            Warning::Stall => {
                "the rating has stalled over the second half of the run; check `train.rate`, raise `selfplay.visits`, or add a larger net to `grow.nets`"
            }
        })
    }
}

impl History {
    /// What is wrong with the run now.
    pub fn warnings(&self) -> Vec<Warning> {
        self.symptoms().into_iter().chain(self.stall()).collect()
    }

    /// The warnings that need no ratings.
    pub(crate) fn symptoms(&self) -> Vec<Warning> {
        let Some(recent) = self.generations().last_chunk::<RECENT>() else { return Vec::new() };
        let sum = |part: &dyn Fn(&Metrics) -> f64| recent.iter().map(part).sum::<f64>();
        let games = sum(&|metrics| metrics.games as f64);
        let share = |count: fn(&Metrics) -> u64| sum(&|metrics| count(metrics) as f64) / games;
        let points = sum(&|metrics| metrics.points as f64);
        // One odd held-out game can sway a generation, so nearly all of them must agree.
        let parted = recent.iter().filter(|metrics| {
            let trained = metrics.loss.policy + metrics.loss.value;
            metrics.held_out_loss.is_some_and(|unseen| unseen.policy + unseen.value > 1.2 * trained)
        });
        let signs = [
            (Warning::Overfitting, parted.count() >= RECENT - 1),
            (Warning::BlackAlwaysWins, share(|metrics| metrics.black_wins) > 0.9),
            (Warning::WhiteAlwaysWins, share(|metrics| metrics.white_wins) > 0.9),
            (Warning::EarlyPasses, sum(&|metrics| metrics.moves as f64) < points / 3.0),
            (Warning::Repetition, share(|metrics| metrics.repeats) > 0.5),
        ];
        let shown = signs.into_iter().filter(|&(_, shows)| shows && games >= FEWEST_GAMES);
        shown.map(|(warning, _)| warning).collect()
    }

    pub(crate) fn stall(&self) -> Option<Warning> {
        let ladder = Ladder::of(self)?;
        let &Rival::Net(newest) = ladder.newest() else { return None };
        let behind = ladder.against(ladder.newest());
        let (_, halfway) = behind.range(Rival::Net(RECENT as u32)..).rfind(
            |(rival, _)| matches!(rival, Rival::Net(generation) if *generation <= newest / 2),
        )?;
        (halfway.elo > -30.0 && halfway.low > -200.0).then_some(Warning::Stall)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GateResult;

    /// Whether a run has stalled whose net 40 won and lost so many games against its net 20.
    fn stalls(wins: u32, losses: u32) -> bool {
        let (mut history, mut gate) = (History::default(), GateResult::default());
        (gate.incumbent, gate.score.wins, gate.score.losses) = (20, wins, losses);
        history.add(&mut Metrics { generation: 40, gate: Some(gate), ..Metrics::default() });
        history.warnings() == [Warning::Stall]
    }

    #[test]
    fn a_stall_takes_enough_games_that_show_no_gain() {
        assert!(stalls(20, 20) && stalls(5, 35));
        assert!(!stalls(26, 14) && !stalls(2, 2));
    }
}
