//! Searches on stand-in networks whose right answers are known.

use kosumi_net::{Evaluation, Query, Uncertainty, Value};
use kosumi_rules::{Board, Color, Game, Move, Rules, Setup, Size};
use kosumi_search::{Scope, Search, SearchMethod, SearchSettings, Step};

fn empty(side: usize) -> Game {
    Game::new(Setup::new(Size::square(side).unwrap(), Rules::CHINESE))
}

fn moves(game: &Game) -> Vec<Move> {
    game.legal_points().iter().map(Move::Play).chain([Move::Pass]).collect()
}

fn chance(win: f32) -> Value {
    Value { win, loss: 1.0 - win, ..Value::default() }
}

fn uniform(game: &Game, value: Value) -> Evaluation {
    let moves = moves(game);
    Evaluation::new(moves.iter().map(|&mv| (mv, 1.0 / moves.len() as f32)).collect(), value)
}

fn finish(search: &mut Search, game: &mut Game, net: impl Fn(&Game) -> Evaluation) {
    while let Step::Evaluate(leaf) = search.next(game) {
        search.answer(leaf, &net(game));
    }
}

/// Black's first move picks an arm, which fixes Black's chance for good.
fn bandit<'a>(priors: &'a [f32], chances: &'a [f32]) -> impl Fn(&Game) -> Evaluation + 'a {
    move |game| match game.moves().next() {
        None => {
            let mean = priors.iter().zip(chances).map(|(prior, chance)| prior * chance).sum();
            Evaluation::new(
                moves(game).into_iter().zip(priors.iter().copied()).collect(),
                chance(mean),
            )
        }
        Some((_, arm)) => {
            let black = chance(chances[game.size().move_index(arm)]);
            uniform(game, if game.to_move() == Color::Black { black } else { -black })
        }
    }
}

/// The Gumbel root of a net that has learned nothing yet.
fn young_root() -> SearchSettings {
    SearchSettings { value_scale: 2.5, ..SearchSettings::default() }
}

fn gumbel(seed: u64, simulations: u32, net: impl Fn(&Game) -> Evaluation) -> Search {
    let mut game = empty(9);
    let mut search = Search::new(young_root(), seed);
    search.start(&game, simulations + 1);
    finish(&mut search, &mut game, net);
    search
}

#[test]
fn halving_sixteen_simulations_over_eight_moves() {
    let search = gumbel(1, 16, |game| uniform(game, chance(0.5)));
    let mut visits: Vec<u32> =
        search.candidates().iter().map(|candidate| candidate.visits).collect();
    visits.sort();
    assert_eq!(visits, [1, 1, 1, 1, 2, 2, 4, 4]);
}

#[test]
fn among_equal_arms_gumbel_samples_the_prior_and_leaves_it_unchanged() {
    let priors = [0.6, 0.3, 0.1];
    let mut counts = [0.0; 3];
    for seed in 0..4000 {
        let mut search = gumbel(seed, 6, bandit(&priors, &[0.5; 3]));
        counts[Size::NINE.move_index(search.choice())] += 1.0 / 4000.0;
        for (mv, share) in search.improved_policy().0 {
            assert!((share - priors[Size::NINE.move_index(mv)]).abs() < 1e-4);
        }
    }
    assert!(
        counts.iter().zip(priors).all(|(count, prior)| (count - prior).abs() < 0.025),
        "{counts:?}"
    );
}

#[test]
fn gumbel_improves_on_the_prior_even_with_two_simulations() {
    let priors = [0.5, 0.3, 0.15, 0.05];
    let chances = [0.3, 0.4, 0.5, 0.9];
    let mean_chance = |simulations| {
        let chosen = |seed| gumbel(seed, simulations, bandit(&priors, &chances)).choice();
        (0..1000).map(|seed| chances[Size::NINE.move_index(chosen(seed))]).sum::<f32>() / 1000.0
    };
    // The prior alone gets 0.39; the better of two draws gets 0.48.
    assert!(mean_chance(2) > 0.45);
    assert!(mean_chance(8) > 0.89);
}

#[test]
fn the_policy_target_follows_the_formula() {
    let priors = [0.7, 0.3];
    let chances = [0.50, 0.52];
    let (policy, value) = gumbel(3, 4, bandit(&priors, &chances)).improved_policy();
    let odds = 0.3 / 0.7 * ((50.0 + 2.0) * young_root().value_scale * 0.02).exp();
    let second = policy.iter().find(|(mv, _)| Size::NINE.move_index(*mv) == 1).unwrap().1;
    assert!((second - odds / (1.0 + odds)).abs() < 1e-4, "{second}");
    assert!((value.win - (0.50 + 0.02 * second)).abs() < 1e-4);
}

#[test]
fn puct_finds_the_best_arm_against_its_prior() {
    let mut game = empty(9);
    let mut search = Search::new(SearchSettings::MATCH, 0);
    search.start(&game, 300);
    finish(&mut search, &mut game, bandit(&[0.8, 0.15, 0.05], &[0.4, 0.45, 0.7]));
    assert_eq!(Size::NINE.move_index(search.choice()), 2);
}

#[test]
fn it_ends_a_won_game_and_not_a_lost_one() {
    for (mover, passes) in [(Color::Black, false), (Color::White, true)] {
        let mut game = empty(3);
        game.give_turn(!mover);
        game.play(Move::Pass).unwrap();
        let mut search = Search::new(SearchSettings::MATCH, 0);
        search.start(&game, 200);
        finish(&mut search, &mut game, |game| uniform(game, chance(0.5)));
        assert_eq!(search.choice() == Move::Pass, passes, "komi wins an empty board for White");
    }
}

#[test]
fn where_play_may_resume_passes_count_only_what_is_beyond_dispute() {
    // White has one stone, and Black has passed.
    let board: Board = ". X . .\n. X O .\n. X . .".parse().unwrap();
    let value_of_passing = |resumes, black_owns: f32| {
        let mut game = Game::new(Setup::from_board(board, Color::Black, Rules::CHINESE));
        game.play(Move::Pass).unwrap();
        let mut search = Search::new(SearchSettings::MATCH, 0);
        search.set_scope(&Scope { resumes, ..Scope::default() });
        search.start(&game, 50);
        finish(&mut search, &mut game, |game| {
            let mut evaluation = Evaluation::new(vec![(Move::Pass, 1.0)], chance(0.5));
            evaluation.ownership = vec![-game.to_move().sign() * black_owns; 12];
            evaluation
        });
        search.candidates()[0].value.lead
    };
    assert_eq!(value_of_passing(false, 0.9), 1.0 + 7.5 - 6.0);
    assert_eq!(value_of_passing(true, 0.9), 7.5 - 12.0);
    assert_eq!(value_of_passing(true, 0.3), 0.0);
}

#[test]
fn it_never_fills_its_own_eyes() {
    let board: Board = ". X .\nX X X\n. X .".parse().unwrap();
    let mut game = Game::new(Setup::from_board(board, Color::Black, Rules::CHINESE));
    for settings in [SearchSettings::MATCH, SearchSettings::default()] {
        let mut search = Search::new(settings, 0);
        search.start(&game, 20);
        finish(&mut search, &mut game, |game| uniform(game, chance(0.5)));
        assert!(search.is_settled());
        assert_eq!(search.improved_policy().0, [(Move::Pass, 1.0)]);
    }
}

/// Arbitrary but fixed opinions, in numbers that every processor computes alike.
fn scrambled(game: &Game) -> Evaluation {
    let key = Query::new(game).key();
    let weight =
        |mv| (1 + (key.rotate_left(game.size().move_index(mv) as u32 * 5) & 7).pow(3)) as f32;
    let total: f32 = moves(game).into_iter().map(weight).sum();
    let policy = moves(game).into_iter().map(|mv| (mv, weight(mv) / total)).collect();
    Evaluation::new(policy, chance(0.25 + (key >> 56) as f32 / 512.0))
}

#[test]
fn a_reused_tree_keeps_the_visits_and_values_of_the_move_played() {
    // No two lines meet on so open a board. Where they do, moving on also refreshes their values.
    let mut game = empty(9);
    let mut search = Search::new(SearchSettings::MATCH, 0);
    search.start(&game, 500);
    finish(&mut search, &mut game, scrambled);
    let best = search.candidates().remove(0);
    game.play(best.mv).unwrap();
    search.advance(&game, 500);
    assert_eq!(search.visits(), best.visits);
    assert!((search.value().loss - best.value.win).abs() < 1e-5);
    finish(&mut search, &mut game, scrambled);
    assert_eq!(search.candidates().iter().map(|candidate| candidate.visits).sum::<u32>(), 499);
}

#[test]
fn visits_in_flight_spread_out_and_all_come_home() {
    let mut game = empty(5);
    let mut search = Search::new(SearchSettings::MATCH, 0);
    search.start(&game, 200);
    let mut largest = 0;
    loop {
        let mut batch = Vec::new();
        while batch.len() < 8
            && let Step::Evaluate(leaf) = search.next(&mut game)
        {
            batch.push((leaf, scrambled(&game)));
        }
        if batch.is_empty() {
            break;
        }
        largest = largest.max(batch.len());
        batch.into_iter().rev().for_each(|(leaf, evaluation)| search.answer(leaf, &evaluation));
    }
    assert_eq!((largest, search.visits(), search.next(&mut game)), (8, 200, Step::Done));
}

/// Any change to what the search does changes these lines. A change made for speed must not.
#[test]
fn signature() {
    let noisy_puct = SearchSettings { method: SearchMethod::Puct, ..young_root() };
    let line = |settings, visits| {
        let mut game = empty(7);
        let mut search = Search::new(settings, 7);
        let mut line = Vec::new();
        for _ in 0..8 {
            search.advance(&game, visits);
            finish(&mut search, &mut game, scrambled);
            let mv = search.choice();
            line.push(format!("{}:{}", game.size().move_name(mv), search.candidates()[0].visits));
            game.play(mv).unwrap();
        }
        line.join(" ")
    };
    let lines =
        [line(SearchSettings::for_match(true), 400), line(young_root(), 33), line(noisy_puct, 50)];
    assert_eq!(
        lines,
        [
            "A5:97 A6:183 E1:77 F4:158 G5:89 E7:76 B7:117 G4:88",
            "F6:11 A3:11 D4:11 E4:11 G1:11 D1:11 A4:11 D7:11",
            "F6:15 A7:19 D3:16 B1:19 F4:20 A1:20 B7:49 C4:11"
        ]
    );
}

#[test]
fn lines_that_transpose_share_one_evaluation() {
    // Only four points are worth playing, so nearly every position has several ways to it.
    let narrow = |game: &Game| {
        let policy = moves(game).into_iter().take(4).map(|mv| (mv, 0.25)).collect();
        Evaluation::new(policy, scrambled(game).value)
    };
    let mut game = empty(9);
    let mut search = Search::new(SearchSettings::MATCH, 0);
    let mut seen = std::collections::HashSet::new();
    search.start(&game, 2000);
    while let Step::Evaluate(leaf) = search.next(&mut game) {
        assert!(seen.insert((Query::new(&game).key(), game.turn())));
        search.answer(leaf, &narrow(&game));
    }
    assert!(search.visits() == 2000 && seen.len() < 1800, "{}", seen.len());
}

fn searched(settings: SearchSettings, visits: u32, net: impl Fn(&Game) -> Evaluation) -> Search {
    let mut game = empty(9);
    let mut search = Search::new(settings, 0);
    search.start(&game, visits);
    finish(&mut search, &mut game, net);
    search
}

#[test]
fn the_optimistic_policy_leads_below_the_root_and_the_plain_one_at_it() {
    // The plain policy wants the first legal move, and the optimistic one the second.
    let net = |game: &Game| {
        let moves = moves(game);
        let priors = moves.iter().enumerate().map(|(index, &mv)| (mv, f32::from(index == 0)));
        let optimistic_logits =
            (0..moves.len()).map(|index| 30.0 * f32::from(index == 1)).collect();
        Evaluation { optimistic_logits, ..Evaluation::new(priors.collect(), chance(0.5)) }
    };
    let line = |optimism| {
        let search = searched(SearchSettings { optimism, ..SearchSettings::MATCH }, 3, net);
        search.candidates()[0].line.iter().map(|&mv| Size::NINE.move_index(mv)).collect::<Vec<_>>()
    };
    assert_eq!([line(false), line(true)], [[0, 1], [0, 2]]);
}

#[test]
fn a_visit_counts_for_more_where_the_net_is_surer() {
    let net = |game: &Game| {
        let is_sure = game.moves().next().is_some_and(|(_, mv)| Size::NINE.move_index(mv) == 0);
        let value_error = if is_sure { 0.0 } else { 0.46875 };
        let uncertainty = Some(Uncertainty { value_error, ..Uncertainty::default() });
        Evaluation { uncertainty, ..bandit(&[0.5, 0.5], &[0.5, 0.5])(game) }
    };
    let moves = |usual_error| {
        let mut candidates =
            searched(SearchSettings { usual_error, ..SearchSettings::MATCH }, 69, net).candidates();
        candidates.sort_by_key(|candidate| Size::NINE.move_index(candidate.mv));
        candidates.iter().map(|candidate| (candidate.visits, candidate.weight)).collect::<Vec<_>>()
    };
    assert_eq!(moves(0.0), [(34, 34.0), (34, 34.0)]);
    assert_eq!(moves(0.25), [(4, 32.0), (64, 32.0)]);
}

#[test]
fn exploration_shrinks_where_utilities_hardly_vary() {
    let visits_of_worse = |spread_share| {
        let settings = SearchSettings { spread_share, ..SearchSettings::MATCH };
        searched(settings, 200, bandit(&[0.5, 0.5], &[0.52, 0.48])).candidates()[1].visits
    };
    assert!(2 * visits_of_worse(0.85) < visits_of_worse(0.0));
}

#[test]
fn a_temperature_flattens_the_visits_and_not_the_priors_that_are_reported() {
    let net = bandit(&[0.9, 0.1], &[0.5, 0.5]);
    let settings =
        |policy_temperature| SearchSettings { policy_temperature, ..SearchSettings::MATCH };
    // Among equal moves, the visits follow the priors: as 9 to 1, or as their roots, 3 to 1.
    for (temperature, visits) in [(1.0, 20), (2.0, 50)] {
        let rare = searched(settings(temperature), 201, &net).candidates().remove(1);
        assert!(rare.visits.abs_diff(visits) <= 2, "{} at {temperature}", rare.visits);
        assert!((rare.prior - 0.1).abs() < 1e-6, "{}", rare.prior);
        let unsearched = searched(settings(temperature), 1, &net).unsearched();
        assert!((unsearched[0].prior - 0.9).abs() < 1e-6, "{}", unsearched[0].prior);
    }
}

#[test]
fn a_temperature_leaves_a_gumbel_roots_target_alone() {
    let settings = SearchSettings { policy_temperature: 2.0, ..young_root() };
    let (policy, _) = searched(settings, 5, bandit(&[0.9, 0.1], &[0.5, 0.5])).improved_policy();
    assert!(policy.iter().any(|&(_, share)| (share - 0.9).abs() < 1e-4), "{policy:?}");
}

#[test]
fn a_lead_is_worth_less_the_less_sure_it_is() {
    let utility = |doubts_score, spread: f32| {
        let value = Value { score: 5.0, ..chance(0.5) };
        let net = |game: &Game| Evaluation {
            score_square: 25.0 + spread * spread,
            ..uniform(game, value)
        };
        searched(SearchSettings { doubts_score, ..SearchSettings::MATCH }, 1, net).utility()
    };
    assert_eq!(utility(false, 20.0), utility(true, 0.0));
    assert!((0.0..0.6 * utility(true, 0.0)).contains(&utility(true, 20.0)));
}
