//! One game in progress.

use kosumi_net::Evaluation;
use kosumi_player::Batch;
use kosumi_replay::{Episode, Row};
use kosumi_rules::{Game, Komi, Move, Outcome, Phase, Scoring};
use kosumi_search::{Leaf, Search, Step};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

use crate::Job;

/// Which table asked, and for what.
pub(crate) type Ticket = (usize, Leaf);

pub(crate) struct Table {
    id: u64,
    generation: u32,
    game: Game,
    search: Search,
    visits: u32,
    opening_moves: usize,
    rows: Vec<Row>,
    rng: Xoshiro256PlusPlus,
}

impl Table {
    /// Sets up the job's game of this `number`.
    pub fn new(job: &Job, number: u64) -> Table {
        let (settings, id) = (&job.settings, u64::from(job.generation) << 32 | number);
        let mut rng =
            Xoshiro256PlusPlus::seed_from_u64(job.seed.wrapping_mul(0x2545_f491_4f6c_dd1d) ^ id);
        let spread = settings.komi_spread
            * if rng.random::<f32>() < settings.wide_komi_share { 5.0 } else { 1.0 };
        let komi = job.setup.komi.points() + spread * rng.sample::<f32, _>(StandardNormal);
        let game = Game::new(job.setup.with_komi(Komi::nearest(komi.into())));
        let area = game.size().area() as f32;
        let opening_moves =
            (settings.opening_share * area * rng.sample::<f32, _>(Exp1)).min(area / 2.0) as usize;
        let search = Search::new(settings.search, rng.random());
        let mut table = Table {
            id,
            generation: job.generation,
            game,
            search,
            visits: settings.visits,
            opening_moves,
            rows: Vec::new(),
            rng,
        };
        table.start_search();
        table
    }

    fn in_opening(&self) -> bool {
        self.game.turn() < self.opening_moves
    }

    fn start_search(&mut self) {
        let visits = if self.in_opening() { 1 } else { self.visits.saturating_add(1) };
        self.search.start(&self.game, visits);
    }

    /// Plays on until the game waits for `batch`, in which it is number `seat`, or has an outcome.
    /// Adds to the count of `visits`.
    pub fn advance(
        &mut self,
        seat: usize,
        batch: &mut Batch<Ticket>,
        visits: &mut u64,
    ) -> Option<Outcome> {
        loop {
            if let Step::Evaluate(leaf) = self.search.next(&mut self.game) {
                let ((_, leaf), evaluation) = batch.request(&self.game, (seat, leaf))?;
                self.search.answer(leaf, evaluation);
                continue;
            }
            *visits += u64::from(self.search.visits());
            let mv = self.decide(batch);
            self.game.play_unchecked(mv);
            if let Some(outcome) = self.game.outcome() {
                return Some(outcome);
            }
            self.start_search();
            if self.search.is_settled() || self.game.turn() >= self.move_cap() {
                return Some(self.game.score());
            }
        }
    }

    /// Only games between untrained nets get this long.
    fn move_cap(&self) -> usize {
        let is_cleaning_up =
            self.game.rules().scoring == Scoring::Territory && self.game.phase() != Phase::Main;
        self.game.size().area() * if is_cleaning_up { 3 } else { 2 }
    }

    fn decide(&mut self, batch: &mut Batch<Ticket>) -> Move {
        let (mut policy, value) = self.search.improved_policy();
        if self.in_opening() {
            policy.retain(|(mv, _)| *mv != Move::Pass);
            return policy
                .choose_weighted(&mut self.rng, |(_, share)| *share)
                .map_or(Move::Pass, |(mv, _)| *mv);
        }
        let mv = self.search.choice();
        self.rows.push(Row::new(&self.game, batch.features(&self.game), &policy, value, mv));
        mv
    }

    pub fn answer(&mut self, leaf: Leaf, evaluation: &Evaluation) {
        self.search.answer(leaf, evaluation);
    }

    pub fn finish(self, outcome: Outcome) -> (u64, Episode, Game) {
        (self.id, Episode::new(self.id, self.generation, &self.game, outcome, self.rows), self.game)
    }
}
