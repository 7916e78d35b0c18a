//! How self-play plays its games.

use kosumi_settings::{section, setting, settings};

settings! {
    /// How self-play plays its games.
    #[derive(Copy)]
    pub struct SelfPlaySettings {
        /// The simulations for each move, after the root's own evaluation.
        pub visits: u32 = setting(16).within(1..=100_000).sized(),
        /// The simulations for a fast move, which has no noise and makes no row.
        ///
        /// With 0, a fast move comes straight from the policy.
        pub fast_visits: u32 = setting(0).within(0..=100_000),
        /// The share of moves that are fast.
        ///
        /// Fast moves buy more game results for the same evaluations. That matters on large boards,
        /// where one result serves some 400 positions.
        pub fast_share: f32 = setting(0.0).within(0.0..=0.99),
        /// The share of moves that are fast once a game is decided.
        ///
        /// A game is decided when three searches in a row give one side 95%. If `fast_share` is
        /// higher, it holds instead.
        pub decided_fast_share: f32 = setting(0.75).within(0.0..=1.0),
        /// The standard deviation of komi from game to game, in points.
        pub komi_spread: f32 = setting(2.5).within(0.0..=50.0),
        /// The share of games whose komi has five times that deviation.
        pub wide_komi_share: f32 = setting(0.06).within(0.0..=1.0),
        /// The mean number of random opening moves, for each point of the board.
        ///
        /// They are drawn from the policy, with no search, and make no rows. A game that begins
        /// from one of `positions` has none.
        pub opening_share: f32 = setting(0.04).within(0.0..=1.0),
        /// The share of games that begin with one to six moves that no net chose.
        ///
        /// They are on the third line or higher, as in a match. A mature policy is so sure of its
        /// first moves that without these it would learn only its own openings.
        pub random_start_share: f32 = setting(0.0).within(0.0..=1.0),
        /// The constants of self-play's search.
        ///
        /// Matches and the engine have constants of their own.
        pub search: kosumi_search::SearchSettings = section(),
    }
}
