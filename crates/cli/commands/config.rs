//! `kosumi config`.

use super::run::Start;
use crate::options::Shared;

pub fn print(start: &Start, shared: &Shared) -> anyhow::Result<()> {
    let overrides = start.choices.overrides(shared)?;
    let threads = rayon::current_num_threads();
    let sizes = overrides.sizes()?;
    let model = start.from.as_ref().map(|name| shared.model(name)).transpose()?;
    let weights = model.map(|model| model.weights_for(sizes));
    let config = overrides.for_new_run(threads, weights.as_ref())?;
    shared.report(config.to_json(), config.to_commented_toml().trim_end())
}
