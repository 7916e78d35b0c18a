//! Weights files: safetensors, with one JSON header under the metadata key `kosumi`.

use std::collections::{BTreeMap, HashMap};
use std::io::{BufReader, Read};
use std::path::Path;

use flate2::Crc;
use flate2::bufread::MultiGzDecoder;
use half::f16;
use ndarray::ArrayD;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use crate::architecture::Architecture;
use crate::bytes::{floats, halves};
use crate::error::WeightsError;
use crate::katago;
use crate::weights::{Provenance, Weights};

/// Version 2 may have tensors in half precision.
const FORMAT_VERSION: u64 = 2;
/// A file in single precision needs none of that, and keeps this version.
const SINGLE_PRECISION_VERSION: u64 = 1;
/// The version of KataGo's input features that a net takes.
const INPUT_VERSION: u32 = 7;
const HEADER_KEY: &str = "kosumi";
/// The name of each tensor of an [`Attachment`] has this prefix in the file.
const ATTACHED_PREFIX: &str = "attached.";
/// A file's format shows in this many of its first bytes.
const SIGNATURE_BYTES: u64 = 9;
/// This leaves room for a checkpoint of the largest net allowed.
const MAX_FILE_BYTES: u64 = 8 << 30;

/// Further state that travels in a weights file, which makes a training checkpoint a model too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attachment {
    /// All of the state that is not tensors.
    pub state: serde_json::Value,
    /// The tensors, by name.
    pub tensors: BTreeMap<String, ArrayD<f32>>,
}

/// How a file stores its numbers.
#[derive(Clone, Copy)]
enum Precision {
    Single,
    Half,
}

impl Precision {
    fn format_version(self) -> u64 {
        match self {
            Precision::Single => SINGLE_PRECISION_VERSION,
            Precision::Half => FORMAT_VERSION,
        }
    }

    fn dtype(self) -> Dtype {
        match self {
            Precision::Single => Dtype::F32,
            Precision::Half => Dtype::F16,
        }
    }

    fn bytes(self, tensor: &ArrayD<f32>) -> Vec<u8> {
        let values = tensor.iter().copied();
        match self {
            Precision::Single => values.flat_map(f32::to_le_bytes).collect(),
            Precision::Half => values.map(f16::from_f32).flat_map(f16::to_le_bytes).collect(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u64,
    input_version: u32,
    architecture: Architecture,
    #[serde(default)]
    trained_on: Provenance,
    /// The checksum of all tensors' bytes, in the order of their names. A program that edits the
    /// tensors may drop it.
    crc32: Option<u32>,
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    attached: serde_json::Value,
}

impl Weights {
    /// Reads Kosumi's weights, a checkpoint, or a KataGo net, whatever the file is called.
    pub fn load(path: &Path) -> Result<Weights, WeightsError> {
        let file = std::fs::File::open(path)?;
        if file.metadata()?.len() > MAX_FILE_BYTES {
            return Err(WeightsError::Unsupported(format!(
                "the file is larger than {} GiB",
                MAX_FILE_BYTES >> 30
            )));
        }
        Weights::read(file)
    }

    /// As [`Weights::load`], from the contents of such a `file`.
    pub fn read(mut file: impl Read) -> Result<Weights, WeightsError> {
        let mut start = Vec::new();
        file.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut start)?;
        let mut whole = BufReader::new(start.as_slice().chain(file));
        match start[..] {
            // Safetensors begins with the length of a JSON header, and that header's first brace.
            [_, _, _, _, 0, 0, 0, 0, b'{'] => {
                let mut bytes = Vec::new();
                whole.read_to_end(&mut bytes)?;
                Ok(Weights::from_bytes(&bytes)?.0)
            }
            // This is the signature of gzip.
            [0x1f, 0x8b, ..] => katago::read(BufReader::new(MultiGzDecoder::new(whole))),
            _ => katago::read(whole),
        }
    }

    /// Reads the contents of a Kosumi weights file.
    pub fn from_bytes(bytes: &[u8]) -> Result<(Weights, Attachment), WeightsError> {
        let damaged =
            |error| WeightsError::Damaged(format!("it is cut short, or not safetensors ({error})"));
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let header = parse_header(header.ok_or(WeightsError::NotANetwork)?)?;
        let views: BTreeMap<String, TensorView> =
            SafeTensors::deserialize(bytes).map_err(damaged)?.tensors().into_iter().collect();
        if header.crc32.is_some_and(|expected| expected != checksum(&views)) {
            return Err(WeightsError::Damaged("its tensors do not match their checksum".into()));
        }

        let specs = header.architecture.layers().specs;
        let tensors = specs.iter().map(|spec| read_tensor(&views, &spec.name));
        let mut weights = Weights::new(header.architecture, tensors.collect::<Result<_, _>>()?)?;
        weights.provenance = header.trained_on;

        let mut attachment = Attachment { state: header.attached, tensors: BTreeMap::new() };
        for name in views.keys() {
            if let Some(short_name) = name.strip_prefix(ATTACHED_PREFIX) {
                attachment.tensors.insert(short_name.to_owned(), read_tensor(&views, name)?);
            }
        }
        Ok((weights, attachment))
    }

    /// The contents of a Kosumi weights file.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.to_bytes_with(&Attachment::default())
    }

    /// The contents of a Kosumi weights file that carries `attachment`.
    pub fn to_bytes_with(&self, attachment: &Attachment) -> Vec<u8> {
        self.encode(attachment, Precision::Single)
    }

    /// As [`Weights::to_bytes`], in half precision and so in half the bytes. This fails if a weight
    /// is too large for that.
    pub fn to_half_bytes(&self) -> Result<Vec<u8>, WeightsError> {
        let mut weights = self.tensors().iter().flatten();
        if let Some(weight) = weights.find(|&&weight| f16::from_f32(weight).is_infinite()) {
            let reason = format!("it has a weight of {weight}, which half precision cannot hold");
            return Err(WeightsError::Unsupported(reason));
        }
        Ok(self.encode(&Attachment::default(), Precision::Half))
    }

    fn encode(&self, attachment: &Attachment, precision: Precision) -> Vec<u8> {
        let names = self.architecture().layers().specs.into_iter().map(|spec| spec.name);
        let attached = (attachment.tensors.iter())
            .map(|(name, tensor)| (format!("{ATTACHED_PREFIX}{name}"), tensor));
        let tensors: Vec<_> = names.zip(self.tensors()).chain(attached).collect();
        let bytes: Vec<_> = tensors.iter().map(|(_, tensor)| precision.bytes(tensor)).collect();
        let mut views = BTreeMap::new();
        for ((name, tensor), bytes) in tensors.into_iter().zip(&bytes) {
            let view = TensorView::new(precision.dtype(), tensor.shape().to_vec(), bytes);
            views.insert(name, view.expect("an array fits its shape"));
        }
        let header = Header {
            format_version: precision.format_version(),
            input_version: INPUT_VERSION,
            architecture: self.architecture().clone(),
            trained_on: self.provenance.clone(),
            crc32: Some(checksum(&views)),
            attached: attachment.state.clone(),
        };
        let header = serde_json::to_string(&header).expect("a header is plain data");
        safetensors::serialize(views, Some(HashMap::from([(HEADER_KEY.to_owned(), header)])))
            .expect("the views are valid")
    }
}

/// Reads the version before the rest, so that a newer file is refused as newer and not as damaged.
fn parse_header(text: &str) -> Result<Header, WeightsError> {
    let damaged = |error: serde_json::Error| {
        WeightsError::Damaged(format!("its header is unreadable ({error})"))
    };
    let header: serde_json::Value = serde_json::from_str(text).map_err(damaged)?;
    if let Some(version) =
        header["format_version"].as_u64().filter(|&version| version > FORMAT_VERSION)
    {
        let reason = format!(
            "its format version is {version}, and this Kosumi reads up to {FORMAT_VERSION}; upgrade Kosumi"
        );
        return Err(WeightsError::Unsupported(reason));
    }
    let header: Header = serde_json::from_value(header).map_err(damaged)?;
    if header.input_version != INPUT_VERSION {
        return Err(WeightsError::Unsupported(format!(
            "it takes version {} inputs",
            header.input_version
        )));
    }
    header.architecture.check()?;
    Ok(header)
}

fn read_tensor(
    views: &BTreeMap<String, TensorView>,
    name: &str,
) -> Result<ArrayD<f32>, WeightsError> {
    let missing = || WeightsError::Damaged(format!("it has no f32 or f16 tensor `{name}`"));
    let view = views.get(name).ok_or_else(missing)?;
    let values = match view.dtype() {
        Dtype::F32 => floats(view.data()).collect(),
        Dtype::F16 => halves(view.data()).collect(),
        _ => return Err(missing()),
    };
    ArrayD::from_shape_vec(view.shape(), values)
        .map_err(|error| WeightsError::Damaged(format!("tensor `{name}`: {error}")))
}

fn checksum(views: &BTreeMap<String, TensorView>) -> u32 {
    let mut crc = Crc::new();
    views.values().for_each(|view| crc.update(view.data()));
    crc.sum()
}
