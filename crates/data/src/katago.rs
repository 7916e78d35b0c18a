//! KataGo's training rows, which are NumPy arrays in an `.npz` file. Its `trainingwrite.h` describes
//! them. Every row is for the side to move, and is padded to the largest board of its file.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use half::f16;
use kosumi_archive::{Member, UnpackError, Unpacker};
use kosumi_net::{Features, GLOBALS, PLANES, Value};
use kosumi_replay::{Episode, Label, Row, ShortTerm};
use kosumi_rules::{Color, Move, Outcome, Size};
use npyz::{NpyFile, Order};

const TEACHER: &str = "KataGo's self-play";
/// The most bytes in one array, which leaves room for half a million rows.
const MAX_ARRAY_BYTES: u64 = 1 << 30;
/// No input or target is further from 0 than this.
const MAX_NUMBER: f32 = 1e4;

const PLANE_ARRAY: &str = "binaryInputNCHWPacked";
const GLOBAL_ARRAY: &str = "globalInputNC";
const POLICY_ARRAY: &str = "policyTargetsNCMove";
const TARGET_ARRAY: &str = "globalTargetsNC";
const MAP_ARRAY: &str = "valueTargetsNCHW";
const ARRAYS: [&str; 5] = [PLANE_ARRAY, GLOBAL_ARRAY, POLICY_ARRAY, TARGET_ARRAY, MAP_ARRAY];

/// The channels of the global targets. A result is a win, a loss, no result and the score.
mod target {
    use std::ops::Range;

    pub const FINAL_RESULT: usize = 0;
    /// The results at three horizons, the longest first.
    pub const LATER_RESULTS: [usize; 3] = [4, 8, 12];
    pub const LEAD: usize = 21;
    /// This is 1 in a row whose later results have no weight.
    pub const LACKS_LATER_RESULTS: usize = 24;
    pub const ROW_WEIGHT: usize = 25;
    pub const POLICY_WEIGHT: usize = 26;
    pub const OWNERSHIP_WEIGHT: usize = 27;
    pub const REPLY_WEIGHT: usize = 28;
    pub const LEAD_WEIGHT: usize = 29;
    /// This is 1 in a row whose final result has no weight.
    pub const LACKS_RESULT: usize = 35;
    /// The first pieces of the game's hash, of 22, 22 and 20 bits.
    pub const GAME: Range<usize> = 41..44;
    pub const TURN: usize = 51;
}

/// Why a file holds no rows of KataGo's.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NpzError {
    #[error(transparent)]
    Unpack(#[from] UnpackError),
    #[error("not KataGo's training rows: it has no array `{0}`")]
    Missing(&'static str),
    #[error("array `{0}`: {1}")]
    Array(&'static str, String),
    #[error("row {0}: {1}")]
    Row(usize, &'static str),
}

/// The rows in the contents of a file, each as a piece of its game.
pub(crate) fn read(bytes: &[u8]) -> Result<Vec<Episode>, NpzError> {
    let arrays = Arrays::read(bytes)?;
    let teacher: Arc<str> = TEACHER.into();
    let wanted = (0..arrays.rows).filter(|&row| has_main_targets(arrays.targets.row(row)));
    let piece = |row| arrays.piece(row, &teacher).map_err(|cause| NpzError::Row(row + 1, cause));
    wanted.map(piece).collect()
}

/// Whether a row with these global `targets` has a weight for its policy and for its values.
fn has_main_targets(targets: &[f32]) -> bool {
    [target::ROW_WEIGHT, target::POLICY_WEIGHT].iter().all(|&weight| targets[weight] > 0.0)
        && [target::LACKS_RESULT, target::LACKS_LATER_RESULTS]
            .iter()
            .all(|&lack| targets[lack] < 1.0)
}

/// An array whose first axis is the row.
struct Array<T> {
    name: &'static str,
    shape: Vec<usize>,
    numbers: Vec<T>,
}

impl<T: npyz::Deserialize> Array<T> {
    /// Takes the array of this `name` out of the `files`.
    fn take(files: &mut HashMap<&str, Vec<u8>>, name: &'static str) -> Result<Array<T>, NpzError> {
        let bytes = files.remove(name).ok_or(NpzError::Missing(name))?;
        let faulty = |cause: &dyn ToString| NpzError::Array(name, cause.to_string());
        let file = NpyFile::new(&bytes[..]).map_err(|cause| faulty(&cause))?;
        let shape: Vec<usize> = file.shape().iter().map(|&len| len as usize).collect();
        let len = shape.iter().try_fold(size_of::<T>(), |product, &len| product.checked_mul(len));
        if file.order() != Order::C || len.is_none_or(|len| len > bytes.len()) {
            return Err(faulty(&"it is cut short, or not in C order"));
        }
        Ok(Array { name, shape, numbers: file.into_vec().map_err(|cause| faulty(&cause))? })
    }

    fn check_shape(&self, is_right: impl Fn(&[usize]) -> bool) -> Result<(), NpzError> {
        if is_right(&self.shape) {
            return Ok(());
        }
        Err(NpzError::Array(self.name, format!("its shape {:?} is not KataGo's", self.shape)))
    }

    fn row(&self, row: usize) -> &[T] {
        let len = self.numbers.len() / self.shape[0];
        &self.numbers[row * len..][..len]
    }
}

struct Arrays {
    rows: usize,
    /// The board that every row is padded to.
    padded: Size,
    planes: Array<u8>,
    globals: Array<f32>,
    policies: Array<i16>,
    targets: Array<f32>,
    maps: Array<i8>,
}

impl Arrays {
    fn read(bytes: &[u8]) -> Result<Arrays, NpzError> {
        let files = &mut unzip(bytes)?;
        let maps: Array<i8> = Array::take(files, MAP_ARRAY)?;
        let board = |shape: &[usize]| match *shape {
            [_, channels, height, width] if channels > 0 => Size::new(width, height).ok(),
            _ => None,
        };
        maps.check_shape(|shape| board(shape).is_some())?;
        let padded = board(&maps.shape).expect("the shape was checked");
        let rows = maps.shape[0];
        let area = padded.area();
        let arrays = Arrays {
            rows,
            padded,
            planes: Array::take(files, PLANE_ARRAY)?,
            globals: Array::take(files, GLOBAL_ARRAY)?,
            policies: Array::take(files, POLICY_ARRAY)?,
            targets: Array::take(files, TARGET_ARRAY)?,
            maps,
        };
        arrays.planes.check_shape(|shape| shape == [rows, PLANES, area.div_ceil(8)])?;
        arrays.globals.check_shape(|shape| shape == [rows, GLOBALS])?;
        arrays.policies.check_shape(|shape| shape == [rows, 2, area + 1])?;
        let has_targets = |shape: &[usize]| matches!(*shape, [len, channels] if len == rows && channels > target::TURN);
        arrays.targets.check_shape(has_targets)?;
        Ok(arrays)
    }

    fn piece(&self, row: usize, teacher: &Arc<str>) -> Result<Episode, &'static str> {
        let targets = self.targets.row(row);
        let globals = self.globals.row(row);
        let is_sound = |number: &f32| number.abs() <= MAX_NUMBER;
        if !targets[..=target::LEAD_WEIGHT].iter().chain(globals).all(is_sound) {
            return Err("a number is out of range, or not a number");
        }
        let (size, places) = self.board(row).ok_or("its first plane is not a board")?;
        let planes = places.iter().map(|&place| self.planes_at(row, place)).collect();
        let features = Features { planes, globals: std::array::from_fn(|index| globals[index]) };
        let label = self.label(row, &places);
        let policy = self.policy(row, 0, &places);

        let likeliest = (0..policy.len()).max_by(|&a, &b| policy[a].total_cmp(&policy[b]));
        let played = likeliest.and_then(|index| size.move_at(index)).unwrap_or(Move::Pass);
        let number = (targets[target::TURN] as u32).saturating_add(1);
        // A row does not say whose turn it is, and needs no colour but for its result.
        let mut taught = Row::untaught(number, Color::White, &features, played);
        let outcome = match label.value {
            Value { win: 1.0, .. } => Outcome::Resignation { winner: Color::White },
            Value { loss: 1.0, .. } => Outcome::Resignation { winner: Color::Black },
            _ => Outcome::NoResult,
        };
        taught.teach(&policy, label);
        let id = targets[target::GAME].iter().rfold(0, |id: u64, &piece| id << 22 | piece as u64);
        Ok(Episode::of_row(id, size, outcome, taught, teacher.clone()))
    }

    /// The bit of each plane at a `place` of the padded board.
    fn planes_at(&self, row: usize, place: usize) -> u32 {
        let planes = self.planes.row(row).chunks_exact(self.planes.shape[2]);
        planes
            .rfold(0, |bits, plane| bits << 1 | u32::from(plane[place / 8] >> (7 - place % 8) & 1))
    }

    /// The size of a `row`'s own board, and the place of each of its points on the padded one.
    fn board(&self, row: usize) -> Option<(Size, Vec<usize>)> {
        let stride = self.padded.width();
        let is_on_board =
            |place: &usize| self.planes.row(row)[place / 8] >> (7 - place % 8) & 1 == 1;
        let places: Vec<_> = (0..self.padded.area()).filter(is_on_board).collect();
        let last = places.last()?;
        let size = Size::new(last % stride + 1, last / stride + 1).ok()?;
        let is_inside = |place: &usize| place % stride < size.width();
        (places.len() == size.area() && places.iter().all(is_inside)).then_some((size, places))
    }

    /// The shares of the visits of a `turn`, which is 0 for the row's own and 1 for the next.
    fn policy(&self, row: usize, turn: usize, places: &[usize]) -> Vec<f32> {
        let pass = self.padded.area();
        let visits = &self.policies.row(row)[turn * (pass + 1)..];
        let counts = places.iter().chain([&pass]).map(|&place| f32::from(visits[place].max(0)));
        let total = counts.clone().sum::<f32>().max(1.0);
        counts.map(|count| count / total).collect()
    }

    fn label(&self, row: usize, places: &[usize]) -> Label {
        let targets = self.targets.row(row);
        let has = |weight: usize| targets[weight] > 0.0;
        let result = |first: usize| {
            let [win, loss, _, score] = std::array::from_fn(|index| targets[first + index]);
            let lead = if has(target::LEAD_WEIGHT) { targets[target::LEAD] } else { score };
            Value { win: win.clamp(0.0, 1.0), loss: loss.clamp(0.0, 1.0), score, lead }
        };
        let later = target::LATER_RESULTS.map(result);
        let [.., soonest] = later;
        let mut label = Label {
            value: result(target::FINAL_RESULT),
            score_spread: None,
            short_term: ShortTerm {
                values: later.map(Value::expected_result),
                score: soonest.score,
            },
            ownership: Box::default(),
            reply: Box::default(),
        };
        if has(target::OWNERSHIP_WEIGHT) {
            let owner = |&place: &usize| f16::from(self.maps.row(row)[place].signum());
            label.ownership = places.iter().map(owner).collect();
        }
        if has(target::REPLY_WEIGHT) {
            label.reply = self.policy(row, 1, places).into_iter().map(f16::from_f32).collect();
        }
        label
    }
}

/// The contents of those [`ARRAYS`] that the `bytes` of a file have.
fn unzip(bytes: &[u8]) -> Result<HashMap<&'static str, Vec<u8>>, UnpackError> {
    let array =
        |name: &Path| ARRAYS.into_iter().find(|array| name.with_extension("").ends_with(array));
    let unpacker = Unpacker { largest: MAX_ARRAY_BYTES, is_wanted: &|name| array(name).is_some() };
    let mut members = Vec::new();
    unpacker.unpack_bytes(Path::new("arrays.zip"), bytes, &mut |member| {
        members.push(member);
        if members.len() < ARRAYS.len() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    let mut files = HashMap::new();
    for Member { name, contents } in members {
        files.extend(array(&name).zip(Some(contents?)));
    }
    Ok(files)
}
