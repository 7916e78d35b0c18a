//! Every kernel, on every instruction set that runs here, against the direct sum.

use kosumi_kernels::{
    Activation, Convolution, Dims, Input, InputGradients, Kernel, Matrix, Scratch,
    SparseConvolution, Tiling, Write, multiply, plain, pool, pool_backward,
};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// All tilings, tiles that hang over the edge, rectangles, and batches of several chunks.
const BATCHES: [Dims; 8] = [
    Dims { boards: 9, height: 7, width: 7 },
    Dims { boards: 1, height: 2, width: 2 },
    Dims { boards: 19, height: 6, width: 6 },
    Dims { boards: 19, height: 9, width: 9 },
    Dims { boards: 3, height: 5, width: 5 },
    Dims { boards: 13, height: 7, width: 11 },
    Dims { boards: 1, height: 13, width: 13 },
    Dims { boards: 5, height: 19, width: 19 },
];
const SHAPES: [[usize; 3]; 5] = [[3, 16, 32], [3, 48, 48], [3, 32, 80], [1, 64, 16], [1, 16, 128]];
const ACTIVATIONS: [Activation; 3] = [Activation::Relu, Activation::Mish, Activation::Identity];

fn noise(rng: &mut StdRng, len: usize) -> Vec<f32> {
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

#[track_caller]
fn assert_close(fast: &[f32], plain: &[f32], case: &str) {
    assert_eq!(fast.len(), plain.len(), "{case}");
    let largest = plain.iter().fold(0.0_f32, |most, x| most.max(x.abs()));
    for (i, (a, b)) in fast.iter().zip(plain).enumerate() {
        assert!((a - b).abs() <= 2e-5 * largest, "{case}: {a} against {b} at {i}");
    }
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// The parts of an input: values, scale and shift.
fn parts(rng: &mut StdRng, dims: Dims, channels: usize, shift_by_board: bool) -> [Vec<f32>; 3] {
    let shift_rows = if shift_by_board { dims.boards } else { 1 };
    [dims.points() * channels, channels, shift_rows * channels].map(|len| noise(rng, len))
}

fn input(dims: Dims, [values, scale, shift]: &[Vec<f32>; 3], activation: Activation) -> Input<'_> {
    Input::new(dims, values, scale, shift, activation)
}

/// Checks `gradient` against a central difference of `loss` along a random direction from `at`.
#[track_caller]
fn assert_gradient(
    rng: &mut StdRng,
    at: &[f32],
    gradient: &[f32],
    step: f32,
    loss: impl Fn(Vec<f32>) -> f64,
) {
    let direction = noise(rng, at.len());
    let moved = |by: f32| loss(at.iter().zip(&direction).map(|(x, d)| x + by * d).collect());
    let slope = (moved(step) - moved(-step)) / f64::from(2.0 * step);
    let claimed = dot(gradient, &direction);
    let typical = dot(gradient, gradient).sqrt();
    assert!((slope - claimed).abs() < 0.02 * typical, "slope {slope} against {claimed}");
}

#[test]
fn the_usual_boards_need_few_products() {
    let products = |side| {
        let dims = Dims { boards: 1, height: side, width: side };
        Tiling::for_board(dims).products(dims)
    };
    assert_eq!([7, 9, 13, 19].map(products), [9 * 9, 13 * 13, 19 * 17, 27 * 25]);
}

/// Each kernel with each tiling.
fn methods() -> Vec<(Kernel, Tiling)> {
    Kernel::available()
        .into_iter()
        .flat_map(|kernel| Tiling::ALL.map(|tiling| (kernel, tiling)))
        .collect()
}

#[test]
fn every_tiling_covers_every_board() {
    let rng = &mut StdRng::seed_from_u64(6);
    let scratch = &mut Scratch::default();
    let shape = [3, 16, 16];
    let weights = noise(rng, 9 * 16 * 16);
    for (height, width) in (1..=25).flat_map(|side| [(side, 3), (2, side)]) {
        let dims = Dims { boards: 2, height, width };
        let parts = parts(rng, dims, 16, true);
        let input = input(dims, &parts, Activation::Relu);
        let expected = plain::convolve(dims, shape, &weights, &plain::activate(&input));
        for (kernel, tiling) in methods() {
            let mut out = noise(rng, expected.len());
            Convolution::new(kernel, tiling, shape).forward(
                &weights,
                &input,
                &mut out,
                Write::Replace,
                scratch,
            );
            assert_close(&out, &expected, &format!("{kernel} {tiling:?} {dims:?}"));
        }
    }
}

#[test]
fn matrix_products_match() {
    let rng = &mut StdRng::seed_from_u64(1);
    for rows in 1..=20 {
        for columns in (16..=128).step_by(16) {
            let left = noise(rng, rows * 7);
            let right = noise(rng, 7 * columns);
            let expected = plain::convolve(
                Dims { boards: rows, height: 1, width: 1 },
                [1, 7, columns],
                &right,
                &left,
            );
            let by_column: Vec<f32> =
                (0..rows * 7).map(|i| left[i % rows * 7 + i / rows]).collect();
            for kernel in Kernel::available() {
                for left in
                    [Matrix::new(&left, rows, 7), Matrix::new(&by_column, 7, rows).transposed()]
                {
                    let mut out = vec![9.0; rows * columns];
                    multiply(kernel, left, &right, columns, &mut out, Write::Replace);
                    assert_close(&out, &expected, &format!("{kernel} {rows}x{columns}"));
                }
            }
        }
    }
}

#[test]
fn convolutions_match_and_add_to_a_skip() {
    let rng = &mut StdRng::seed_from_u64(2);
    let scratch = &mut Scratch::default();
    for (case, (dims, shape)) in
        BATCHES.into_iter().flat_map(|dims| SHAPES.map(|shape| (dims, shape))).enumerate()
    {
        let [side, inputs, outputs] = shape;
        let weights = noise(rng, side * side * inputs * outputs);
        let parts = parts(rng, dims, inputs, case % 2 == 0);
        let input = input(dims, &parts, ACTIVATIONS[case % 3]);
        let expected = plain::convolve(dims, shape, &weights, &plain::activate(&input));
        let doubled: Vec<f32> = expected.iter().map(|x| 2.0 * x).collect();
        for kernel in Kernel::available() {
            let convolution =
                Convolution::new(kernel, Tiling::for_board(dims), shape).prepare(&weights);
            let mut out = noise(rng, expected.len());
            convolution.forward(&input, &mut out, Write::Replace, scratch);
            assert_close(&out, &expected, &format!("{kernel} {dims:?} {shape:?}"));
            convolution.forward(&input, &mut out, Write::Add, scratch);
            assert_close(&out, &doubled, &format!("{kernel} {dims:?} {shape:?}, added"));
        }
    }
}

#[test]
fn convolution_gradients_match_finite_differences() {
    let rng = &mut StdRng::seed_from_u64(3);
    let scratch = &mut Scratch::default();
    for (case, dims) in BATCHES.into_iter().enumerate() {
        for shape @ [side, inputs, outputs] in [[3, 32, 16], [1, 16, 32]] {
            let weights = noise(rng, side * side * inputs * outputs);
            let parts = parts(rng, dims, inputs, case % 2 == 0);
            let above = noise(rng, dims.points() * outputs);
            let loss = |weights: &[f32], parts: &[Vec<f32>; 3]| {
                dot(
                    &above,
                    &plain::convolve(
                        dims,
                        shape,
                        weights,
                        &plain::activate(&input(dims, parts, Activation::Mish)),
                    ),
                )
            };
            for (kernel, tiling) in methods() {
                let mut gradients = parts.clone().map(|part| vec![0.0; part.len()]);
                let [values, scale, shift] = &mut gradients;
                let x = input(dims, &parts, Activation::Mish);
                let into = &mut InputGradients { values, write: Write::Replace, scale, shift };
                let mut of_weights = vec![0.0; weights.len()];
                Convolution::new(kernel, tiling, shape).backward(
                    &weights,
                    &x,
                    &above,
                    into,
                    &mut of_weights,
                    scratch,
                );
                assert_gradient(rng, &weights, &of_weights, 0.01, |weights| loss(&weights, &parts));
                for part in 0..3 {
                    assert_gradient(rng, &parts[part], &gradients[part], 0.01, |moved| {
                        let mut parts = parts.clone();
                        parts[part] = moved;
                        loss(&weights, &parts)
                    });
                }
            }
        }
    }
}

#[test]
fn pooling_matches_on_some_channels_of_a_wider_map() {
    let rng = &mut StdRng::seed_from_u64(4);
    let scratch = &mut Scratch::default();
    for (dims, activation) in BATCHES.into_iter().zip(ACTIVATIONS.into_iter().cycle()) {
        let values: Vec<f32> = noise(rng, dims.points() * 64).iter().map(|x| x * 30.0).collect();
        let scale = noise(rng, 32);
        let shift = noise(rng, 32);
        let input = Input::channels_from(16, dims, &values, &scale, &shift, activation);
        for kernel in Kernel::available() {
            let mut out = vec![0.0; dims.boards * 64];
            pool(kernel, &input, &mut out, scratch);
            assert_close(
                &out,
                &plain::pool(dims, &plain::activate(&input)),
                &format!("{kernel} {dims:?}"),
            );
        }
    }
}

#[test]
fn a_shared_maximum_gets_its_gradient_once() {
    let dims = Dims { boards: 1, height: 2, width: 2 };
    let values: Vec<f32> = [-1.0, 3.0, 3.0, 2.0].iter().flat_map(|&x| [x; 16]).collect();
    let input = Input::new(dims, &values, &[2.0; 16], &[0.0; 16], Activation::Relu);
    for kernel in Kernel::available() {
        let mut values = [0.0; 64];
        let mut scale = [0.0; 16];
        let mut shift = [0.0; 16];
        let into = &mut InputGradients {
            values: &mut values,
            write: Write::Replace,
            scale: &mut scale,
            shift: &mut shift,
        };
        pool_backward(
            kernel,
            &input,
            &[[4.0; 16], [10.0; 16]].concat(),
            into,
            &mut Scratch::default(),
        );
        assert_eq!(
            [values[0], values[16], values[32], values[48]],
            [0.0, 22.0, 2.0, 2.0],
            "{kernel}"
        );
        assert_eq!((scale[0], shift[0]), (38.0, 13.0), "{kernel}");
    }
}

#[test]
fn sparse_convolutions_and_their_gradients_match() {
    let rng = &mut StdRng::seed_from_u64(5);
    let scratch = &mut Scratch::default();
    for (dims, side) in BATCHES.into_iter().zip([1, 3, 5].into_iter().cycle()) {
        let shape = [side, 22, 32];
        let bits: Vec<u32> =
            (0..dims.points()).map(|_| rng.random::<u32>() & rng.random::<u32>()).collect();
        let weights = noise(rng, side * side * 22 * 32);
        let bias = noise(rng, dims.boards * 32);
        let direct = |weights: &[f32], bias: &[f32]| -> Vec<f32> {
            let sums = plain::convolve(dims, shape, weights, &plain::unpack(&bits, 22));
            sums.iter()
                .enumerate()
                .map(|(i, sum)| sum + bias[i / (dims.area() * 32) * 32 + i % 32])
                .collect()
        };
        let above = noise(rng, dims.points() * 32);
        for kernel in Kernel::available() {
            let mut out = vec![0.0; above.len()];
            SparseConvolution::new(kernel, shape, &weights)
                .forward(dims, &bits, &bias, &mut out, scratch);
            assert_close(&out, &direct(&weights, &bias), &format!("{kernel} {dims:?}"));
            let (of_weights, of_bias) =
                SparseConvolution::backward(kernel, shape, dims, &bits, &above, scratch);
            assert_gradient(rng, &weights, &of_weights, 1.0, |weights| {
                dot(&above, &direct(&weights, &bias))
            });
            assert_gradient(rng, &bias, &of_bias, 1.0, |bias| {
                dot(&above, &direct(&weights, &bias))
            });
        }
    }
}

#[test]
fn activations_in_place() {
    let values: Vec<f32> = (-80..80).map(|step| step as f32 / 8.0).collect();
    for kernel in Kernel::available() {
        for activation in ACTIVATIONS {
            let mut fast = values.clone();
            activation.apply_to_all(kernel, &mut fast);
            let plain: Vec<f32> = values.iter().map(|&value| activation.of(value)).collect();
            assert_close(&fast, &plain, &format!("{kernel:?}, {activation:?}"));
        }
    }
}
