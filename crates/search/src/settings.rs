//! The constants of a search.

use kosumi_settings::{setting, settings};
use serde::{Deserialize, Serialize};

/// How the root shares out its visits, and what policy target it makes from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SearchMethod {
    /// Sampled candidates and sequential halving. It improves on the policy with very few visits.
    Gumbel,
    /// PUCT, as below the root. The policy target is the share of visits.
    Puct,
}

settings! {
    /// The constants of a search. The defaults are self-play's, and [`SearchSettings::for_match`]
    /// gives those for strong play. A utility runs from -1 for a loss to 1 for a win, plus a part
    /// for the score.
    #[derive(Copy)]
    pub struct SearchSettings {
        /// How the root chooses its visits: "gumbel" or "puct".
        ///
        /// A Gumbel root improves on the policy with very few simulations. Under PUCT, the policy
        /// target is each move's share of the visits, as in AlphaZero.
        pub method: SearchMethod = setting(SearchMethod::Gumbel),
        /// Whether the root explores at random.
        ///
        /// A Gumbel root adds Gumbel noise. A PUCT root adds Dirichlet noise and samples its move.
        pub noise: bool = setting(true),
        /// The most moves that a Gumbel root considers.
        pub candidates: usize = setting(8).within(2..=362),
        /// How much a Gumbel root trusts its moves' values over the policy.
        pub value_scale: f32 = setting(0.8).within(0.0..=100.0).sized(),
        /// Whether a Gumbel root stretches its moves' values to fill 0 to 1.
        ///
        /// That goes with a `value_scale` near 0.1.
        pub stretch_values: bool = setting(false),
        /// PUCT's weight on the policy; more spreads the visits wider.
        pub exploration: f32 = setting(1.0).within(0.0..=100.0),
        /// Above 1, PUCT follows a flatter policy than the net's.
        pub policy_temperature: f32 = setting(1.0).within(0.25..=4.0),
        /// How much utility an untried move is taken to lose against its parent.
        ///
        /// At the root it is half this.
        pub first_play_reduction: f32 = setting(0.2).within(0.0..=10.0),
        /// The extra utility of winning by very many points, where a win is 1.
        pub score_weight: f32 = setting(0.0).within(0.0..=10.0),
        /// The extra utility of scoring very much more than the root expects.
        ///
        /// It keeps a point worth fighting for in a game that is decided.
        pub gain_weight: f32 = setting(0.4).within(0.0..=10.0),
        /// The gain in points that earns half of `gain_weight`, in board widths.
        pub gain_scale: f32 = setting(0.5).within(0.01..=100.0),
        /// Whether moves below the root are tried by the optimistic policy, if the net has one.
        pub optimism: bool = setting(false),
        /// A visit counts once if the net expects this error of its utility; 0 to count all alike.
        ///
        /// It counts more where the net is surer, and less where it is less sure.
        pub usual_error: f32 = setting(0.0).within(0.0..=10.0),
        /// The share of exploration that follows how widely a node's utilities vary.
        pub spread_share: f32 = setting(0.0).within(0.0..=1.0),
        /// Whether a score counts for less where the net is unsure of it.
        pub doubts_score: bool = setting(false),
    }
}

impl SearchSettings {
    /// The constants for matches and for the engine, which play to win and not to learn. They suit
    /// KataGo's nets and their students.
    pub const MATCH: SearchSettings = SearchSettings {
        method: SearchMethod::Puct,
        noise: false,
        candidates: 16,
        value_scale: 1.0,
        stretch_values: false,
        exploration: 1.0,
        policy_temperature: 1.0,
        first_play_reduction: 0.3,
        score_weight: 0.1,
        gain_weight: 0.3,
        gain_scale: 0.75,
        optimism: true,
        usual_error: 0.25,
        spread_share: 0.85,
        doubts_score: true,
    };

    /// [`SearchSettings::MATCH`], suited to whether the net is self-taught. Such a net has learned
    /// its policy from very short searches, and is too sure of it, so more moves must be tried.
    pub fn for_match(is_self_taught: bool) -> SearchSettings {
        if is_self_taught {
            SearchSettings {
                policy_temperature: 1.25,
                first_play_reduction: 0.2,
                ..SearchSettings::MATCH
            }
        } else {
            SearchSettings::MATCH
        }
    }
}
