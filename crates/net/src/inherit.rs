//! Weights for a shape with more heads, channels or blocks, which compute what the old ones did.

use ndarray::{ArrayD, Axis, Slice};

use crate::architecture::Architecture;
use crate::auxiliary::{AUXILIARY_POLICIES, AUXILIARY_VALUES, AuxiliaryHead};
use crate::layers::{POOLED_VALUES, Role, Spec};
use crate::weights::Weights;

impl Weights {
    /// Adds the auxiliary heads that the net lacks, after its other tensors.
    ///
    /// A head's tensors start at zero, or as the nearest thing that the net already knows. Its first
    /// errors are then small, and do not disturb the trunk.
    pub fn with_auxiliary(self) -> Weights {
        let mut architecture = self.architecture().clone();
        let mut missing = AuxiliaryHead::ALL.to_vec();
        missing.retain(|head| !architecture.auxiliary.contains(head));
        if missing.is_empty() {
            return self;
        }
        architecture.auxiliary.extend(&missing);
        let layers = architecture.layers();
        let mut tensors = self.tensors().to_vec();
        let added = &layers.specs[tensors.len()..];
        tensors.extend(added.iter().map(|spec| ArrayD::zeros(spec.shape.as_slice())));

        if missing.contains(&AuxiliaryHead::Policies)
            && let Some(head) = layers.auxiliary.policies
        {
            // The reply's policy is uniform, and the soft one has a quarter of the logits.
            let mixes: [&[f32]; AUXILIARY_POLICIES] = [&[], &[0.25]];
            mix_outputs(&self[layers.policy.points], &mixes, &mut tensors[head.points.0]);
            mix_outputs(&self[layers.policy.pass], &mixes, &mut tensors[head.pass.0]);
        }
        if missing.contains(&AuxiliaryHead::Values)
            && let Some(head) = layers.auxiliary.values
        {
            // The tanh of half the difference of two logits is the difference of their chances.
            let mixes: [&[f32]; AUXILIARY_VALUES] = [&[0.5, -0.5]; _];
            let outcome = layers.value.outcome;
            mix_outputs(&self[outcome.weights], &mixes, &mut tensors[head.weights.0]);
            mix_outputs(&self[outcome.bias], &mixes, &mut tensors[head.bias.0]);
        }
        let mut weights = Weights::new(architecture, tensors).expect("the shapes are the layers'");
        weights.provenance = self.provenance;
        weights
    }

    /// A net of a `larger` shape that gives the same outputs. Its added channels and blocks are
    /// untrained, and have no effect yet. There is no such net unless that shape has room for every
    /// tensor of this one.
    pub fn grown(&self, larger: &Architecture, seed: u64) -> Option<Weights> {
        let own_specs = self.architecture().layers().specs;
        let specs = larger.layers().specs;
        let has_room = |old: &Spec| specs.iter().any(|new| new.name == old.name && fits(old, new));
        if !reads_weights_alike(self.architecture(), larger) || !own_specs.iter().all(has_room) {
            return None;
        }
        let mut tensors = Weights::random(larger.clone(), seed).tensors().to_vec();
        for (spec, tensor) in specs.iter().zip(&mut tensors) {
            match own_specs.iter().position(|old| old.name == spec.name) {
                Some(index) => embed(&self.tensors()[index], tensor, spec, larger),
                // A new block adds nothing to its stream, and a new pooling adds no bias.
                None if spec.ends_branch() => tensor.fill(0.0),
                None => {
                    if let Some(index) = own_specs.iter().rposition(|old| has_same_part(old, spec))
                    {
                        resemble(&self.tensors()[index], tensor, spec);
                    }
                }
            }
        }
        let mut weights = Weights::new(larger.clone(), tensors).ok()?;
        weights.provenance = self.provenance.clone();
        Some(weights)
    }
}

/// Adds to each output of `into` a weighted sum of the first outputs of `source`. `mixes` holds the
/// weights for each output of `into`.
fn mix_outputs(source: &ArrayD<f32>, mixes: &[&[f32]], into: &mut ArrayD<f32>) {
    let outputs = Axis(source.ndim() - 1);
    for (mut output, mix) in into.axis_iter_mut(outputs).zip(mixes) {
        for (part, &weight) in source.axis_iter(outputs).zip(*mix) {
            output.scaled_add(weight, &part);
        }
    }
}

/// Whether the same weights mean the same in both architectures.
fn reads_weights_alike(a: &Architecture, b: &Architecture) -> bool {
    a.activation == b.activation
        && a.value.errors == b.value.errors
        && a.value.multipliers == b.value.multipliers
        && a.policy.deep_pass == b.policy.deep_pass
}

/// Whether the `new` tensor has a filter as wide as the `old` one's, and no fewer channels.
fn fits(old: &Spec, new: &Spec) -> bool {
    let filter_axes = old.shape.len().saturating_sub(2);
    old.shape[..filter_axes] == new.shape[..filter_axes]
        && old.shape.iter().zip(&new.shape).all(|(old, new)| old <= new)
}

/// Whether two tensors have the same part in their blocks, as `blocks.1.first` and `blocks.4.first` do.
fn has_same_part(a: &Spec, b: &Spec) -> bool {
    let part = |spec: &Spec| Some(spec.name.strip_prefix("blocks.")?.split_once('.')?.1.to_owned());
    part(a).is_some() && part(a) == part(b)
}

/// Gives the untrained tensor of a `new` block the magnitude of a `trained` one.
///
/// Training makes the weights and the stream grow, and the norms shrink. A block with an untrained
/// net's magnitudes would be many times as sensitive to a step as its neighbours, and the first steps
/// would switch off its channels for good.
fn resemble(trained: &ArrayD<f32>, new: &mut ArrayD<f32>, spec: &Spec) {
    let mean = |tensor: &ArrayD<f32>| tensor.mean().expect("no tensor is empty");
    match spec.role {
        Role::Channelwise(_) => new.fill(mean(trained)),
        Role::Hidden | Role::Edge(_) => {
            *new *= mean(&trained.pow2()).sqrt() / spec.untrained_size()
        }
    }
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
    let groups = if reads_pooled { POOLED_VALUES } else { 1 };
    let inputs = Axis(old.ndim() - 2);
    let old_width = old.len_of(inputs) / groups;
    let new_width = kept.len_of(inputs) / groups;
    let old_groups = old.axis_chunks_iter(inputs, old_width);
    for (old, mut new) in old_groups.zip(kept.axis_chunks_iter_mut(inputs, new_width)) {
        new.slice_axis_mut(inputs, Slice::from(..old_width)).assign(&old);
    }
}
