//! A batch of positions, as a network takes it.

use kosumi_rules::{Size, Symmetry};
use ndarray::{ArrayView2, ArrayView3};

use crate::features::{Features, GLOBALS};
use crate::shown::Shown;

/// The features of some positions, all on boards of one size.
#[derive(Clone, Debug)]
pub struct Inputs {
    size: Size,
    pub(crate) planes: Vec<u32>,
    pub(crate) globals: Vec<f32>,
}

impl Inputs {
    /// An empty batch.
    pub fn new(size: Size) -> Inputs {
        Inputs { size, planes: Vec::new(), globals: Vec::new() }
    }

    /// Empties the batch, for boards of `size`.
    pub fn reset(&mut self, size: Size) {
        self.size = size;
        self.planes.clear();
        self.globals.clear();
    }

    /// Adds a position, turned by a `symmetry` that keeps the board's shape.
    pub fn push(&mut self, features: &Features, symmetry: Symmetry) {
        self.push_parts(&features.planes, &features.globals, symmetry);
    }

    /// As [`Inputs::push`], for features that are stored apart.
    pub fn push_parts(&mut self, planes: &[u32], globals: &[f32; GLOBALS], symmetry: Symmetry) {
        assert!(planes.len() == self.size.area() && symmetry.size(self.size) == self.size);
        let start = self.planes.len();
        self.planes.extend_from_slice(planes);
        let turned = &mut self.planes[start..];
        symmetry
            .images(self.size)
            .enumerate()
            .for_each(|(point, image)| turned[image.index()] = planes[point]);
        self.globals.extend_from_slice(globals);
    }

    /// Adds the positions of an `other` batch, on the same board.
    pub fn append(&mut self, other: &Inputs) {
        assert_eq!(self.size, other.size);
        self.planes.extend(&other.planes);
        self.globals.extend(&other.globals);
    }

    /// The positions in order, as batches of at most `len`.
    pub fn chunks(&self, len: usize) -> impl Iterator<Item = Inputs> {
        let planes = self.planes.chunks(len * self.size.area());
        planes.zip(self.globals.chunks(len * GLOBALS)).map(|(planes, globals)| Inputs {
            size: self.size,
            planes: planes.to_vec(),
            globals: globals.to_vec(),
        })
    }

    /// Adds positions whose inputs are all zero, until there are `len`.
    pub fn pad_to(&mut self, len: usize) {
        let len = len.max(self.len());
        self.planes.resize(len * self.size.area(), 0);
        self.globals.resize(len * GLOBALS, 0.0);
    }

    /// The size of the boards.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.globals.len() / GLOBALS
    }

    /// Whether the batch has no position.
    pub fn is_empty(&self) -> bool {
        self.globals.is_empty()
    }

    /// The position with this `index`.
    pub(crate) fn shown(&self, index: usize) -> Shown<'_> {
        let area = self.size.area();
        let (globals, _) = self.globals.as_chunks();
        Shown {
            size: self.size,
            planes: &self.planes[index * area..][..area],
            globals: &globals[index],
        }
    }

    /// The planes and the globals of the position with this `index`.
    pub(crate) fn parts_mut(&mut self, index: usize) -> (&mut [u32], &mut [f32; GLOBALS]) {
        let area = self.size.area();
        let (globals, _) = self.globals.as_chunks_mut();
        (&mut self.planes[index * area..][..area], &mut globals[index])
    }

    /// The input planes, `[position][y][x]`, with a bit for each plane.
    pub fn planes(&self) -> ArrayView3<'_, u32> {
        let shape = (self.len(), self.size.height(), self.size.width());
        ArrayView3::from_shape(shape, &self.planes).expect("each position adds one board")
    }

    /// The global inputs, `[position][global]`.
    pub fn globals(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.len(), GLOBALS), &self.globals)
            .expect("each position adds one row")
    }
}
