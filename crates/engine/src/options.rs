//! How an engine behaves, and what it tells besides its replies.

use std::time::Duration;

use kosumi_net::Provenance;
use kosumi_player::{Limit, Request, Resigning, Style};
use kosumi_rules::{Color, Game, HandicapError, Komi, Rules, Setup};

use crate::budget::{Budget, DEFAULT_VISITS, SearchFactors};
use crate::settings::EngineSettings;

/// How an engine behaves. The fields that are not public are KataGo's parameters, which are set by
/// name: in an [`EngineConfig`](crate::EngineConfig), by `kata-set-param`, or in a JSON query.
#[derive(Clone, Debug)]
pub struct EngineOptions {
    /// The first game. Later ones keep its rules, its komi and its choice of clean-up phases.
    pub setup: Setup,
    /// Whether anybody has named those rules. Until somebody does, a GTP engine accepts every move
    /// that some common rule set allows, and plays only those that all of them allow.
    pub rules_are_named: bool,
    /// The most that it searches for a move; a clock can only shorten that. With neither, it makes
    /// [`EngineOptions::DEFAULT_VISITS`].
    pub limit: Option<Limit>,
    /// Whether it resigns hopeless games.
    pub resigns: bool,
    /// Whether it chooses at random among opening moves that are about as good.
    pub varies: bool,
    /// Whether it searches on the opponent's time.
    pub ponders: bool,
    /// The time that it keeps in hand on a clock, for its move to reach the server.
    pub lag: Duration,
    /// The name that it gives, by which some programs choose how to talk to it.
    pub name: String,
    /// The version that it gives.
    pub version: String,
    /// The boards and rules that its network was trained on. Any other gets one warning.
    pub trained_on: Provenance,
    /// The seed of its own random choices.
    pub seed: u64,
    /// Whether the end of its input makes an analysis engine drop the queries that are pending.
    pub quits_without_waiting: bool,
    /// The most new visits for a move.
    pub(crate) playouts: Option<u32>,
    /// The most that it searches on the opponent's time.
    pub(crate) pondering: Budget,
    /// How much less it searches when the game is all but over.
    pub(crate) factors: SearchFactors,
    /// The most threads on a search.
    pub(crate) threads: Option<u32>,
    /// How much the root spreads its visits over more moves.
    pub(crate) wide_root_noise: f32,
    /// The noise that takes the place of `wide_root_noise` in an analysis.
    pub(crate) analysis_wide_root_noise: Option<f32>,
    /// The network is told that one side searches two to this power times as much as the other.
    pub(crate) advantage: f32,
    /// The side that has the `advantage`; by default the side to move.
    pub(crate) advantage_side: Option<Color>,
    /// Whether it has warned that its network was not trained with an `advantage`.
    warned_of_advantage: bool,
    /// When it takes a game to be hopeless.
    pub(crate) resigning: Resigning,
    /// Whether Black's consecutive opening moves are a handicap.
    pub(crate) infers_handicap: bool,
    /// The komi of every GTP game, whatever it is told.
    pub(crate) forced_komi: Option<Komi>,
}

/// What an engine tells besides its replies.
#[derive(Clone, Copy, Debug)]
pub enum Note<'a> {
    /// A line that it received.
    Received(&'a str),
    /// A reply that it sent.
    Sent(&'a str),
    /// What a search for a move found.
    Thought(&'a str),
    /// Something that its user should know.
    Warning(&'a str),
}

impl EngineOptions {
    /// The visits for a move that nothing else limits.
    pub const DEFAULT_VISITS: u32 = DEFAULT_VISITS;

    /// An engine with the default settings, whose first game has this `setup`. It resigns and varies
    /// its openings, and does not ponder.
    pub fn new(setup: Setup) -> EngineOptions {
        EngineOptions::with_setup(setup, &EngineSettings::default())
    }

    /// An engine as these `settings` ask, which must have passed the checks of their declarations.
    pub(crate) fn from_settings(settings: &EngineSettings) -> Result<EngineOptions, HandicapError> {
        let mut setup = Setup::new(settings.size, settings.rules.unwrap_or(Rules::CHINESE));
        if let Some(points) = settings.komi {
            setup = setup.with_komi(Komi::new(points).expect("the komi has been checked"));
        }
        setup = setup.with_fixed_handicap(settings.handicap)?;
        setup.cleanup_phases = settings.cleanup_phases;
        let rules_are_named = settings.rules.is_some();
        Ok(EngineOptions { rules_are_named, ..EngineOptions::with_setup(setup, settings) })
    }

    fn with_setup(setup: Setup, settings: &EngineSettings) -> EngineOptions {
        let time = settings.seconds.map(Duration::from_secs_f64);
        let budget = Budget { visits: settings.visits, playouts: None, time };
        let version = settings.reported_version.as_deref().unwrap_or(env!("CARGO_PKG_VERSION"));
        EngineOptions {
            setup,
            rules_are_named: true,
            limit: (budget != Budget::default()).then(|| budget.limit(0)),
            resigns: !settings.no_resign,
            varies: !settings.no_variety,
            ponders: settings.ponder,
            lag: Duration::from_secs_f64(settings.lag),
            name: settings.name.clone(),
            version: version.to_owned(),
            trained_on: Provenance::default(),
            seed: 0,
            quits_without_waiting: settings.quit_without_waiting,
            playouts: None,
            pondering: Budget::default(),
            factors: SearchFactors::NONE,
            threads: None,
            wide_root_noise: 0.0,
            analysis_wide_root_noise: None,
            advantage: 0.0,
            advantage_side: None,
            warned_of_advantage: false,
            resigning: Resigning::DEFAULT,
            infers_handicap: true,
            forced_komi: None,
        }
    }

    /// How it departs from a search's best move.
    pub(crate) fn style(&self) -> Style {
        let resigning = self.resigns.then_some(self.resigning);
        Style { resigning, varies: self.varies, ..Style::default() }
    }

    /// The bounds that it was given for a move.
    pub(crate) fn budget(&self) -> Budget {
        let visits = self.limit.map(|limit| limit.visits);
        let time = self.limit.and_then(|limit| limit.time);
        Budget {
            visits: visits.filter(|&visits| visits < u32::MAX),
            playouts: self.playouts,
            time: time.filter(|&time| time < Budget::ENDLESS_TIME),
        }
    }

    pub(crate) fn set_visits(&mut self, visits: Option<u32>) {
        self.limit = Some(Budget { visits, playouts: None, ..self.budget() }.limit(0));
    }

    pub(crate) fn set_time(&mut self, time: Option<Duration>) {
        self.limit = Some(Budget { time, playouts: None, ..self.budget() }.limit(0));
    }

    pub(crate) fn analysis_noise(&self) -> f32 {
        self.analysis_wide_root_noise.unwrap_or(self.wide_root_noise)
    }

    /// The request for a search that chooses a move for the `mover`. It has no limit yet.
    pub(crate) fn request(&self, mover: Color) -> Request {
        let mut request = Request::new(Limit::visits(u32::MAX));
        request.evens_komi = true;
        request.wide_root_noise = self.wide_root_noise;
        request.threads = self.threads.map_or(usize::MAX, |threads| threads as usize);
        if self.advantage != 0.0 && self.net_knows_advantage() {
            request.white_advantage = self.advantage_side.unwrap_or(mover).sign() * self.advantage;
        }
        request
    }

    /// The request for a search for the `mover` whose figures are shown. It has no limit yet.
    pub fn detailed_request(&self, mover: Color) -> Request {
        let mut request = self.request(mover);
        request.detailed = true;
        request.scope.resumes = true;
        request
    }

    /// Kosumi trains only on games between equals, so to its own nets an advantage would be noise.
    fn net_knows_advantage(&self) -> bool {
        self.trained_on.sizes.is_empty()
    }

    /// Warnings for whatever in `game` is new to the network, which it then takes as known.
    pub(crate) fn unfamiliar_warnings(&mut self, game: &Game) -> Vec<String> {
        let mut warnings = self.trained_on.unfamiliar_warnings(game.size(), game.rules());
        warnings.extend(self.advantage_warning(self.advantage));
        warnings
    }

    /// A warning for the first `advantage` that the network cannot be told of.
    pub(crate) fn advantage_warning(&mut self, advantage: f32) -> Option<String> {
        let is_new = advantage != 0.0 && !self.net_knows_advantage() && !self.warned_of_advantage;
        self.warned_of_advantage |= is_new;
        is_new.then(|| {
            "the net was not trained with a playoutDoublingAdvantage, and plays as without one"
                .into()
        })
    }
}
