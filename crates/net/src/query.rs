//! A position on its way to the network: what is needed to look it up, and to read the answer.

use std::hash::{Hash, Hasher};

use kosumi_rules::{Game, Liberties, Move, Phase, PointSet, Size, Symmetry};

use crate::evaluation::Evaluation;
use crate::outputs::Outputs;

/// What is known of a position before the network sees it.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    pub(crate) liberties: Liberties,
    pub(crate) ko_bans: PointSet,
    legal: PointSet,
    size: Size,
    /// Whether the rules let a game end with no result.
    allows_no_result: bool,
    key: u64,
}

impl Query {
    /// The query for the present position of `game`.
    pub fn new(game: &Game) -> Query {
        let rules = game.rules();
        let liberties = game.board().liberties();
        let ko_bans = game.ko_bans(liberties.one);
        let mut key = hash_of((
            (game.board(), game.to_move(), ko_bans, rules, game.effective_komi().to_bits()),
            (game.phase(), game.passes(), game.pass_would_end_phase(), game.button_is_open()),
        ));
        if game.phase() != Phase::Main {
            key = hash_of((key, game.ko_blocked(), game.board_at_phase_start()));
        }
        Query {
            liberties,
            ko_bans,
            legal: game.legal_points_given(liberties.one, ko_bans),
            size: game.size(),
            allows_no_result: rules.allows_no_result(),
            key,
        }
    }

    /// A hash of everything the network is shown except the order of the last moves, so that
    /// positions which transpose can share an evaluation.
    pub fn key(&self) -> u64 {
        self.key
    }

    /// Reads entry `index` of `outputs`, whose input was turned by `symmetry`. Ownership is left
    /// empty unless asked for.
    pub fn read(
        &self,
        outputs: &Outputs,
        index: usize,
        symmetry: Symmetry,
        ownership: bool,
        into: &mut Evaluation,
    ) {
        let logits = outputs.policy(index);
        let optimistic_logits = outputs.optimistic_policy(index);
        into.policy.clear();
        into.optimistic_logits.clear();
        let mut add_move = |mv: Move, output: usize| {
            into.policy.push((mv, logits[output]));
            into.optimistic_logits.extend(optimistic_logits.get(output));
        };
        for (point, image) in self.size.points().zip(symmetry.images(self.size)) {
            if self.legal.contains(point) {
                add_move(Move::Play(point), image.index());
            }
        }
        add_move(Move::Pass, self.size.area());
        softmax(&mut into.policy, |entry| &mut entry.1);

        into.ownership.clear();
        if ownership {
            into.ownership.extend(
                symmetry
                    .images(self.size)
                    .map(|image| outputs.ownership(index)[image.index()].tanh()),
            );
        }

        let raw = outputs.values[index];
        let chances @ [.., no_result] = raw.chances(self.allows_no_result);
        into.value = raw.value_given(chances);
        into.score_square = (1.0 - no_result) * (raw.score.powi(2) + raw.score_spread.powi(2));
        into.uncertainty = raw.uncertainty;
    }
}

/// Turns logits into probabilities, in place. `number` finds the logit in an entry.
pub(crate) fn softmax<T>(entries: &mut [T], number: impl Fn(&mut T) -> &mut f32) {
    let highest = entries.iter_mut().fold(f32::MIN, |highest, entry| highest.max(*number(entry)));
    let mut total = 0.0;
    for entry in entries.iter_mut().map(&number) {
        *entry = (*entry - highest).exp();
        total += *entry;
    }
    let share = total.recip();
    entries.iter_mut().for_each(|entry| *number(entry) *= share);
}

/// A quick hash that is the same in every process, so that a seeded search repeats.
pub(crate) fn hash_of(value: impl Hash) -> u64 {
    // Any numbers with well-mixed bits would do. These are digits of pi and of the golden ratio.
    const SEED: u64 = 0x243f_6a88_85a3_08d3;
    const MULTIPLIER: u128 = 0x9e37_79b9_7f4a_7c15;

    /// Multiplies each word in, and folds the product's two halves together.
    struct Folding(u64);

    impl Hasher for Folding {
        fn write(&mut self, bytes: &[u8]) {
            for chunk in bytes.chunks(8) {
                self.write_u64(chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
            }
        }

        fn write_u64(&mut self, word: u64) {
            let product = u128::from(self.0 ^ word) * MULTIPLIER;
            self.0 = (product >> 64) as u64 ^ product as u64;
        }

        fn write_usize(&mut self, word: usize) {
            self.write_u64(word as u64);
        }

        fn finish(&self) -> u64 {
            self.0
        }
    }

    let mut hasher = Folding(SEED);
    value.hash(&mut hasher);
    hasher.finish()
}
