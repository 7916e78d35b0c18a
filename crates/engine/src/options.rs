//! How an engine behaves, and what it tells besides its replies.

use std::time::Duration;

use kosumi_net::Provenance;
use kosumi_player::Limit;
use kosumi_rules::{Game, Rules, Setup};

/// How an engine behaves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The first game. Later ones keep its rules, its komi and its choice of clean-up phases.
    pub setup: Setup,
    /// The most that it searches for a move; a clock can only shorten that. With neither, it makes
    /// [`Options::DEFAULT_VISITS`].
    pub limit: Option<Limit>,
    /// Whether it resigns hopeless games.
    pub resigns: bool,
    /// Whether it chooses at random among opening moves that are about as good.
    pub varies: bool,
    /// Whether it searches on the opponent's time.
    pub ponders: bool,
    /// What it keeps in hand on a clock, for its move's way to the server.
    pub lag: Duration,
    /// Its name and its version, by which some programs choose how to talk to it.
    pub identity: (String, String),
    /// What its network knows. Other sizes and rules get a warning, once.
    pub trained_on: Provenance,
    /// Fixes its own random choices.
    pub seed: u64,
}

/// What an engine tells besides its replies.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Note<'a> {
    /// A line that it received.
    Received(&'a str),
    /// Its reply.
    Sent(&'a str),
    /// What a search for a move found.
    Thought(&'a str),
    /// Something that its user should know.
    Warning(&'a str),
}

impl Options {
    /// The visits for a move that nothing else limits.
    pub const DEFAULT_VISITS: u32 = 400;

    /// An engine that resigns and varies its openings, and does not ponder.
    pub fn new(setup: Setup) -> Options {
        Options {
            setup,
            limit: None,
            resigns: true,
            varies: true,
            ponders: false,
            lag: Duration::from_millis(300),
            identity: ("Kosumi".into(), env!("CARGO_PKG_VERSION").into()),
            trained_on: Provenance::default(),
            seed: 0,
        }
    }

    pub(crate) fn limit_or_default(&self) -> Limit {
        self.limit.unwrap_or(Limit::visits(Options::DEFAULT_VISITS))
    }

    /// Warnings for whatever in `game` is new to the network, which it then takes as known.
    pub(crate) fn novelties(&mut self, game: &Game) -> Vec<String> {
        let Provenance { sizes, rules, .. } = &mut self.trained_on;
        let (size, met) = (game.size(), game.rules());
        let board = novelty(!sizes.contains(&size), sizes, size, "boards");
        board.into_iter().chain(novelty(!covers(rules, met), rules, met, "rules")).collect()
    }
}

/// Whether each rule that a network is told of is, in some `known` set, as it is in the one `met`.
fn covers(known: &[Rules], met: Rules) -> bool {
    known.iter().any(|rules| rules.ko == met.ko)
        && known.iter().any(|rules| (rules.scoring, rules.tax) == (met.scoring, met.tax))
        && known.iter().any(|rules| rules.suicide == met.suicide)
        && known.iter().any(|rules| rules.button == met.button)
}

/// A net from elsewhere does not say what it knows, and gets no warning.
fn novelty<T: ToString>(is_new: bool, known: &mut Vec<T>, met: T, kind: &str) -> Option<String> {
    (is_new && !known.is_empty()).then(|| {
        let warning =
            format!("the net was not trained on {} {kind}, and may play badly", met.to_string());
        known.push(met);
        warning
    })
}
