//! The matches that tie a run's ratings together, and to the world outside.

use std::env;
use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_evaluator::{Contestant, Score};
use kosumi_player::Limit;
use kosumi_rules::Scoring;

use super::Run;
use crate::positions::describe;
use crate::rating::Ladder;
use crate::{Config, Error, Event, Metrics, Model, Phase, RatingMatch, Rival, Terms, built_in};

/// The most games against one opponent at a time.
const MOST_GAMES: u32 = 40;
/// An anchor that is surely this much weaker than the last rated net has nothing more to show,
const OUTGROWN_ELO: f64 = 600.0;
/// once it has played so many games. Nets gain more against each other than against the world.
const OUTGROWN_GAMES: u32 = 20;
/// What a round is taken to cost against a program that has not played yet, on 9x9.
const UNKNOWN_SECONDS: f64 = 3.0;

/// The anchors of `config` that can play. The `listener` hears of those that cannot.
pub(super) fn summon(config: &Config, listener: &dyn Fn(Event)) -> Result<Vec<Contestant>, Error> {
    let (terms, setup) = (Terms::new(Limit::visits(config.gate.visits)), config.game.setup()?);
    let mut anchors = Vec::<Contestant>::new();
    for name in config.rating.anchors.iter().filter(|_| config.rating.share > 0.0) {
        let anchor = match name.as_str() {
            "gnugo" => match gnu_go(config) {
                Some(player) => terms.contestant(&player, 0).map(|found| found.named("GNU Go")),
                None => continue,
            },
            built_in::NAME if built_in::offered().is_empty() => continue,
            // Another release may carry other nets, whose results must not be pooled with these.
            built_in::NAME => Model::load(name, 0).map(|model| {
                let name = format!("built-in {:04x}", model.checksum() >> 16);
                Contestant::network(name, model.network(), terms.limit)
            }),
            _ => terms.contestant(name, 0),
        };
        match anchor.and_then(|anchor| Ok(anchor.check(&setup).map(|()| anchor)?)) {
            Ok(anchor) if anchors.iter().any(|other| other.name() == anchor.name()) => {}
            Ok(anchor) => anchors.push(anchor),
            Err(error) => {
                listener(Event::Notice(&format!("`rating.anchors`: {error}; it is left out")));
            }
        }
    }
    Ok(anchors)
}

/// GNU Go as a player, if it is installed and knows the board.
fn gnu_go(config: &Config) -> Option<String> {
    let (path, size) = (env::var_os("PATH").unwrap_or_default(), config.game.size);
    let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
    let file = (folders.chain(["/usr/games".into()]))
        .map(|folder| folder.join(format!("gnugo{}", env::consts::EXE_SUFFIX)))
        .find(|file| size.is_square() && size.width() >= 5 && file.is_file())?;
    let rules = match config.game.rules.scoring {
        Scoring::Area => "--chinese-rules --capture-all-dead",
        Scoring::Territory => "--japanese-rules",
    };
    let file = file.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
    Some(format!("gtp:{} --mode gtp --level 10 {rules}", shlex::try_quote(&file).ok()?))
}

impl Run<'_> {
    /// Spends what time the ratings have saved up on matches of the `new` net.
    pub(super) fn rate(
        &mut self,
        new: &Contestant,
        metrics: &mut Metrics,
        is_last: bool,
        stop: &AtomicBool,
    ) -> Result<(), Error> {
        let (game, visits) = (self.config.game, self.config.gate.visits);
        let setup = game.setup()?;
        metrics.terms = format!(
            "{}, {}, komi {}, handicap {}, {visits} visits{}",
            game.size,
            game.rules,
            setup.komi,
            game.handicap,
            describe(&self.arena(0, 0)?.positions)
        );
        let spent: f64 = self.history.matches().map(|played| played.seconds).sum();
        let spare = self.seconds_left() - if is_last { 0.0 } else { 3.0 * self.gate_reserve() };
        let allowance = (self.config.rating.share * self.clock.seconds() - spent).min(spare);
        let end = self.clock.seconds() + allowance;

        let rivals = self.rivals(metrics);
        for (index, (rival, contestant)) in rivals.iter().enumerate() {
            let (began, round) = (self.clock.seconds(), self.round_seconds(rival, contestant));
            // Nets are quick, so they come first and leave most of the time to programs.
            let slice = (end - began) / (rivals.len() - index) as f64;
            let slice = if contestant.is_program() { slice.max(round) } else { slice / 2.0 };
            if slice <= round / 2.0 || began + round > end || stop.load(Ordering::Relaxed) {
                continue;
            }
            self.report(Phase::Rating, self.done(metrics, 1.0));
            // The length is fixed beforehand, so that the results cannot choose it.
            // Until an anchor drops a game, one round is enough to see that it is still far ahead.
            let is_open = round > 0.0 && !self.is_unbeaten(rival);
            let rounds = if is_open { (slice / round).max(1.0) as u32 } else { 1 };
            let most = rounds.saturating_mul(games_in_a_round()).min(MOST_GAMES);
            let seed = self.seed(Phase::Rating).wrapping_add((index as u64) << 24);
            let played = self.arena(most, seed)?.play([new, contestant], |&score| {
                (self.listener)(Event::Match { rival, score, most });
                self.seconds_left() > 0.0 && score.forfeits == 0 && !stop.load(Ordering::Relaxed)
            });
            let played =
                played.map_err(|error| error.to_string()).and_then(|played| {
                    match played.games.iter().find_map(|game| game.forfeit.as_ref()) {
                        Some(reason) => Err(format!("`{rival}` forfeits a game: {reason}")),
                        None => Ok(played.score),
                    }
                });
            let score = played.unwrap_or_else(|failure| {
                self.warn_once(format!("{failure}; that match is not rated"));
                Score::default()
            });
            let seconds = self.clock.seconds() - began;
            metrics.matches.push(RatingMatch { rival: rival.clone(), score, seconds });
        }
        Ok(())
    }

    /// The latest rated net that still loads and that the gate has not just played, and the anchors
    /// that are not outgrown.
    fn rivals(&self, metrics: &Metrics) -> Vec<(Rival, Contestant)> {
        if self.config.rating.share == 0.0 {
            return Vec::new();
        }
        let rated = self.history.rated().map(|rated| rated.generation);
        let is_other = |net: &u32| metrics.gate.is_none_or(|gate| gate.incumbent != *net);
        let kept = |net| Some((Rival::Net(net), self.contestant(net, self.network(net).ok()?)));
        let mut rivals =
            Vec::from_iter([0].into_iter().chain(rated).filter(is_other).rev().find_map(kept));
        let known = Ladder::of(&self.history).map(|ladder| ladder.against(ladder.newest()));
        for anchor in &self.anchors {
            let rival = Rival::Anchor(anchor.name().into());
            let elo = known.as_ref().and_then(|known| known.get(&rival));
            let own = self.history.matches().filter(|played| played.rival == rival);
            let games: u32 = own.map(|played| played.score.games()).sum();
            if games < OUTGROWN_GAMES || elo.is_none_or(|elo| elo.high > -OUTGROWN_ELO) {
                rivals.push((rival, anchor.clone()));
            }
        }
        rivals.sort_by_key(|(_, contestant)| contestant.is_program());
        rivals
    }

    fn is_unbeaten(&self, rival: &Rival) -> bool {
        Ladder::of(&self.history).is_some_and(|ladder| ladder.is_unbeaten_anchor(rival))
    }

    /// What a pair of games on every thread took against the like of this `rival`, the last time.
    fn round_seconds(&self, rival: &Rival, contestant: &Contestant) -> f64 {
        let is_alike = |other: &Rival| {
            other == rival || matches!((other, rival), (Rival::Net(_), Rival::Net(_)))
        };
        match self.history.matches().rfind(|played| is_alike(&played.rival)) {
            Some(last) => {
                last.seconds / f64::from(last.score.games().div_ceil(games_in_a_round()).max(1))
            }
            None if contestant.is_program() => {
                UNKNOWN_SECONDS * (self.config.game.size.area() as f64 / 81.0).powi(2).max(1.0)
            }
            None => 0.0,
        }
    }
}

fn games_in_a_round() -> u32 {
    (2 * rayon::current_num_threads() as u32).min(MOST_GAMES)
}
