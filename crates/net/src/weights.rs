//! A network's numbers, and where they came from.

use std::ops::Index;

use kosumi_rules::{Rules, Size};
use ndarray::ArrayD;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;
use crate::error::WeightsError;
use crate::layers::{Param, Role, Spec};

/// What a network was trained on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    /// The name that an imported net came with.
    pub name: Option<String>,
    /// The number of training samples that Kosumi has shown the net.
    pub samples: u64,
    /// The board sizes of those samples.
    pub sizes: Vec<Size>,
    /// The rule sets of those samples.
    pub rules: Vec<Rules>,
    /// Whoever else made targets of those samples: other nets, or the players of records.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub teachers: Vec<String>,
}

impl Provenance {
    /// All that the net has learned from besides its own games: the net that it was imported as,
    /// and its teachers.
    pub fn outside_sources(&self) -> Vec<String> {
        self.name.iter().chain(&self.teachers).cloned().collect()
    }

    /// Whether the net has learned from nothing but its own games.
    pub fn is_self_taught(&self) -> bool {
        self.name.is_none() && self.teachers.is_empty()
    }

    /// Warnings for a `size` or `rules` that the net was not trained on. Each is given only once,
    /// since what it warns of is then added here. An imported net does not say what it was trained
    /// on, and gets no warnings.
    pub fn unfamiliar_warnings(&mut self, size: Size, rules: Rules) -> Vec<String> {
        let mut new = Vec::new();
        if !self.sizes.is_empty() && !self.sizes.contains(&size) {
            self.sizes.push(size);
            new.push(format!("{size} boards"));
        }
        if self.familiar_rules(rules) != rules {
            self.rules.push(rules);
            new.push(format!("{rules} rules"));
        }
        new.iter()
            .map(|new| format!("the net was not trained on {new}, and may play badly"))
            .collect()
    }
}

/// An architecture with a finite value for each of its parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    architecture: Architecture,
    tensors: Vec<ArrayD<f32>>,
    /// What it was trained on.
    pub provenance: Provenance,
}

impl Weights {
    /// Checks that `tensors` are those of [`Architecture::layers`], in order.
    pub fn new(
        architecture: Architecture,
        tensors: Vec<ArrayD<f32>>,
    ) -> Result<Weights, WeightsError> {
        architecture.check()?;
        let specs = architecture.layers().specs;
        let damaged = |reason: String| Err(WeightsError::Damaged(reason));
        if specs.len() != tensors.len() {
            return damaged(format!(
                "it has {} tensors where its architecture needs {}",
                tensors.len(),
                specs.len()
            ));
        }
        for (Spec { name, shape, .. }, tensor) in specs.iter().zip(&tensors) {
            if tensor.shape() != shape || !tensor.is_standard_layout() {
                return damaged(format!(
                    "tensor `{name}` is {:?} where its architecture needs {shape:?}",
                    tensor.shape()
                ));
            }
            if !tensor.iter().all(|value| value.is_finite()) {
                return damaged(format!("tensor `{name}` holds a NaN or an infinity"));
            }
        }
        Ok(Weights { architecture, tensors, provenance: Provenance::default() })
    }

    /// An untrained network, whose layers keep the variance of their inputs.
    pub fn random(architecture: Architecture, seed: u64) -> Weights {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let tensor = |spec: Spec| {
            if let Role::Channelwise(value) = spec.role {
                return ArrayD::from_elem(spec.shape, value);
            }
            let spread = spec.untrained_size();
            ArrayD::from_shape_simple_fn(spec.shape, || {
                spread * rng.sample::<f32, _>(StandardNormal)
            })
        };
        let tensors = architecture.layers().specs.into_iter().map(tensor).collect();
        Weights { architecture, tensors, provenance: Provenance::default() }
    }

    /// The network's shape.
    pub fn architecture(&self) -> &Architecture {
        &self.architecture
    }

    /// Every tensor, in the order of [`Architecture::layers`].
    pub fn tensors(&self) -> &[ArrayD<f32>] {
        &self.tensors
    }
}

impl Index<Param> for Weights {
    type Output = ArrayD<f32>;

    fn index(&self, param: Param) -> &ArrayD<f32> {
        &self.tensors[param.0]
    }
}
