//! A net, whether it is Kosumi's or a Python function.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use kosumi_models::{Cpu, ExportFormat, Model, built_in, export};
use kosumi_net::{
    Encoder, Evaluator, Inputs, Network, OutputPorts, Outputs, Provenance, Query, evaluate_batch,
};
use kosumi_player::Batch;
use kosumi_rules::{Rules, Size, Symmetry};
use ndarray::ArrayD;
use numpy::{IntoPyArray, PyArrayDyn, PyReadonlyArrayDyn};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use rayon::prelude::*;

use crate::arguments::{seed_or_random, whole};
use crate::callback::Callback;
use crate::count::Count;
use crate::errors::{exception, value_error};
use crate::game::Game;
use crate::threads::{shared_pool, thread_count};
use crate::work::{Caller, wait_for};

const MAX_BATCH: usize = 16384;

/// The policy, the value, the score, the ownership and the lead.
type Ports<'py> = [Option<Bound<'py, PyArrayDyn<f32>>>; 5];

/// What `kosumi.Net` holds.
#[pyclass(module = "kosumi._native", frozen)]
pub struct Net {
    #[pyo3(get)]
    pub name: String,
    kind: Kind,
}

enum Kind {
    Loaded { model: Model, network: Arc<dyn Network>, trained_on: Mutex<Provenance> },
    Callback(Callback),
}

impl Net {
    fn of_model(model: Model) -> Net {
        let name = model.name().to_owned();
        let network = model.clone().network(&Cpu);
        let trained_on = Mutex::new(model.trained_on());
        Net { name, kind: Kind::Loaded { model, network, trained_on } }
    }

    /// The built-in net, which is loaded once.
    pub fn built_in(py: Python) -> PyResult<&'static Net> {
        static BUILT_IN: PyOnceLock<Net> = PyOnceLock::new();
        BUILT_IN.get_or_try_init(py, || Net::load(py, built_in::NAME, None))
    }

    /// Its weights, unless it is a function.
    pub fn model(&self) -> Option<&Model> {
        match &self.kind {
            Kind::Loaded { model, .. } => Some(model),
            Kind::Callback(_) => None,
        }
    }

    /// Its network, for as long as this `caller` waits.
    pub fn network(&self, caller: &Caller) -> Arc<dyn Network> {
        match &self.kind {
            Kind::Loaded { network, .. } => network.clone(),
            Kind::Callback(callback) => callback.network(caller),
        }
    }

    /// Warns, once, of a `size` or of `rules` that it was not trained on.
    pub fn warn_if_unfamiliar(&self, size: Size, rules: Rules, caller: &Caller) {
        let Kind::Loaded { trained_on, .. } = &self.kind else { return };
        let warnings = trained_on
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .unfamiliar_warnings(size, rules);
        warnings.iter().for_each(|warning| caller.warn(&format!("{}: {warning}", self.name)));
    }

    fn outputs<'py>(&self, py: Python<'py>, inputs: &Inputs) -> PyResult<Ports<'py>> {
        let pool = shared_pool(py, thread_count(None)?)?;
        let parts: Vec<Outputs> = wait_for(py, |caller| {
            let network = self.network(caller);
            let len = network.device_batch().unwrap_or(Batch::best_len(inputs.size()));
            let chunks: Vec<_> = inputs.chunks(len).collect();
            let evaluate = |evaluator: &mut Box<dyn Evaluator>, chunk: &Inputs| {
                (!caller.is_cancelled()).then(|| evaluate_batch(&mut **evaluator, chunk))
            };
            let parts: Option<_> = if network.device_batch().is_some() {
                let mut evaluator = network.evaluator();
                chunks.iter().map(|chunk| evaluate(&mut evaluator, chunk)).collect()
            } else {
                pool.install(|| {
                    chunks.par_iter().map_init(|| network.evaluator(), evaluate).collect()
                })
            };
            Ok(parts.unwrap_or_default())
        })?;
        let mut outputs = Outputs::default();
        parts.iter().for_each(|part| outputs.append(part));
        let OutputPorts { policy, value, score, ownership, lead } =
            OutputPorts::of(outputs, inputs.size());
        let array = |port: Option<ArrayD<f32>>| port.map(|port| port.into_pyarray(py));
        Ok([Some(policy), Some(value), score, ownership, lead].map(array))
    }
}

#[pymethods]
impl Net {
    #[staticmethod]
    fn load(py: Python, name: &str, seed: Option<u64>) -> PyResult<Net> {
        py.detach(|| Model::load(name, seed_or_random(seed)).map(Net::of_model)).map_err(exception)
    }

    #[staticmethod]
    fn wrap(function: Py<PyAny>, name: String, batch: i64, pads: bool) -> PyResult<Net> {
        let batch = whole("batch", batch, 1..=MAX_BATCH)?;
        let callback = Callback { function: Arc::new(function), batch, pads };
        Ok(Net { name, kind: Kind::Callback(callback) })
    }

    fn evaluate<'py>(&self, py: Python<'py>, games: Vec<Game>) -> PyResult<Ports<'py>> {
        let size = games.first().ok_or_else(|| value_error("there is no game"))?.0.size();
        if let Some(other) = games.iter().find(|game| game.0.size() != size) {
            let sizes = format!("{size} and {}", other.0.size());
            return Err(value_error(format!("a batch has one board size, and these have {sizes}")));
        }
        let mut inputs = Inputs::new(size);
        py.detach(|| {
            let mut encoder = Encoder::default();
            for Game(game) in &games {
                inputs.push(encoder.encode(game, &Query::new(game)), Symmetry::IDENTITY);
            }
        });
        self.outputs(py, &inputs)
    }

    fn call<'py>(
        &self,
        py: Python<'py>,
        planes: PyReadonlyArrayDyn<f32>,
        globals: PyReadonlyArrayDyn<f32>,
    ) -> PyResult<Ports<'py>> {
        let inputs = Inputs::from_ports(planes.as_array(), globals.as_array());
        self.outputs(py, &inputs.map_err(value_error)?)
    }

    fn count(&self, py: Python, game: Game) -> PyResult<Count> {
        Count::judged_by(py, self, game)
    }

    fn save(&self, py: Python, file: PathBuf) -> PyResult<()> {
        let no_weights = || PyTypeError::new_err(format!("{} has no weights to save", self.name));
        let model = self.model().ok_or_else(no_weights)?;
        let format = ExportFormat::of_file(&file).ok_or_else(|| {
            let advice = "the suffix names no format; end it in .safetensors, .bin.gz or .onnx";
            value_error(format!("{}: {advice}", file.display()))
        })?;
        py.detach(|| export(model.clone(), format, &file)).map(drop).map_err(exception)
    }
}
