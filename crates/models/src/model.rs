//! The ways to name a network.

use std::path::Path;
use std::sync::Arc;

use kosumi_net::{Architecture, BySize, Network, Provenance, Weights};
use kosumi_rules::Size;
use kosumi_runs::FileError;
use kosumi_store::Store;

use crate::backend::Backend;
use crate::built_in;
use crate::files::{kept_nets, load_file, net_in};

/// What a model's name stands for: one net, or the [built-in](built_in) ones together.
#[derive(Clone, Debug)]
pub struct Model {
    name: String,
    /// There is at least one net. Those for small boards come first.
    nets: Vec<Weights>,
}

impl Model {
    /// Loads a run's folder (its best net; `FOLDER@latest` and `FOLDER@12` name others), the output
    /// of `train`, a checkpoint, a weights file of Kosumi's or KataGo's, `builtin`, `builtin:NAME`,
    /// or `random:4x48`, whose weights the `seed` fixes.
    pub fn load(name: &str, seed: u64) -> Result<Model, FileError> {
        let nets = match built_in::find(name)? {
            Some(nets) => nets,
            None => vec![load_one(name, seed)?],
        };
        Ok(Model { name: name.into(), nets })
    }

    /// The names that a `name` stands for: one for each net that a folder has kept if it is
    /// `FOLDER@all`, and otherwise itself.
    pub fn expand(name: &str) -> Result<Vec<String>, FileError> {
        match name.strip_suffix("@all") {
            Some(folder) if Store::at(folder).is_folder()? => {
                let numbers = kept_nets(Path::new(folder))?;
                Ok(numbers.iter().map(|number| format!("{folder}@{number}")).collect())
            }
            _ => Ok(vec![name.into()]),
        }
    }

    /// Loads the best net of the `run` in this folder.
    pub fn best_of(run: &Path) -> Result<Model, FileError> {
        Model::of_run(run, "best")
    }

    /// Loads the newest net of the `run` in this folder.
    pub fn latest_of(run: &Path) -> Result<Model, FileError> {
        Model::of_run(run, "latest")
    }

    fn of_run(run: &Path, which: &str) -> Result<Model, FileError> {
        let net = load_file(&net_in(run, Some(which))?)?;
        Ok(Model { name: run.display().to_string(), nets: vec![net] })
    }

    /// The name that the model was loaded by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The model's one net. This fails if it has several.
    pub fn weights(mut self) -> Result<Weights, FileError> {
        if self.nets.len() > 1 {
            let cause = format!("it is more than one net; choose {}", built_in::choices());
            return Err(FileError::invalid(&self.name, cause));
        }
        Ok(self.nets.remove(0))
    }

    /// The net that plays on the largest of these `sizes`.
    pub fn weights_for(mut self, sizes: impl IntoIterator<Item = Size>) -> Weights {
        let side = longest_side(sizes);
        let fits = self.nets.iter().position(|net| longest_known_side(net) >= side);
        self.nets.swap_remove(fits.unwrap_or(self.nets.len() - 1))
    }

    /// The boards and the rules that any of the model's nets was trained on.
    pub fn trained_on(&self) -> Provenance {
        let mut all = self.nets[0].provenance.clone();
        for net in &self.nets[1..] {
            all.sizes.extend(&net.provenance.sizes);
            all.rules.extend(&net.provenance.rules);
        }
        all
    }

    /// Makes the model ready to play. A board goes to the first net that was trained on one as
    /// large, or else to the last.
    pub fn network(mut self, backend: &dyn Backend) -> Arc<dyn Network> {
        let last = backend.network(self.nets.pop().expect("a model has a net"));
        self.nets.into_iter().rfold(last, |large, small| {
            let longest = longest_known_side(&small);
            Arc::new(BySize::new(backend.network(small), longest, large))
        })
    }

    /// A number that changes if any of the model's weights does.
    pub fn checksum(&self) -> u32 {
        checksum(&self.nets)
    }
}

/// A number that changes if any weight of these `nets` does.
pub fn checksum<'a>(nets: impl IntoIterator<Item = &'a Weights>) -> u32 {
    let numbers = nets.into_iter().flat_map(Weights::tensors).flatten();
    numbers.fold(0, |sum, number| crc32c::crc32c_append(sum, &number.to_le_bytes()))
}

fn longest_side(sizes: impl IntoIterator<Item = Size>) -> usize {
    sizes.into_iter().map(|size| size.width().max(size.height())).max().unwrap_or(0)
}

fn longest_known_side(net: &Weights) -> usize {
    longest_side(net.provenance.sizes.iter().copied())
}

fn load_one(name: &str, seed: u64) -> Result<Weights, FileError> {
    if let Some(size) = name.strip_prefix("random:") {
        let architecture: Architecture =
            size.parse().map_err(|cause| FileError::invalid(name, cause))?;
        return Ok(Weights::random(architecture, seed));
    }
    let path = Path::new(name);
    let store = Store::at(name);
    let file = if store.is_folder()? {
        net_in(path, None)?
    } else if path.exists() || store.contains("")? {
        path.to_owned()
    } else if let Some((folder, which)) = name.rsplit_once('@')
        && Store::at(folder).is_folder()?
    {
        net_in(Path::new(folder), Some(which))?
    } else {
        let models = "a run's folder, a weights file, builtin, or random:4x48";
        return Err(FileError::invalid(
            path,
            format!("no such file or folder; a model is {models}"),
        ));
    };
    load_file(&file)
}
