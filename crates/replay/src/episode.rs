//! A finished game, as training sees it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::Arc;

use kosumi_net::Value;
use kosumi_rules::{Color, Game, Komi, Outcome, Rules, Size};

use crate::row::{Row, ShortTerm};

/// What nets that have learned from records call their teacher.
const RECORDS_TEACHER: &str = "game records";
/// An odd number with well-mixed bits, which spreads consecutive ids evenly over all of `u64`.
const ID_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Where a game came from, which decides the targets that it has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Source {
    /// A game of self-play has every target.
    SelfPlay,
    /// These rows may belong to several games of self-play, so they lack targets that look ahead.
    MixedSelfPlay,
    /// A finished record has the moves, the result, and the margin if it was counted.
    Record,
    /// An unfinished record has only the moves.
    UnfinishedRecord,
}

impl Source {
    /// What the `source` column of a shard says.
    pub fn name(self) -> &'static str {
        match self {
            Source::SelfPlay | Source::MixedSelfPlay => "selfplay",
            Source::Record => "record",
            Source::UnfinishedRecord => "unfinished",
        }
    }

    pub fn named(name: &str) -> Option<Source> {
        let stored = [Source::SelfPlay, Source::Record, Source::UnfinishedRecord];
        stored.into_iter().find(|source| source.name() == name)
    }

    pub fn is_self_play(self) -> bool {
        matches!(self, Source::SelfPlay | Source::MixedSelfPlay)
    }
}

/// A game's rows, and how it came out.
#[derive(Clone, Debug, PartialEq)]
pub struct Episode {
    pub(crate) id: u64,
    pub(crate) generation: u32,
    pub(crate) size: Size,
    pub(crate) rules: Rules,
    pub(crate) komi: Komi,
    pub(crate) outcome: Outcome,
    pub(crate) source: Source,
    /// For each point, 1 if White scored it and -1 if Black did. All are 0 unless the board was
    /// counted, and there are none unless Kosumi played the game.
    pub(crate) ownership: Box<[i8]>,
    /// Who made its targets, unless a self-taught net did by playing it.
    pub(crate) teacher: Option<Arc<str>>,
    pub(crate) rows: Vec<Row>,
}

impl Episode {
    /// The `rows` of a `game` that has been played to its `outcome`, by a net of some `generation`.
    /// The `id` should be unique in a run.
    pub fn new(
        id: u64,
        generation: u32,
        game: &Game,
        outcome: Outcome,
        mut rows: Vec<Row>,
    ) -> Episode {
        rows.shrink_to_fit();
        for (row, rows_after) in rows.iter_mut().rev().zip(0..) {
            row.rows_after = Some(rows_after);
        }
        let episode = Episode {
            id,
            generation,
            size: game.size(),
            rules: game.rules(),
            komi: game.setup().komi,
            outcome,
            source: Source::SelfPlay,
            ownership: final_ownership(game, outcome),
            teacher: None,
            rows,
        };
        episode.with_short_term_values()
    }

    /// The `rows` of a `game` from a record. A record has no search and no ownership, and it has an
    /// `outcome` only if it was finished.
    pub fn recorded(id: u64, game: &Game, outcome: Option<Outcome>, rows: Vec<Row>) -> Episode {
        let mut episode = Episode::new(id, 0, game, Outcome::NoResult, rows);
        episode.source = if outcome.is_some() { Source::Record } else { Source::UnfinishedRecord };
        episode.outcome = outcome.unwrap_or(Outcome::NoResult);
        episode.ownership = Box::default();
        episode.rows.iter_mut().for_each(|row| row.short_term = None);
        episode
    }

    /// One `row` of another program's game with this `id`, on a board of this `size`. The row has
    /// all its targets in its label.
    pub fn of_row(id: u64, size: Size, outcome: Outcome, row: Row, teacher: Arc<str>) -> Episode {
        Episode {
            id,
            generation: 0,
            size,
            rules: row.shown(size).rules(),
            komi: Komi::default(),
            outcome,
            source: Source::SelfPlay,
            ownership: Box::default(),
            teacher: Some(teacher),
            rows: vec![row],
        }
    }

    /// Notes that a `teacher` made the game's targets. Several are set apart by `; `.
    pub fn credit(&mut self, teacher: Arc<str>) {
        self.teacher = Some(teacher);
    }

    /// Who made its targets, unless a self-taught net did by playing it.
    pub fn teacher(&self) -> Option<&str> {
        self.teacher.as_deref().or((!self.source.is_self_play()).then_some(RECORDS_TEACHER))
    }

    /// Whether a teacher has labelled every row.
    pub fn is_labelled(&self) -> bool {
        self.rows.iter().all(|row| row.label.is_some())
    }

    /// Its rows, for giving them other targets.
    pub fn rows_mut(&mut self) -> &mut [Row] {
        &mut self.rows
    }

    /// Works out each row's short-term values, from the end of the game backwards.
    pub(crate) fn with_short_term_values(mut self) -> Episode {
        let mut for_white = ShortTerm::of_result(Value::of_outcome(self.outcome, Color::White));
        for row in self.rows.iter_mut().rev() {
            let for_mover = for_white.turned(row.to_move).before(row, self.size);
            row.short_term = Some(for_mover);
            for_white = for_mover.turned(row.to_move);
        }
        self
    }

    /// The row of the opponent's very next move after the row with this `index`, if there is one.
    pub(crate) fn reply_to(&self, index: usize) -> Option<&Row> {
        let row = &self.rows[index];
        let next = self.rows.get(index + 1)?;
        let is_reply = self.source != Source::MixedSelfPlay
            && row.move_number.checked_add(1) == Some(next.move_number)
            && next.to_move != row.to_move;
        is_reply.then_some(next)
    }

    /// Whether the two agree in everything but their rows. Ids alone repeat between runs.
    pub(crate) fn is_same_game(&self, other: &Episode) -> bool {
        self.identity() == other.identity()
    }

    /// A hash of everything but the rows, which is the same in every process.
    pub(crate) fn key(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self.identity())
    }

    /// A hash that gives the game its place in a shuffled order. For a record's rows it is the id,
    /// so that they meet that record.
    pub fn place(&self) -> u64 {
        if self.source.is_self_play() { self.key() } else { self.id }
    }

    fn identity(&self) -> impl Hash + PartialEq {
        let margin = self.outcome.margin(Color::White).map(f32::to_bits);
        let result = (self.outcome.winner().map(Color::letter), margin);
        let setup = (self.size, self.rules, self.komi.points().to_bits());
        (
            self.id,
            self.generation,
            setup,
            result,
            &self.ownership,
            self.source.name(),
            &self.teacher,
        )
    }

    /// The same episode, with the id of the game with this `number` in a run's `generation`.
    pub fn renumbered(self, generation: u32, number: u32) -> Episode {
        Episode { id: u64::from(generation) << 32 | u64::from(number), generation, ..self }
    }

    /// Takes the episode apart into its id and its rows.
    pub fn into_id_and_rows(self) -> (u64, Vec<Row>) {
        (self.id, self.rows)
    }

    /// The game's id, which is unique in a run.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The size of its board.
    pub fn size(&self) -> Size {
        self.size
    }

    /// How the game came out.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// The first target that is not a finite number, if any: its move's number, and its name.
    pub fn first_not_finite(&self) -> Option<(u32, &'static str)> {
        self.rows.iter().find_map(|row| {
            let spread = row.label.as_ref().and_then(|label| label.score_spread);
            let checks = [
                ("value", row.root_value.is_finite()),
                ("score", row.root_score.is_finite()),
                ("spread", spread.is_none_or(f32::is_finite)),
                ("policy", row.policy.iter().all(|share| share.is_finite())),
            ];
            checks
                .iter()
                .find(|(_, is_finite)| !is_finite)
                .map(|&(name, _)| (row.move_number, name))
        })
    }

    /// Whether it is among the `share` of all games that training never sees. Its id decides.
    pub fn is_held_out(&self, share: f32) -> bool {
        is_held_out(self.id, share)
    }
}

/// As [`Episode::is_held_out`], for a game that will have this `id`.
pub fn is_held_out(id: u64, share: f32) -> bool {
    let hash = id.wrapping_add(1).wrapping_mul(ID_MULTIPLIER);
    (hash as f64) < f64::from(share) * u64::MAX as f64
}

/// For each point, 1 if White scored it and -1 if Black did, or all 0 if the game was not counted.
fn final_ownership(game: &Game, outcome: Outcome) -> Box<[i8]> {
    let mut ownership = vec![0; game.size().area()];
    if let Outcome::Counted { .. } = outcome {
        let scored = game.scoring_map(&game.areas());
        for color in Color::BOTH {
            for point in scored[color].iter() {
                ownership[point.index()] = color.sign() as i8;
            }
        }
    }
    ownership.into()
}

#[cfg(test)]
mod tests {
    use kosumi_rules::Setup;

    use super::*;

    #[test]
    fn records_on_boards_of_one_width_and_two_heights_are_different_games() {
        let [square, tall] = [9, 13].map(|height| {
            let game = Game::new(Setup::new(Size::new(9, height).unwrap(), Rules::JAPANESE));
            Episode::recorded(1, &game, None, Vec::new())
        });
        assert!(!square.is_same_game(&tall));
        assert_ne!(square.key(), tall.key());
    }
}
