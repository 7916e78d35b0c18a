//! The name, shape and role of each tensor, and the small layers that all others are made of.

// An output starts small, so that an untrained net has few opinions.
pub(crate) const OUTPUT_ROLE: Role = Role::Edge(0.3);
pub(crate) const PASS_ROLE: Role = Role::Edge(0.1);
const BIAS_ROLE: Role = Role::Channelwise(0.0);

/// The index of a tensor in [`Layers::specs`](crate::layers::Layers::specs) and in
/// [`Weights::tensors`](crate::Weights::tensors).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param(pub usize);

/// What a tensor is called, and how it starts out.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    /// The tensor's name in a weights file.
    pub name: String,
    /// The tensor's dimensions.
    pub shape: Vec<usize>,
    /// The tensor's part in the network.
    pub role: Role,
}

impl Spec {
    /// The root mean square of the tensor in an untrained net.
    pub fn untrained_size(&self) -> f32 {
        let gain = match self.role {
            Role::Channelwise(value) => return value,
            Role::Hidden => std::f32::consts::SQRT_2,
            Role::Edge(gain) => gain,
        };
        let fan_in: usize = self.shape[..self.shape.len() - 1].iter().product();
        gain / (fan_in as f32).sqrt()
    }

    /// Whether this is the last layer of a block or of a pooling, which has no effect while the
    /// tensor is zero.
    pub fn ends_branch(&self) -> bool {
        self.name.ends_with(".second") || self.name.ends_with(".to_bias")
    }
}

/// A tensor's part in the network, which decides how it is initialised and optimised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Weights between two hidden layers.
    Hidden,
    /// Weights on the inputs or for the outputs, which start with this gain on their input's scale.
    Edge(f32),
    /// A scale or a bias for each channel, which starts at this value.
    Channelwise(f32),
}

/// A scale and a shift for each channel, before an activation.
#[derive(Clone, Copy, Debug)]
pub struct Norm {
    /// The factors, `[channel]`.
    pub scale: Param,
    /// The terms that are added after the factors, `[channel]`.
    pub shift: Param,
}

/// A matrix and a bias.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// The matrix, `[in][out]`.
    pub weights: Param,
    /// The bias, `[out]`.
    pub bias: Param,
}

/// The tensors that have been laid out so far. Each method adds those of one layer or more.
#[derive(Default)]
pub(crate) struct Specs(Vec<Spec>);

impl Specs {
    pub fn add(&mut self, name: &str, shape: &[usize], role: Role) -> Param {
        self.0.push(Spec { name: name.to_owned(), shape: shape.to_vec(), role });
        Param(self.0.len() - 1)
    }

    /// There is no batch norm. Instead a norm starts at the scale that restores unit variance to a
    /// stream that is the sum of `terms` branches.
    pub fn norm(&mut self, name: &str, channels: usize, terms: usize) -> Norm {
        let scale = Role::Channelwise((terms as f32).sqrt().recip());
        Norm {
            scale: self.add(&format!("{name}.scale"), &[channels], scale),
            shift: self.add(&format!("{name}.shift"), &[channels], BIAS_ROLE),
        }
    }

    /// A convolution between two hidden layers.
    pub fn conv(&mut self, name: &str, side: usize, inputs: usize, outputs: usize) -> Param {
        self.add(name, &[side, side, inputs, outputs], Role::Hidden)
    }

    pub fn dense(&mut self, name: &str, inputs: usize, outputs: usize, role: Role) -> Dense {
        Dense {
            weights: self.add(&format!("{name}.weights"), &[inputs, outputs], role),
            bias: self.add(&format!("{name}.bias"), &[outputs], BIAS_ROLE),
        }
    }

    pub fn into_vec(self) -> Vec<Spec> {
        self.0
    }
}
