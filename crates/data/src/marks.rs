//! How well a judge's opinions agree with what was played, and with how the games came out.

use std::collections::BTreeMap;

use kosumi_replay::{Sample, TrainingBatch};
use kosumi_rules::Size;
use kosumi_runs::Calibration;
use serde::{Serialize, Serializer};

use crate::judge::Opinion;

/// `top5` asks whether the move played is among so many first choices.
const TOP_CHOICES: usize = 5;
/// A loss takes every probability to be at least this, so that one surprise cannot be infinite.
const LEAST_CHANCE: f32 = 1e-6;
/// The opening has this many moves for each point of the board, which is 60 on 19x19.
const OPENING_SHARE: f32 = 1.0 / 6.0;
/// The middle game ends after this many, which is 180 on 19x19.
const MIDDLE_GAME_SHARE: f32 = 0.5;

/// A part of a game, by the number of its moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// The moves until a sixth of the board could be filled.
    Opening,
    /// The moves until half of it could be.
    Middle,
    /// The rest.
    Endgame,
}

impl Phase {
    fn of(sample: &Sample) -> Phase {
        match sample.move_number() as f32 / sample.size().area() as f32 {
            ..=OPENING_SHARE => Phase::Opening,
            ..=MIDDLE_GAME_SHARE => Phase::Middle,
            _ => Phase::Endgame,
        }
    }

    /// Its name in tables and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Phase::Opening => "opening",
            Phase::Middle => "middle",
            Phase::Endgame => "endgame",
        }
    }
}

impl Serialize for Phase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The marks for some positions, by board size and phase.
#[derive(Clone, Debug, Default)]
pub struct Marks(BTreeMap<(Size, Phase), Tally>);

/// What [`Marks`] come to.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The figures over all boards.
    #[serde(flatten)]
    pub overall: SizeFigures,
    /// Those for each board, by its name.
    #[serde(serialize_with = "serialize_by_size")]
    pub by_size: Vec<(Size, SizeFigures)>,
}

/// The figures for one board size, or for all.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SizeFigures {
    /// The figures over whole games.
    #[serde(flatten)]
    pub whole: Figures,
    /// Those for each phase that has positions.
    pub by_phase: BTreeMap<Phase, Figures>,
}

/// The figures for some positions. Each is missing if none of them has its target.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Figures {
    /// The number of positions.
    pub positions: u64,
    /// The share in which the first choice is the move played.
    pub accuracy: Option<f64>,
    /// The share in which that move is among the five likeliest.
    pub top5: Option<f64>,
    /// The share in which the side that is given the better chance went on to win.
    pub winner_accuracy: Option<f64>,
    /// The mean distance between a predicted chance of winning and the wins of its bin.
    pub calibration_error: Option<f64>,
    /// The cross-entropy against the policy's target.
    pub policy_loss: Option<f64>,
    /// The cross-entropy against the result's target.
    pub value_loss: Option<f64>,
    /// The cross-entropy against the final owners, for each point.
    pub ownership_loss: Option<f64>,
    /// The mean distance from the final margin, in points.
    pub score_error: Option<f64>,
    /// Predictions and results, in ten bins of the predicted chance.
    pub calibration: Calibration,
}

fn serialize_by_size<S: Serializer>(
    sizes: &[(Size, SizeFigures)],
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_map(sizes.iter().map(|(size, figures)| (size.to_string(), figures)))
}

impl Marks {
    /// Marks an `opinion` of a `sample`, which must have no symmetry applied.
    pub fn add(&mut self, sample: &Sample, opinion: &Opinion) {
        self.0.entry((sample.size(), Phase::of(sample))).or_default().add(sample, opinion);
    }

    /// The figures so far.
    pub fn summary(&self) -> Summary {
        let mut sizes: Vec<Size> = self.0.keys().map(|&(size, _)| size).collect();
        sizes.dedup();
        let by_size = sizes.into_iter().map(|size| (size, self.on_boards(|own| own == size)));
        Summary { overall: self.on_boards(|_| true), by_size: by_size.collect() }
    }

    fn on_boards(&self, is_wanted: impl Fn(Size) -> bool) -> SizeFigures {
        let mut whole = Tally::default();
        let mut by_phase: BTreeMap<Phase, Tally> = BTreeMap::new();
        for (&(_, phase), tally) in self.0.iter().filter(|((size, _), _)| is_wanted(*size)) {
            whole.pool(tally);
            by_phase.entry(phase).or_default().pool(tally);
        }
        let by_phase = by_phase.into_iter().map(|(phase, tally)| (phase, tally.figures()));
        SizeFigures { whole: whole.figures(), by_phase: by_phase.collect() }
    }
}

/// A mean that is being gathered.
#[derive(Clone, Copy, Debug, Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, number: impl Into<f64>) {
        self.pool(Mean { sum: number.into(), count: 1 });
    }

    fn pool(&mut self, other: Mean) {
        self.sum += other.sum;
        self.count += other.count;
    }

    fn get(self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

/// The sums behind some [`Figures`].
#[derive(Clone, Debug, Default)]
struct Tally {
    accuracy: Mean,
    top5: Mean,
    winner_accuracy: Mean,
    policy_loss: Mean,
    value_loss: Mean,
    ownership_loss: Mean,
    score_error: Mean,
    calibration: Calibration,
}

impl Tally {
    fn add(&mut self, sample: &Sample, opinion: &Opinion) {
        let Opinion { choice, policy, value, ownership, .. } = opinion;
        let played_share = policy[sample.size().move_index(sample.played())];
        let likelier = policy.iter().filter(|&&share| share > played_share).count();
        let is_right = *choice == sample.played();
        self.accuracy.add(is_right);
        self.top5.add(is_right || likelier < TOP_CHOICES);
        if let Some(has_won) = sample.has_won() {
            self.winner_accuracy.add((value.win > value.loss) == has_won);
            let chance = value.win / (value.win + value.loss).max(LEAST_CHANCE);
            self.calibration.add(chance, f32::from(has_won));
        }

        let targets = TrainingBatch::new(&[*sample]);
        let policy_target = targets.policies.iter().take(policy.len()).copied();
        self.policy_loss.add(cross_entropy(policy_target, policy.iter().copied()));
        if targets.outcome.sum() > 0.0 {
            let chances = [value.win, value.loss, 1.0 - value.win - value.loss];
            self.value_loss.add(cross_entropy(targets.outcome.iter().copied(), chances));
        }
        if targets.counted[0] > 0.0 {
            self.score_error.add((value.score - targets.score[0]).abs());
        }
        if targets.has_ownership[0] > 0.0 {
            let sides = |owner: &f32| [(1.0 + owner) / 2.0, (1.0 - owner) / 2.0];
            let loss = cross_entropy(
                targets.ownership.iter().flat_map(sides),
                ownership.iter().flat_map(sides),
            );
            self.ownership_loss.add(loss / ownership.len() as f32);
        }
    }

    fn pool(&mut self, other: &Tally) {
        self.accuracy.pool(other.accuracy);
        self.top5.pool(other.top5);
        self.winner_accuracy.pool(other.winner_accuracy);
        self.policy_loss.pool(other.policy_loss);
        self.value_loss.pool(other.value_loss);
        self.ownership_loss.pool(other.ownership_loss);
        self.score_error.pool(other.score_error);
        self.calibration.pool(&other.calibration);
    }

    fn figures(&self) -> Figures {
        let mut miscalibration = Mean::default();
        for (_, bin) in self.calibration.filled_bins() {
            let sum = f64::from(bin.expected_wins - bin.wins).abs();
            miscalibration.pool(Mean { sum, count: bin.rows });
        }
        Figures {
            positions: self.accuracy.count,
            accuracy: self.accuracy.get(),
            top5: self.top5.get(),
            winner_accuracy: self.winner_accuracy.get(),
            calibration_error: miscalibration.get(),
            policy_loss: self.policy_loss.get(),
            value_loss: self.value_loss.get(),
            ownership_loss: self.ownership_loss.get(),
            score_error: self.score_error.get(),
            calibration: self.calibration.clone(),
        }
    }
}

fn cross_entropy(
    target: impl IntoIterator<Item = f32>,
    chances: impl IntoIterator<Item = f32>,
) -> f32 {
    let pairs = target.into_iter().zip(chances).filter(|&(target, _)| target > 0.0);
    pairs.map(|(target, chance)| -target * chance.max(LEAST_CHANCE).ln()).sum()
}
