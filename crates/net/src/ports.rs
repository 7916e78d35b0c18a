//! A network's inputs and outputs as the plain arrays of other frameworks. They are the ports of an
//! ONNX export, which `docs/formats.md` lists.

use kosumi_rules::{Size, SizeError};
use ndarray::{Array2, Array4, ArrayD, ArrayViewD, Axis};

use crate::features::{GLOBALS, PLANES, unpack_planes};
use crate::inputs::Inputs;
use crate::outputs::{OUTCOMES, Outputs, RawValue};

/// The logit of what cannot happen. Unlike an infinity, it can be subtracted from itself.
const IMPOSSIBLE: f32 = -1e9;
/// No margin in points is near this, nor any global input. Far larger ones would overflow.
const LARGEST_MARGIN: f32 = 1e6;
/// Rounding may take a number this far past -1 or 1.
const ROUNDING: f32 = 1e-4;
const FITS_ITS_SHAPE: &str = "there is a row for each position";

/// An array that is not what its port takes.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PortError {
    /// It has the wrong shape.
    #[error("`{port}` has the shape {found:?}, and must have {expected}")]
    Shape {
        /// The port's name.
        port: &'static str,
        /// The array's shape.
        found: Vec<usize>,
        /// The shapes that would do.
        expected: String,
    },
    /// One of its numbers is impossible.
    #[error("`{port}` holds {number} for position {position}, and must hold {expected}")]
    Number {
        /// The port's name.
        port: &'static str,
        /// The position's index in the batch.
        position: usize,
        /// The number.
        number: f32,
        /// The numbers that would do.
        expected: &'static str,
    },
    /// The planes are of no board that Kosumi plays on.
    #[error("`planes`: {0}")]
    Size(#[from] SizeError),
}

/// The numbers that a port takes.
#[derive(Clone, Copy)]
enum Domain {
    Flags,
    Logits,
    Unit,
    Moderate,
}

impl Domain {
    fn contains(self, number: f32) -> bool {
        match self {
            Domain::Flags => number == 0.0 || number == 1.0,
            Domain::Logits => number < f32::INFINITY,
            Domain::Unit => number.abs() <= 1.0 + ROUNDING,
            Domain::Moderate => number.abs() <= LARGEST_MARGIN,
        }
    }

    fn description(self) -> &'static str {
        match self {
            Domain::Flags => "only 0 and 1",
            Domain::Logits => "logits",
            Domain::Unit => "numbers from -1 to 1",
            Domain::Moderate => "finite numbers, up to a million",
        }
    }
}

/// The numbers of an `array` for a `port`, in order, if it has one of the `shapes` and keeps to the
/// `domain`. The first axis of each shape is the batch.
fn checked(
    port: &'static str,
    array: ArrayViewD<f32>,
    shapes: &[&[usize]],
    domain: Domain,
) -> Result<Vec<f32>, PortError> {
    if !shapes.contains(&array.shape()) {
        let names: Vec<_> = shapes.iter().map(|shape| format!("{shape:?}")).collect();
        return Err(PortError::Shape {
            port,
            found: array.shape().to_vec(),
            expected: names.join(" or "),
        });
    }
    let (numbers, _) = array.as_standard_layout().into_owned().into_raw_vec_and_offset();
    if let Some(index) = numbers.iter().position(|&number| !domain.contains(number)) {
        return Err(PortError::Number {
            port,
            position: index / (numbers.len() / array.len_of(Axis(0))),
            number: numbers[index],
            expected: domain.description(),
        });
    }
    Ok(numbers)
}

impl Inputs {
    /// The `planes` port, `[position][plane][y][x]`.
    pub fn unpacked_planes(&self) -> Array4<f32> {
        let size = self.size();
        let mut numbers = vec![0.0; self.planes.len() * PLANES];
        let positions = numbers.chunks_exact_mut(PLANES * size.area());
        for (packed, planes) in self.planes.chunks_exact(size.area()).zip(positions) {
            unpack_planes(packed, planes);
        }
        let shape = (self.len(), PLANES, size.height(), size.width());
        Array4::from_shape_vec(shape, numbers).expect(FITS_ITS_SHAPE)
    }

    /// The batch that the `planes` and `globals` ports describe.
    pub fn from_ports(
        planes: ArrayViewD<f32>,
        globals: ArrayViewD<f32>,
    ) -> Result<Inputs, PortError> {
        let &[len, PLANES, height, width] = planes.shape() else {
            let expected = format!("[batch, {PLANES}, height, width]");
            return Err(PortError::Shape {
                port: "planes",
                found: planes.shape().into(),
                expected,
            });
        };
        let size = Size::new(width, height)?;
        let flags = checked("planes", planes, &[&[len, PLANES, height, width]], Domain::Flags)?;
        let mut inputs = Inputs::new(size);
        inputs.globals = checked("globals", globals, &[&[len, GLOBALS]], Domain::Moderate)?;
        inputs.planes = vec![0; len * size.area()];
        let positions = flags.chunks_exact(PLANES * size.area());
        for (packed, position) in inputs.planes.chunks_exact_mut(size.area()).zip(positions) {
            for (plane, flags) in position.chunks_exact(size.area()).enumerate() {
                for (bits, &flag) in packed.iter_mut().zip(flags) {
                    *bits |= u32::from(flag == 1.0) << plane;
                }
            }
        }
        Ok(inputs)
    }
}

/// A network's outputs for a batch, for the side to move. One from elsewhere may lack some.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputPorts {
    /// The logits of the moves, `[position][point, then pass]`.
    pub policy: ArrayD<f32>,
    /// The logits of a win, a loss and no result, `[position][outcome]`. A network from elsewhere may
    /// leave out the last, or give one number from -1 to 1.
    pub value: ArrayD<f32>,
    /// The final margin in points, `[position][1]`.
    pub score: Option<ArrayD<f32>>,
    /// The owners from -1 to 1, `[position][point]`.
    pub ownership: Option<ArrayD<f32>>,
    /// The change of komi that would make the game even. The score stands in for it.
    pub lead: Option<ArrayD<f32>>,
}

impl OutputPorts {
    /// Every port of the `outputs` for boards of this `size`.
    pub fn of(outputs: Outputs, size: Size) -> OutputPorts {
        let Outputs { policy_logits, ownership_logits, values, .. } = outputs;
        let rows = |columns: usize, numbers: Vec<f32>| {
            let array = Array2::from_shape_vec((values.len(), columns), numbers);
            array.expect(FITS_ITS_SHAPE).into_dyn()
        };
        OutputPorts {
            policy: rows(size.area() + 1, policy_logits),
            value: rows(OUTCOMES, values.iter().flat_map(|value| value.outcome_logits).collect()),
            score: Some(rows(1, values.iter().map(|value| value.score).collect())),
            ownership: Some(rows(size.area(), ownership_logits).mapv_into(f32::tanh)),
            lead: Some(rows(1, values.iter().map(|value| value.lead).collect())),
        }
    }

    /// The outputs that these are for `len` positions on boards of this `size`, if they are sound.
    pub fn to_outputs(&self, len: usize, size: Size) -> Result<Outputs, PortError> {
        let area = size.area();
        let mut outputs = Outputs::blank(len, size);
        let policy = checked("policy", self.policy.view(), &[&[len, area + 1]], Domain::Logits)?;
        outputs.policy_logits = policy.into_iter().map(|logit| logit.max(IMPOSSIBLE)).collect();
        if let Some(ownership) = &self.ownership {
            let shapes: [&[usize]; 3] = [
                &[len, area],
                &[len, size.height(), size.width()],
                &[len, 1, size.height(), size.width()],
            ];
            let owners = checked("ownership", ownership.view(), &shapes, Domain::Unit)?;
            let logit = |owner: f32| owner.clamp(-1.0, 1.0).atanh();
            outputs.ownership_logits = owners.into_iter().map(logit).collect();
        }
        let margins = |port, array: Option<&ArrayD<f32>>| match array {
            Some(array) => checked(port, array.view(), &[&[len], &[len, 1]], Domain::Moderate),
            None => Ok(vec![0.0; len]),
        };
        let scores = margins("score", self.score.as_ref().or(self.lead.as_ref()))?;
        let leads = margins("lead", self.lead.as_ref().or(self.score.as_ref()))?;
        let values = self.outcome_logits(len)?.into_iter().zip(scores).zip(leads);
        let raw = |((outcome_logits, score), lead)| RawValue {
            outcome_logits,
            score,
            lead,
            ..RawValue::default()
        };
        outputs.values = values.map(raw).collect();
        Ok(outputs)
    }

    /// The `value` of each of `len` positions, whichever form it has.
    fn outcome_logits(&self, len: usize) -> Result<Vec<[f32; OUTCOMES]>, PortError> {
        let shapes: [&[usize]; 4] = [&[len, OUTCOMES], &[len, 2], &[len, 1], &[len]];
        let columns = self.value.len() / len;
        let domain = if columns == 1 { Domain::Unit } else { Domain::Logits };
        let numbers = checked("value", self.value.view(), &shapes, domain)?;
        let logits = |row: &[f32]| match *row {
            [result] => [(1.0 + result).max(0.0).ln(), (1.0 - result).max(0.0).ln(), IMPOSSIBLE],
            [win, loss] => [win, loss, IMPOSSIBLE],
            _ => [row[0], row[1], row[2]],
        };
        let finite = |logits: [f32; OUTCOMES]| logits.map(|logit| logit.max(IMPOSSIBLE));
        Ok(numbers.chunks_exact(columns).map(logits).map(finite).collect())
    }
}

#[cfg(test)]
mod tests {
    use kosumi_rules::{Game, Rules, Setup, Symmetry};
    use ndarray::{IxDyn, arr1};

    use super::*;
    use crate::{CpuNetwork, Encoder, Network, Query, Weights};

    const LEN: usize = 2;

    fn size() -> Size {
        Size::new(5, 4).unwrap()
    }

    fn inputs() -> Inputs {
        let mut game = Game::new(Setup::new(size(), Rules::CHINESE));
        let mut inputs = Inputs::new(size());
        for name in ["B2", "E3"] {
            game.play(size().parse_move(name).unwrap()).unwrap();
            inputs.push(Encoder::default().encode(&game, &Query::new(&game)), Symmetry::IDENTITY);
        }
        inputs
    }

    fn plain_ports() -> OutputPorts {
        let policy = ArrayD::zeros(IxDyn(&[LEN, 21]));
        let value = arr1(&[0.5, -1.0]).into_dyn();
        OutputPorts { policy, value, score: None, ownership: None, lead: None }
    }

    #[test]
    fn inputs_and_outputs_come_back_from_their_ports() {
        let inputs = inputs();
        let planes = inputs.unpacked_planes();
        assert_eq!(
            (planes[[0, 2, 2, 1]], planes[[1, 1, 2, 1]], planes[[1, 1, 1, 4]]),
            (1., 1., 0.)
        );
        let back = Inputs::from_ports(planes.view().into_dyn(), inputs.globals().into_dyn());
        let back = back.unwrap();
        assert_eq!((&back.planes, &back.globals), (&inputs.planes, &inputs.globals));

        let network = CpuNetwork::new(Weights::random("1x16".parse().unwrap(), 1));
        let mut evaluator = network.evaluator();
        let mut outputs = Outputs::default();
        evaluator.submit(&inputs);
        evaluator.collect(&mut outputs);
        let back = OutputPorts::of(outputs.clone(), size()).to_outputs(LEN, size()).unwrap();
        assert_eq!(back.policy_logits, outputs.policy_logits);
        assert_eq!(back.values[1].value(true), outputs.values[1].value(true));
        for (after, before) in back.ownership_logits.iter().zip(&outputs.ownership_logits) {
            assert!((after - before).abs() < 1e-3);
        }
    }

    #[test]
    fn one_number_stands_for_the_chance_of_winning_less_that_of_losing() {
        let values = plain_ports().to_outputs(LEN, size()).unwrap().values;
        assert!((values[0].value(true).expected_result() - 0.5).abs() < 1e-6);
        assert_eq!(values[1].value(true).loss, 1.0);
    }

    #[test]
    fn an_unsound_port_is_named_with_its_fault() {
        let message = |change: fn(&mut OutputPorts)| {
            let mut ports = plain_ports();
            change(&mut ports);
            ports.to_outputs(LEN, size()).unwrap_err().to_string()
        };
        assert_eq!(
            message(|ports| ports.policy = ArrayD::zeros(IxDyn(&[LEN, 20]))),
            "`policy` has the shape [2, 20], and must have [2, 21]"
        );
        assert_eq!(
            message(|ports| ports.policy[[1, 3]] = f32::NAN),
            "`policy` holds NaN for position 1, and must hold logits"
        );
        assert!(message(|ports| ports.value[0] = 3.0).contains("from -1 to 1"));
        assert!(message(|ports| ports.value = ArrayD::zeros(IxDyn(&[]))).contains("`value`"));
        let infinite_score =
            |ports: &mut OutputPorts| ports.score = Some(arr1(&[0.0, f32::INFINITY]).into_dyn());
        assert!(message(infinite_score).contains("`score` holds inf"));
    }
}
