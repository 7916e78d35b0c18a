//! Several collections, each of which gives its share of a training's batches.

use std::path::PathBuf;

use kosumi_data::DataCounts;
use kosumi_replay::{Episode, ReplaySettings, Window};

use super::feed::{Feed, Intake};
use crate::context::Context;
use crate::error::Error;
use crate::games::spread_evenly;

/// Each feed with its share. The shares add up to 1.
pub(super) struct Mixture<'a>(Vec<(Feed<'a>, f64)>);

impl<'a> Mixture<'a> {
    /// Opens the `data` as one collection, or each place apart if there are `weights` for them. It
    /// also returns some of the games that training never sees.
    pub fn open(
        data: &[PathBuf],
        weights: &[f64],
        intake: &Intake<'a>,
        context: &Context,
    ) -> Result<(Mixture<'a>, Vec<Episode>), Error> {
        let total: f64 = weights.iter().sum();
        let shares = weights.iter().map(|weight| weight / total);
        let sources: Vec<_> = if weights.is_empty() {
            vec![(data, 1.0)]
        } else {
            data.chunks(1).zip(shares).collect()
        };
        let mut feeds = Vec::new();
        let mut held_out = Vec::new();
        for (places, share) in sources {
            let buffer = (share * intake.settings.buffer as f64).ceil() as u64;
            let settings = ReplaySettings { buffer, ..intake.settings };
            let (feed, unseen) = Feed::open(places, &Intake { settings, ..*intake }, context)?;
            feeds.push((feed, share));
            held_out.extend(unseen);
        }
        Ok((Mixture(feeds), held_out))
    }

    /// What all the files hold.
    pub fn counts(&self) -> DataCounts {
        let mut counts = DataCounts::default();
        self.0.iter().for_each(|(feed, _)| counts += feed.counts);
        counts
    }

    pub fn windows(&self) -> impl Iterator<Item = &Window> {
        self.0.iter().map(|(feed, _)| &feed.window)
    }

    /// Fills the windows as they were once so many `rows` had come into the whole mixture, unless the
    /// `context` is cancelled first.
    pub fn catch_up(&mut self, rows: f64, context: &Context) -> Result<(), Error> {
        for (feed, share) in &mut self.0 {
            feed.catch_up((rows * *share) as u64, context)?;
        }
        Ok(())
    }

    /// The window that a `step` draws from, once so many `rows` have come into the whole mixture,
    /// and whether it has changed.
    pub fn window_for(&mut self, step: u64, rows: f64) -> Result<(&Window, bool), Error> {
        let mut place = spread_evenly(step);
        let is_reached = |&(_, share): &(Feed, f64)| {
            place -= share;
            place < 0.0
        };
        let index = self.0.iter().position(is_reached).unwrap_or(0);
        let (feed, share) = &mut self.0[index];
        let has_changed = feed.advance_to((rows * *share) as u64)?;
        Ok((&feed.window, has_changed))
    }
}
