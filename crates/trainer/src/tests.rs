//! The kernels against stock burn, fast inference against this forward pass, and learning itself.

use kosumi_kernels::Kernel;
use kosumi_net::{
    Activation, Architecture, Block, CpuNetwork, Encoder, ErrorForm, Network, Outputs, Query,
    Value, Weights,
};
use kosumi_replay::{Episode, Label, Row, Sample, ShortTerm, TrainingBatch, Window};
use kosumi_rules::{Game, Move, Rules, Setup, Size, Symmetry};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;
use rand::{RngExt, SeedableRng};

use crate::fast::FastBody;
use crate::model::{BurnModel, OPTIMISTIC_POLICY, numbers};
use crate::optimiser::{OptimiserState, Step};
use crate::{Gpu, GpuNetwork, HeadValues, Optimiser, TrainError, TrainSettings, Trainer};

fn matrix(array: &ndarray::ArrayD<f32>) -> burn::tensor::Tensor<2> {
    crate::model::matrix(array, &burn::tensor::Device::flex())
}

fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

/// Random games, whose policy target is the move played.
fn games(size: Size, count: u64) -> Window {
    let mut window = Window::default();
    let mut rng = rng();
    let mut encoder = Encoder::default();
    for id in 0..count {
        let mut game = Game::new(Setup::new(size, Rules::CHINESE));
        let mut rows = Vec::new();
        for _ in 0..size.area() * 2 / 3 {
            let mv = game.legal_points().iter().choose(&mut rng).map_or(Move::Pass, Move::Play);
            rows.push(Row::new(
                &game,
                encoder.encode(&game, &Query::new(&game)),
                &[(mv, 1.0)],
                Value::default(),
                mv,
            ));
            game.play(mv).unwrap();
        }
        window.extend([Episode::new(id, 0, &game, game.score(), rows)]);
    }
    window
}

/// Every kind of block, both activations, and widths with and without padding.
fn networks() -> Vec<Weights> {
    let mut nested: Architecture = "1x32".parse().unwrap();
    let inner = vec![Block::Ordinary { channels: 16 }, Block::Pooling { channels: 16, pooled: 16 }];
    nested.blocks.push(Block::Nested { channels: 16, blocks: inner });
    nested.activation = Activation::Mish;
    nested.stem_side = 5;
    nested.policy.deep_pass = true;
    nested.policy.outputs = 4;
    nested.value.errors = Some(ErrorForm::Halved);
    // The nets of the first release have neither errors nor an optimistic policy.
    let mut plain: Architecture = "3x24".parse().unwrap();
    plain.policy.outputs = 1;
    plain.value.errors = None;
    let mut rng = rng();
    let mut shaken = |architecture: Architecture| {
        let start = Weights::random(architecture.clone(), 2);
        let tensors =
            start.tensors().iter().map(|tensor| tensor.mapv(|x| x + rng.random_range(-0.03..0.03)));
        Weights::new(architecture, tensors.collect()).unwrap()
    };
    vec![shaken("3x48".parse().unwrap()), shaken(nested), shaken(plain)]
}

fn assert_close(what: &str, found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let scale = expected.iter().fold(1e-3_f32, |scale, x| scale.max(x.abs()));
    let worst = found.iter().zip(expected).fold(0.0_f32, |worst, (a, b)| worst.max((a - b).abs()));
    assert!(worst <= tolerance * scale, "{what}: off by {worst} at a scale of {scale}");
}

#[test]
fn gradients_on_the_kernels_match_stock_burn() {
    let sizes = [Size::NINE, Size::new(7, 4).unwrap(), Size::square(5).unwrap()];
    for (weights, size) in networks().into_iter().zip(sizes.into_iter().cycle()) {
        let window = games(size, 2);
        let samples = window.draw(6, &mut rng());
        let gradients = |kernel: Option<Kernel>| {
            let mut trainer = Trainer::new(weights.clone(), TrainSettings::default());
            trainer.fast = kernel.map(|kernel| FastBody::new(&trainer.model, kernel));
            let parameters: Vec<_> = weights.tensors().iter().map(matrix).collect();
            trainer.passes(&parameters, &samples, true).remove(0)
        };
        let stock = gradients(None);
        for kernel in Kernel::available() {
            let fused = gradients(Some(kernel));
            assert_close(
                "losses",
                &numbers(fused.losses.clone()),
                &numbers(stock.losses.clone()),
                1e-5,
            );
            for (index, spec) in weights.architecture().layers().specs.iter().enumerate() {
                let [fused, stock] =
                    [&fused, &stock].map(|part| numbers(part.gradients[index].clone()));
                assert!(stock.iter().any(|&x| x != 0.0), "{} learns nothing", spec.name);
                assert_close(&format!("{} on {kernel}", spec.name), &fused, &stock, 1e-3);
            }
        }
    }
}

#[test]
fn fast_inference_matches_the_forward_pass_in_stock_burn() {
    for weights in networks() {
        for size in [Size::square(2).unwrap(), Size::NINE, Size::new(19, 13).unwrap()] {
            let window = games(size, 1);
            let inputs = TrainingBatch::new(&window.draw(3, &mut rng())).inputs;
            let parameters: Vec<_> = weights.tensors().iter().map(matrix).collect();
            let stock = BurnModel::new(weights.architecture()).forward(&parameters, &inputs);
            for kernel in Kernel::available() {
                let mut evaluator = CpuNetwork::with_kernel(weights.clone(), kernel).evaluator();
                let mut fast = Outputs::default();
                evaluator.submit(&inputs);
                evaluator.collect(&mut fast);
                let outcomes: Vec<f32> =
                    fast.values.iter().flat_map(|value| value.outcome_logits).collect();
                let scores: Vec<f32> = fast.values.iter().map(|value| value.score / 20.0).collect();
                assert_close(
                    "policy",
                    &fast.policy_logits,
                    &numbers(stock.policies.clone().narrow(1, 0, 1)),
                    1e-4,
                );
                if weights.architecture().policy.is_optimistic() {
                    let expected = numbers(stock.policies.clone().narrow(1, OPTIMISTIC_POLICY, 1));
                    assert_close("optimistic policy", &fast.optimistic_logits, &expected, 1e-4);
                }
                assert_close(
                    "ownership",
                    &fast.ownership_logits,
                    &numbers(stock.ownership.clone()),
                    1e-4,
                );
                assert_close("outcome", &outcomes, &numbers(stock.outcome.clone()), 1e-4);
                assert_close(
                    "score",
                    &scores,
                    &numbers(stock.scores.clone().narrow(1, 0, 1)),
                    1e-4,
                );
            }
        }
    }
}

#[test]
fn muon_on_the_kernels_steps_as_burns_does() {
    let settings = TrainSettings::default();
    let mut rng = rng();
    let mut noise = |rows, columns| {
        ndarray::Array2::from_shape_simple_fn((rows, columns), || rng.random_range(-1.0..1.0_f32))
    };
    // A filter, a wide matrix, and a gradient whose rank is as low as that of one sample.
    for gradient in [noise(432, 48), noise(16, 64), noise(96, 2).dot(&noise(2, 32))] {
        let start = matrix(&noise(gradient.nrows(), gradient.ncols()).into_dyn());
        let gradient = matrix(&gradient.into_dyn());
        let change = |kernel| {
            let step = Step { rate: 0.1, settings: &settings, kernel };
            let role = kosumi_net::layers::Role::Hidden;
            numbers(
                OptimiserState::None.step(start.clone(), gradient.clone(), role, step)
                    - start.clone(),
            )
        };
        for kernel in Kernel::available() {
            assert_close(
                &format!("{kernel} {:?}", start.dims()),
                &change(Some(kernel)),
                &change(None),
                2e-3,
            );
        }
    }
}

fn small_trainer(settings: TrainSettings) -> Trainer {
    Trainer::new(Weights::random("2x16".parse().unwrap(), 3), settings)
}

#[test]
fn the_end_of_a_silent_block_takes_short_steps_and_a_trained_one_full_steps() {
    let window = games(Size::square(5).unwrap(), 2);
    let settings = TrainSettings { weight_decay: 0.0, ..TrainSettings::default() };
    let grown = Weights::random("1x16".parse().unwrap(), 3).grown(&"2x16".parse().unwrap(), 4);
    let mut trainer = Trainer::new(grown.unwrap(), settings);
    let before = trainer.live_weights().unwrap();
    trainer.step(&window.draw(32, &mut rng()), 0.0).unwrap();
    let after = trainer.live_weights().unwrap();
    let blocks = before.architecture().layers().blocks;
    let [trained, silent] = [&blocks[0], &blocks[1]]
        .map(|block| (&after[block.second] - &before[block.second]).pow2().sum().sqrt());
    assert!((0.04..0.06).contains(&(silent / trained)), "{silent} against {trained}");
}

#[test]
fn both_optimisers_learn_a_few_games_by_heart() {
    let window = games(Size::square(5).unwrap(), 2);
    let probe = window.draw(128, &mut rng());
    // Nothing can lower the loss on a neutral point.
    let floor =
        TrainingBatch::new(&probe).ownership.mapv(|owner| 1.0 - owner.abs()).mean().unwrap()
            * 2_f32.ln();
    for optimiser in [Optimiser::Muon, Optimiser::AdamW] {
        let mut trainer =
            small_trainer(TrainSettings { optimiser, rate: 0.01, ..TrainSettings::default() });
        let before = trainer.measure(&probe).unwrap();
        let mut rng = rng();
        for _ in 0..2500 {
            trainer.step(&window.draw(32, &mut rng), 0.0).unwrap();
        }
        let after = trainer.measure(&probe).unwrap();
        assert!(
            after.policy < 0.6 * before.policy && after.score < 0.3 * before.score,
            "{optimiser:?}: {after:?}"
        );
        assert!(
            after.ownership - floor < 0.3 * (before.ownership - floor),
            "{optimiser:?}: {after:?} from {before:?}, over a floor of {floor}"
        );
    }
}

#[test]
fn a_checkpoint_resumes_bit_for_bit() {
    let window = games(Size::square(5).unwrap(), 2);
    let samples = window.draw(16, &mut rng());
    let mut trainer = small_trainer(TrainSettings::default());
    let train =
        |trainer: &mut Trainer| (0..10).for_each(|_| _ = trainer.step(&samples, 0.0).unwrap());
    train(&mut trainer);
    let mut resumed =
        Trainer::from_checkpoint(&trainer.checkpoint().unwrap(), TrainSettings::default()).unwrap();
    train(&mut trainer);
    train(&mut resumed);
    assert_eq!(resumed.steps(), 20);
    assert!(resumed.checkpoint().unwrap() == trainer.checkpoint().unwrap());
}

#[test]
fn a_checkpoint_that_lacks_a_head_goes_on_and_gains_it() {
    let window = games(Size::square(5).unwrap(), 1);
    let samples = window.draw(4, &mut rng());
    let mut trainer = small_trainer(TrainSettings::default());
    trainer.step(&samples, 0.0).unwrap();
    let (whole, mut attachment) = Weights::from_bytes(&trainer.checkpoint().unwrap()).unwrap();
    let mut architecture = whole.architecture().clone();
    architecture.auxiliary.pop();
    let specs = architecture.layers().specs;
    attachment.tensors.retain(|name, _| specs.iter().any(|spec| name.ends_with(&spec.name)));
    let older = Weights::new(architecture, whole.tensors()[..specs.len()].to_vec()).unwrap();

    let checkpoint = older.to_bytes_with(&attachment);
    let mut resumed = Trainer::from_checkpoint(&checkpoint, TrainSettings::default()).unwrap();
    assert_eq!((resumed.steps(), resumed.architecture()), (1, whole.architecture()));
    assert_eq!(
        resumed.step(&samples, 0.0).unwrap().policy,
        trainer.step(&samples, 0.0).unwrap().policy
    );
}

#[test]
fn the_optimiser_state_of_weights_without_gradient_does_not_become_subnormal() {
    let window = games(Size::square(3).unwrap(), 1);
    let samples = window.draw(2, &mut rng());
    let mut trainer = small_trainer(TrainSettings::default());
    let mut settings = TrainSettings::default();
    trainer.step(&samples, 0.0).unwrap();
    settings.loss = HeadValues::default();
    let mut trainer = Trainer::from_checkpoint(&trainer.checkpoint().unwrap(), settings).unwrap();
    (0..1000).for_each(|_| _ = trainer.step(&samples, 0.0).unwrap());
    let (_, attached) = Weights::from_bytes(&trainer.checkpoint().unwrap()).unwrap();
    assert!(!attached.tensors.values().flatten().any(|number| number.is_subnormal()));
}

#[test]
fn divergence_is_an_error() {
    let window = games(Size::square(5).unwrap(), 1);
    let mut trainer = small_trainer(TrainSettings { rate: 1e12, ..TrainSettings::default() });
    let failure = (0..20).find_map(|_| trainer.step(&window.draw(8, &mut rng()), 0.0).err());
    assert!(matches!(failure, Some(TrainError::Diverged { .. })), "{failure:?}");
}

#[test]
fn the_rate_warms_up_holds_and_decays() {
    let settings = TrainSettings {
        rate: 1.0,
        warmup_steps: 9,
        decay_share: 0.5,
        final_rate: 0.2,
        ..TrainSettings::default()
    };
    let rates = [(0, 0.0), (9, 0.1), (100, 0.5), (150, 0.75), (200, 1.0), (300, 1.5)]
        .map(|(steps, done)| settings.rate_at(steps, done) as f32);
    assert_close("rates", &rates, &[0.1, 1.0, 1.0, 0.6, 0.2, 0.2], 1e-6);
}

#[test]
fn added_heads_begin_from_what_the_net_knows() {
    let whole = networks().remove(1);
    let mut bare = whole.architecture().clone();
    bare.auxiliary.clear();
    let tensors = whole.tensors()[..bare.layers().specs.len()].to_vec();
    let weights = Weights::new(bare, tensors).unwrap().with_auxiliary();
    let inputs = TrainingBatch::new(&games(Size::NINE, 1).draw(3, &mut rng())).inputs;
    let parameters: Vec<_> = weights.tensors().iter().map(matrix).collect();
    let prediction = BurnModel::new(weights.architecture()).forward(&parameters, &inputs);
    let policy = |index| prediction.policies.clone().narrow(1, index, 1);
    assert_close("soft policy", &numbers(policy(2) * 4.0), &numbers(policy(0)), 1e-4);
    assert!(numbers(policy(1)).iter().all(|&logit| logit == 0.0));
    let lead = prediction.outcome.clone().narrow(1, 0, 1) - prediction.outcome.narrow(1, 1, 1);
    assert_close(
        "value",
        &numbers(prediction.short_term.narrow(1, 2, 1) * 2.0),
        &numbers(lead),
        1e-4,
    );
}

/// A `network`'s policies, ownership, outcomes and scores for a `batch`.
fn outputs_of(network: &dyn Network, batch: &TrainingBatch) -> [Vec<f32>; 4] {
    let mut evaluator = network.evaluator();
    let mut outputs = Outputs::default();
    evaluator.submit(&batch.inputs);
    evaluator.collect(&mut outputs);
    let outcomes = outputs.values.iter().flat_map(|value| value.outcome_logits).collect();
    let scores = outputs.values.iter().flat_map(|own| [own.score, own.score_spread]).collect();
    let policies = [outputs.policy_logits, outputs.optimistic_logits].concat();
    [policies, outputs.ownership_logits, outcomes, scores]
}

#[test]
fn the_gpu_path_plays_in_half_precision_until_that_overflows() {
    let batch = TrainingBatch::new(&games(Size::new(7, 4).unwrap(), 1).draw(3, &mut rng()));
    let small = networks().remove(0);
    let mut tensors = small.tensors().to_vec();
    tensors[small.architecture().layers().stem.0] *= 1e6;
    let large = Weights::new(small.architecture().clone(), tensors).unwrap();
    for (weights, is_halved) in
        networks().into_iter().map(|own| (own, true)).chain([(large, false)])
    {
        let found = outputs_of(&GpuNetwork::new(weights.clone(), &Gpu::stand_in(4)), &batch);
        let expected = outputs_of(&CpuNetwork::new(weights), &batch);
        for (found, expected) in found.iter().zip(&expected) {
            assert_close("outputs", found, expected, if is_halved { 3e-2 } else { 1e-4 });
        }
        let has_few_digits = |logit: &f32| logit.to_bits().trailing_zeros() >= 13;
        assert_eq!(found[0].iter().all(has_few_digits), is_halved);
    }
}

#[test]
fn the_gpu_path_goes_on_from_a_checkpoint_as_the_cpu_does() {
    let window = games(Size::square(5).unwrap(), 2);
    let samples = window.draw(16, &mut rng());
    let settings = TrainSettings { warmup_steps: 0, ..TrainSettings::default() };
    let mut trainer = small_trainer(settings);
    trainer.step(&samples, 0.0).unwrap();
    let resumed = Trainer::from_checkpoint(&trainer.checkpoint().unwrap(), settings).unwrap();
    let [found, expected] = [resumed.on(&Gpu::stand_in(6)), trainer].map(|mut trainer| {
        (0..3).map(|_| trainer.step(&samples, 0.0).unwrap().into_array()).last().unwrap()
    });
    assert_close("losses", &found, &expected, 1e-3);
}

/// The standard deviation that the teacher of [`games_with_a_surprise`] gives the score.
const TAUGHT_SPREAD: f32 = 6.0;

/// On the empty board, a rare pass is followed by a pleasant surprise, and the usual move by none.
fn games_with_a_surprise() -> Window {
    let size = Size::square(3).unwrap();
    let game = Game::new(Setup::new(size, Rules::CHINESE));
    let features = Encoder::default().encode(&game, &Query::new(&game)).clone();
    let episode = |id: u64| {
        let is_surprise = id == 0;
        let mv = if is_surprise { Move::Pass } else { size.parse_move("B2").unwrap() };
        let mut row = Row::new(&game, &features, &[], Value::default(), mv);
        let mut policy = [0.0; 10];
        policy[size.move_index(mv)] = 1.0;
        let value = Value { win: 0.5, loss: 0.5, ..Value::default() };
        let later = ShortTerm { values: [if is_surprise { 0.9 } else { 0.0 }; 3], score: 0.0 };
        row.teach(
            &policy,
            Label {
                value,
                score_spread: Some(TAUGHT_SPREAD),
                short_term: later,
                ownership: [Default::default(); 9].into(),
                reply: [].into(),
            },
        );
        Episode::new(id, 0, &game, game.score(), vec![row])
    };
    let mut window = Window::default();
    window.extend((0..9).map(episode));
    window
}

#[test]
fn a_student_that_agrees_with_its_teacher_is_no_surer_of_the_score() {
    let window = games_with_a_surprise();
    let samples: Vec<_> = window.samples().collect();
    let weights = Weights::random("1x16".parse().unwrap(), 1);
    let mut trainer = Trainer::new(weights, TrainSettings::default());
    for step in 0..600 {
        trainer.step(&samples, f64::from(step) / 600.0).unwrap();
    }
    let network = CpuNetwork::new(trainer.weights().unwrap());
    let game = samples[0].game();
    let found = kosumi_net::evaluate(&mut *network.evaluator(), &game, Symmetry::IDENTITY);
    assert!((found.score_spread() - TAUGHT_SPREAD).abs() < 1.0, "{}", found.score_spread());
}

#[test]
fn a_teachers_policy_counts_for_more_in_a_step_but_not_in_the_losses() {
    let window = games_with_a_surprise();
    let samples: Vec<_> = window.samples().collect();
    let plain = TrainSettings { taught_policy: 1.0, ..TrainSettings::default() };
    let mut by_weights = plain;
    by_weights.loss.policy *= 5.0;
    by_weights.loss.opponent_policy *= 5.0;
    by_weights.loss.soft_policy *= 5.0;
    by_weights.loss.optimistic_policy *= 5.0;
    let by_row = TrainSettings { taught_policy: 5.0, ..plain };
    let weights = Weights::random("1x16".parse().unwrap(), 1);
    let parameters: Vec<_> = weights.tensors().iter().map(matrix).collect();
    let pass = |settings, samples: &[Sample]| {
        let pass =
            Trainer::new(weights.clone(), settings).passes(&parameters, samples, true).remove(0);
        let gradients: Vec<f32> = pass.gradients.into_iter().flat_map(numbers).collect();
        (numbers(pass.losses), gradients)
    };
    let [found, expected, unweighted] =
        [by_row, by_weights, plain].map(|settings| pass(settings, &samples));
    assert_eq!(found.0, unweighted.0);
    assert_close("gradients", &found.1, &expected.1, 1e-5);
    assert!(found.1.iter().zip(&unweighted.1).any(|(a, b)| (a - b).abs() > 0.01));

    let own_games = games(Size::square(3).unwrap(), 2);
    let own_samples = own_games.draw(6, &mut rng());
    assert_eq!(pass(by_row, &own_samples), pass(plain, &own_samples));
}

#[test]
fn a_net_learns_the_size_of_its_surprises_and_the_moves_that_brought_pleasant_ones() {
    let window = games_with_a_surprise();
    let samples: Vec<_> = window.samples().collect();
    let game = samples[0].game();
    for form in [ErrorForm::Direct, ErrorForm::Squared, ErrorForm::Halved] {
        let mut architecture: Architecture = "1x16".parse().unwrap();
        architecture.value.errors = Some(form);
        let mut trainer = Trainer::new(Weights::random(architecture, 1), TrainSettings::default());
        for step in 0..600 {
            trainer.step(&samples, f64::from(step) / 600.0).unwrap();
        }
        let network = CpuNetwork::new(trainer.weights().unwrap());
        let found = kosumi_net::evaluate(&mut *network.evaluator(), &game, Symmetry::IDENTITY);
        // One surprise of 0.9 in nine games has a root mean square of 0.3. Huber's loss lowers that.
        let error = found.uncertainty.unwrap().value_error;
        assert!((0.18..0.32).contains(&error), "{form:?}: {error}");
        let (_, plain_pass) = found.policy[9];
        let (_, optimistic_pass) = found.optimistic_policy().unwrap().last().unwrap();
        assert!(
            plain_pass < 0.2 && optimistic_pass > 0.5,
            "{form:?}: {plain_pass}, {optimistic_pass}"
        );
    }
}
