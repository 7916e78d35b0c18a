//! Weights for a new shape that compute what the old ones did.

use ndarray::{ArrayD, Axis, Slice};

use crate::layers::{Role, Spec};
use crate::{Architecture, Weights};

impl Weights {
    /// Adds the outputs that only training uses, if there are none. Each starts as the nearest thing
    /// that the net already knows, so that its first errors are small and do not shake the trunk.
    pub fn with_auxiliary(self) -> Weights {
        if self.architecture().auxiliary {
            return self;
        }
        let mut architecture = self.architecture().clone();
        architecture.auxiliary = true;
        let layers = architecture.layers();
        let (policy, outcome) = (layers.policy, layers.value.outcome);
        // The reply's policy is even, and the softened one is a quarter of the first's logits.
        let policies: &[&[f32]] = &[&[], &[0.25]];
        // The tanh of half the difference of two logits is the difference of their chances.
        let values: &[&[f32]] = &[&[0.5_f32, -0.5] as &[f32]; 3];
        let sources = [
            (policy.points, policies),
            (policy.pass, policies),
            (outcome.weights, values),
            (outcome.bias, values),
        ];
        let added = sources.map(|(source, recipes)| blend_outputs(&self[source], recipes));
        let tensors = self.tensors().iter().cloned().chain(added).collect();
        let mut weights = Weights::new(architecture, tensors).expect("the shapes are the layers'");
        weights.provenance = self.provenance;
        weights
    }

    /// A net of a `larger` shape that gives the same outputs, with untrained channels and blocks
    /// that have no say yet. There is none unless that shape has room for every tensor of this one.
    pub fn grown(&self, larger: &Architecture, seed: u64) -> Option<Weights> {
        let own = self.architecture();
        let (own_specs, specs) = (own.layers().specs, larger.layers().specs);
        let has_room = |old: &Spec| specs.iter().any(|new| new.name == old.name && fits(old, new));
        let reads_alike = (own.activation, own.value.errors, own.value.multipliers)
            == (larger.activation, larger.value.errors, larger.value.multipliers);
        if !reads_alike
            || own.policy.deep_pass != larger.policy.deep_pass
            || !own_specs.iter().all(has_room)
        {
            return None;
        }
        let mut tensors = Weights::random(larger.clone(), seed).tensors().to_vec();
        for (spec, tensor) in specs.iter().zip(&mut tensors) {
            match own_specs.iter().position(|old| old.name == spec.name) {
                Some(index) => embed(&self.tensors()[index], tensor, spec, larger),
                None if spec.name.ends_with(".second") || spec.name.ends_with(".to_bias") => {
                    tensor.fill(0.0);
                }
                None => {}
            }
        }
        let mut weights = Weights::new(larger.clone(), tensors).ok()?;
        weights.provenance = self.provenance.clone();
        Some(weights)
    }
}

/// A tensor with an output for each of the `recipes`, which weigh the first outputs of `source`.
fn blend_outputs(source: &ArrayD<f32>, recipes: &[&[f32]]) -> ArrayD<f32> {
    let (last, mut shape) = (Axis(source.ndim() - 1), source.shape().to_vec());
    shape[last.0] = recipes.len();
    let mut blended = ArrayD::zeros(shape);
    for (mut output, recipe) in blended.axis_iter_mut(last).zip(recipes) {
        for (part, &weight) in source.axis_iter(last).zip(*recipe) {
            output.scaled_add(weight, &part);
        }
    }
    blended
}

/// Whether the filters are as wide, and the channels no fewer.
fn fits(old: &Spec, new: &Spec) -> bool {
    let filter = old.shape.len().saturating_sub(2);
    old.shape[..filter] == new.shape[..filter]
        && old.shape.iter().zip(&new.shape).all(|(a, b)| a <= b)
}

/// Copies `old` into the first channels of `new`, and keeps the added inputs from reaching them.
fn embed(old: &ArrayD<f32>, new: &mut ArrayD<f32>, spec: &Spec, architecture: &Architecture) {
    let outputs = Axis(old.ndim() - 1);
    let mut kept = new.slice_axis_mut(outputs, Slice::from(..old.len_of(outputs)));
    if let Role::Channelwise(_) = spec.role {
        return kept.assign(old);
    }
    kept.fill(0.0);
    // Pooled inputs are three groups of channels, and each group grows.
    let reads_pooled = spec.name.ends_with(".to_bias")
        || spec.name.ends_with("hidden.weights")
        || (spec.name.ends_with(".pass") && !architecture.policy.deep_pass);
    let (inputs, groups) = (Axis(old.ndim() - 2), if reads_pooled { 3 } else { 1 });
    let (narrow, wide) = (old.len_of(inputs) / groups, kept.len_of(inputs) / groups);
    let groups = old.axis_chunks_iter(inputs, narrow).zip(kept.axis_chunks_iter_mut(inputs, wide));
    for (old, mut new) in groups {
        new.slice_axis_mut(inputs, Slice::from(..narrow)).assign(&old);
    }
}
