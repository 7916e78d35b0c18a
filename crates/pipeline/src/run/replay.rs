//! A run's recent games, in memory.

use kosumi_replay::shard::{self, ShardError};
use kosumi_replay::{Episode, ReplaySettings, Window};
use kosumi_runs::layout::ROWS;
use kosumi_runs::{Archive, State};
use kosumi_store::Store;

use crate::config::Config;
use crate::context::Context;
use crate::error::Error;
use crate::games::count_rows;

#[derive(Default)]
pub(super) struct ReplayBuffer {
    /// The games that training draws from.
    pub window: Window,
    /// Games that training never sees, on which overfitting shows.
    pub held_out: Window,
}

impl ReplayBuffer {
    /// Reads shards from the newest back, until they fill the window. Damaged ones are set aside.
    pub fn restore(
        store: &Store,
        archive: &mut Archive,
        state: &State,
        config: &Config,
        context: &Context,
    ) -> Result<ReplayBuffer, Error> {
        let mut refill = Refill::new(config, state);
        let mut shards = Vec::new();
        for generation in archive.generations(ROWS).into_iter().rev() {
            if refill.is_full() {
                break;
            }
            let name = ROWS.name(generation);
            match shard::read(store.get(&name)?) {
                Ok(episodes) => shards.push((refill.count(&episodes), episodes)),
                Err(newer @ ShardError::Newer(_)) => {
                    return Err(Error::file(store.path(&name), newer));
                }
                Err(cause) => {
                    context.notice(&archive.set_aside(ROWS, generation, &cause.to_string())?)
                }
            }
        }
        let mut buffer = ReplayBuffer::default();
        // Each generation trims the window as it did at the time. So a window that a schedule has
        // lately lengthened comes back as short as it was.
        for (end, episodes) in shards.into_iter().rev() {
            buffer.add(episodes, end.total_rows, &end.settings);
        }
        Ok(buffer)
    }

    /// Adds new games, with which the run has made `total_rows`. Returns how many of the
    /// games are held out.
    pub fn add(
        &mut self,
        episodes: Vec<Episode>,
        total_rows: u64,
        settings: &ReplaySettings,
    ) -> u64 {
        let mut held_out_games = 0;
        for episode in episodes {
            // The first game is never held out, so that there is always something to train on.
            if self.window.rows() > 0 && episode.is_held_out(settings.held_out) {
                held_out_games += 1;
                self.held_out.extend([episode]);
            } else {
                self.window.extend([episode]);
            }
        }
        let kept = settings.rows_kept(total_rows);
        self.window.trim_to(kept);
        self.held_out.trim_to((kept as f32 * settings.held_out / 2.0) as u64);
        held_out_games
    }
}

/// Counts a run's shards from the newest back, to tell when they fill its window.
pub(super) struct Refill<'a> {
    config: &'a Config,
    /// The rows that the run had made before the shards that are counted.
    earlier_rows: u64,
    /// The rows for training that the window still lacks, which the newest shard decides.
    lacking: Option<u64>,
}

/// What decided the window's length at the end of a generation.
pub(super) struct GenerationEnd {
    total_rows: u64,
    settings: ReplaySettings,
}

impl<'a> Refill<'a> {
    pub fn new(config: &'a Config, state: &State) -> Refill<'a> {
        Refill { config, earlier_rows: state.rows, lacking: None }
    }

    pub fn is_full(&self) -> bool {
        self.lacking == Some(0)
    }

    /// Whether the window has room for rows that the run made before those that are counted.
    pub fn wants_earlier_rows(&self) -> bool {
        !self.is_full() && self.earlier_rows > 0
    }

    /// Counts the `episodes` of the generation before those that are counted.
    pub fn count(&mut self, episodes: &[Episode]) -> GenerationEnd {
        let total_rows = self.earlier_rows;
        self.earlier_rows = total_rows.saturating_sub(count_rows(episodes));
        let settings = self.config.at(self.earlier_rows).replay;
        let trained = episodes.iter().filter(|episode| !episode.is_held_out(settings.held_out));
        let lacking = self.lacking.unwrap_or_else(|| settings.rows_kept(total_rows));
        self.lacking = Some(lacking.saturating_sub(count_rows(trained)));
        GenerationEnd { total_rows, settings }
    }
}
