//! The two ways to a larger net. Under `net.size` the run's own grows in place. Under `grow.nets`
//! another learns beside it, and takes over once it is worth its time.

use std::sync::Arc;
use std::time::Instant;

use kosumi_evaluator::Contestant;
use kosumi_models::Backend;
use kosumi_net::{Architecture, Network, Weights};
use kosumi_player::{Limit, Player, PlayerOptions};
use kosumi_rules::Game;
use kosumi_runs::{Challenge, Opponent};
use kosumi_trainer::Trainer;

use super::generation::Generation;
use super::matches::MatchTerms;
use crate::config::{Config, as_successor};
use crate::cores::Task;
use crate::error::Error;
use crate::event::{Event, Phase};

/// The rules, the features and the tree cost a visit about as much as this many weights do.
const OVERHEAD_WEIGHTS: usize = 30_000;
/// So many searches are timed for each net. The fastest counts, as the least disturbed.
const TIMINGS: usize = 15;
/// Random weights hardly learn at a rate that is more than this many times below the default.
const TOO_GENTLE_FACTOR: f64 = 10.0;

/// Whether a `shape` is larger than the run's `own`. A net of KataGo's differs a little from
/// Kosumi's of the same name, which does not count.
pub(super) fn is_larger(shape: &Architecture, own: &Architecture) -> bool {
    shape.to_string() != own.to_string() && shape.parameters() > own.parameters()
}

/// The run's `own` net in the shape that is due, if that is larger and has room for it.
pub(super) fn grow_in_place(
    generation: &Generation,
    own: &Trainer,
) -> Result<Option<Trainer>, Error> {
    let shape = as_successor(generation.config.net.shape(), own.architecture());
    if !is_larger(&shape, own.architecture()) {
        return Ok(None);
    }
    let grown = own.grown(&shape, generation.seed(Phase::Training))?;
    Ok(grown.map(|grown| generation.context.device().place(grown)))
}

/// The nets in `grow.nets` that are larger than the run's `own`, and due after so many `rows`.
fn due_nets(config: &Config, rows: u64, own: &Architecture) -> Vec<Architecture> {
    let due = config.grow.nets.iter().filter(|(_, from)| **from <= rows);
    let nets = due.filter_map(|(size, _)| size.parse::<Architecture>().ok());
    nets.filter(|net| is_larger(&as_successor(net.clone(), own), own)).collect()
}

/// Whether a `larger` net that is in training is still one of those that are due.
pub(super) fn is_due(config: &Config, rows: u64, own: &Architecture, larger: &Trainer) -> bool {
    let larger = larger.architecture();
    due_nets(config, rows, own).into_iter().any(|net| as_successor(net, larger) == *larger)
}

/// Starts the smallest net that is due. It inherits the run's `own` weights if it has room for them.
pub(super) fn start_larger(
    generation: &Generation,
    own: &Trainer,
) -> Result<Option<Trainer>, Error> {
    let config = generation.config;
    let due = due_nets(config, generation.state.rows, own.architecture());
    let Some(shape) = due.into_iter().min_by_key(Architecture::parameters) else { return Ok(None) };
    let shape = as_successor(shape, own.architecture());
    let seed = generation.seed(Phase::Training);
    let grown = own.weights()?.grown(&shape, seed);
    if grown.is_none() && config.train.rate < Config::default().train.rate / TOO_GENTLE_FACTOR {
        generation.warn_once(&format!(
            "the {shape} net begins from random weights, and at this `train.rate` it will hardly learn; `kosumi train` on the run's rows is quicker"
        ));
    }
    let weights = grown.unwrap_or_else(|| Weights::random(shape, seed));
    Ok(Some(generation.context.device().place(Trainer::new(weights, config.train))))
}

/// Plays the `larger` net against the run's `own`, which gets more visits if they cost it less.
pub(super) fn challenge(
    generation: &Generation,
    terms: &MatchTerms,
    larger: &Trainer,
    own: &Trainer,
) -> Result<Challenge, Error> {
    generation.report(Phase::Gate, 1.0);
    let began = generation.now();
    let device = generation.context.device();
    // In each of these arrays the larger net comes first.
    let shapes = [larger, own].map(Trainer::architecture);
    let networks = [device.network(larger.weights()?), device.network(own.weights()?)];
    let [larger_cost, own_cost] = if !generation.config.grow.equal_time {
        [1.0; 2]
    } else if generation.state.plan.budget.seconds > 0.0 {
        let _core = generation.cores.claim(Task::Matches, 1);
        search_seconds(&networks, terms)
    } else {
        // Only a plan in minutes may depend on the clock.
        shapes.map(|shape| (shape.parameters() + OVERHEAD_WEIGHTS) as f64)
    };
    let ratio = (larger_cost / own_cost).max(1.0);
    let visits = [terms.settings.visits, (f64::from(terms.settings.visits) * ratio).round() as u32];
    let players = [0, 1].map(|index| {
        Contestant::network(
            shapes[index].to_string(),
            networks[index].clone(),
            Limit::visits(visits[index]),
        )
    });

    let test = terms.sequential_test();
    let most = terms.most_games();
    let opponent = &Opponent::Anchor(format!("the {} net", own.architecture()));
    // The gate of the same generation uses the plain seed.
    let arena = terms.arena(most, !generation.seed(Phase::Gate));
    let must_end = || generation.is_out_of_time() || generation.is_cancelled();
    let played = generation.play(&arena, players.each_ref(), &must_end, |&score| {
        generation.context.emit(Event::Match { opponent, score, most });
        test.decision(&score).is_none()
    })?;
    // There is no way back from a hand-over, so a match that was cut short does not make one.
    let score = played.score;
    let passed =
        test.decision(&score).unwrap_or(score.games() >= most && test.log_ratio(&score) > 0.0);
    Ok(Challenge { score, visits, passed, seconds: generation.now() - began })
}

/// The time that one search of a match takes with each network.
fn search_seconds(networks: &[Arc<dyn Network>; 2], terms: &MatchTerms) -> [f64; 2] {
    let game = Game::new(terms.setup);
    let mut players =
        networks.each_ref().map(|network| Player::new(&**network, PlayerOptions::new(1, 0)));
    let mut fastest = [f64::INFINITY; 2];
    for _ in 0..TIMINGS {
        for (player, fastest) in players.iter_mut().zip(&mut fastest) {
            player.forget();
            let began = Instant::now();
            player.choose(&game, Limit::visits(terms.settings.visits));
            *fastest = fastest.min(began.elapsed().as_secs_f64());
        }
    }
    fastest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_net_that_has_taken_over_is_no_longer_due_with_or_without_error_heads() {
        let mut config = Config::default();
        config.grow.nets.extend([("6x64".to_owned(), 0), ("8x96".to_owned(), 0)]);
        let with_errors: Architecture = "6x64".parse().unwrap();
        let mut without_errors = with_errors.clone();
        without_errors.value.errors = None;
        for own in [with_errors, without_errors] {
            let due: Vec<_> = due_nets(&config, 0, &own).iter().map(ToString::to_string).collect();
            assert_eq!(due, ["8x96"]);
        }
    }
}
