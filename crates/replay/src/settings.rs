//! How many rows training draws from.

use kosumi_settings::{setting, settings};

settings! {
    /// How many rows training draws from.
    #[derive(Copy)]
    pub struct ReplaySettings {
        /// The window keeps every row until the run has made this many.
        pub window: u64 = setting(8000).within(1..=1_000_000_000).sized().scheduled(),
        /// The rows that the window gains for each new row, when it begins to grow.
        pub growth: f64 = setting(0.4).within(0.0..=1.0).scheduled(),
        /// In the long run, the window grows with this power of all rows made.
        ///
        /// It holds `window * (1 + growth * ((rows / window)^exponent - 1) / exponent)` rows.
        pub exponent: f64 = setting(0.75).within(0.01..=1.0).scheduled(),
        /// The rows at which the window stops growing.
        ///
        /// This bounds a run's memory: a row takes 730 bytes on 9x9, and 2.3 kB on 19x19.
        pub largest: u64 = setting(4_000_000).within(1..=1_000_000_000).scheduled(),
        /// The share of games that training never sees, to measure overfitting.
        pub held_out: f32 = setting(0.02).within(0.0..=0.5),
        /// The rows that `kosumi train` holds in memory at a time.
        ///
        /// A larger collection streams through them in a random order.
        pub buffer: u64 = setting(200_000).within(1..=1_000_000_000),
    }
}

impl ReplaySettings {
    /// The window's length, in rows, once a run has made `total` rows.
    pub fn rows_kept(&self, total: u64) -> u64 {
        let start = self.window as f64;
        let total = total.max(self.window) as f64;
        let growth = self.growth * ((total / start).powf(self.exponent) - 1.0) / self.exponent;
        ((start * (1.0 + growth)) as u64).min(self.largest)
    }
}
