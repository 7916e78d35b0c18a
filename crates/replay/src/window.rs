//! The recent games that training draws from.

use std::collections::VecDeque;

use kosumi_rules::{Rules, Size, Symmetry};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use crate::batch::Sample;
use crate::episode::Episode;

/// Games in the order they were added. Drawing a row takes the logarithm of their number.
#[derive(Debug, Default)]
pub struct Window {
    episodes: VecDeque<Episode>,
    /// For each episode, the rows that were ever added before it.
    starts: VecDeque<u64>,
    /// The number of rows that were ever added, with those that have been dropped.
    added: u64,
}

impl Extend<Episode> for Window {
    fn extend<I: IntoIterator<Item = Episode>>(&mut self, episodes: I) {
        for episode in episodes.into_iter().filter(|episode| episode.rows() > 0) {
            self.starts.push_back(self.added);
            self.added += episode.rows() as u64;
            self.episodes.push_back(episode);
        }
    }
}

impl Window {
    /// The number of rows that it holds.
    pub fn rows(&self) -> u64 {
        self.starts.front().map_or(0, |start| self.added - start)
    }

    /// Drops the oldest games, for as long as that leaves `rows`.
    pub fn trim_to(&mut self, rows: u64) {
        while self.starts.get(1).is_some_and(|next| self.added - next >= rows) {
            self.starts.pop_front();
            self.episodes.pop_front();
        }
    }

    /// The generation of its oldest game.
    pub fn first_generation(&self) -> Option<u32> {
        self.episodes.front().map(|episode| episode.generation)
    }

    /// The board size and the rules of each game.
    pub fn kinds(&self) -> impl Iterator<Item = (Size, Rules)> {
        self.episodes.iter().map(|episode| (episode.size, episode.rules))
    }

    /// The teachers of each game that has any.
    pub fn teachers(&self) -> impl Iterator<Item = &str> {
        self.episodes.iter().filter_map(Episode::teacher).flat_map(|names| names.split("; "))
    }

    /// Draws `count` rows, each with a random symmetry. All are on the board size of the first, so
    /// every row is equally likely and no batch needs padding. An empty window gives none.
    pub fn draw(&self, count: usize, rng: &mut impl Rng) -> Vec<Sample<'_>> {
        let mut samples: Vec<Sample> = Vec::with_capacity(count);
        while samples.len() < count
            && let Some((episode, row)) = self.draw_row(rng)
        {
            if samples.first().is_none_or(|first| first.size() == episode.size) {
                samples.push(with_random_symmetry(episode, row, rng));
            }
        }
        samples
    }

    /// As [`Window::draw`], but on every size, with those of one size together.
    pub fn draw_mixed(&self, count: usize, rng: &mut impl Rng) -> Vec<Sample<'_>> {
        let mut draw =
            |_| self.draw_row(rng).map(|(episode, row)| with_random_symmetry(episode, row, rng));
        let mut samples: Vec<_> = (0..count).map_while(&mut draw).collect();
        samples.sort_by_key(Sample::size);
        samples
    }

    /// Every row once, in order and with no symmetry applied.
    pub fn samples(&self) -> impl Iterator<Item = Sample<'_>> {
        self.episodes.iter().flat_map(Episode::samples)
    }

    /// A copy of at most so many of its `games`, evenly spaced.
    pub fn excerpt(&self, games: usize) -> Window {
        let gap = self.episodes.len().div_ceil(games.max(1));
        let mut excerpt = Window::default();
        excerpt.extend(self.episodes.iter().step_by(gap.max(1)).cloned());
        excerpt
    }

    /// Draws a row, and returns its episode and its index there.
    fn draw_row(&self, rng: &mut impl Rng) -> Option<(&Episode, usize)> {
        let position = rng.random_range(*self.starts.front()?..self.added);
        let index = self.starts.partition_point(|&start| start <= position) - 1;
        Some((&self.episodes[index], (position - self.starts[index]) as usize))
    }
}

fn with_random_symmetry<'a>(episode: &'a Episode, row: usize, rng: &mut impl Rng) -> Sample<'a> {
    let symmetry = Symmetry::preserving(episode.size).choose(rng).copied().unwrap_or_default();
    Sample { episode, row, symmetry }
}
