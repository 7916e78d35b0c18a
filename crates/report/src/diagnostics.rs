//! The signs of a plateau, as the report and TensorBoard show them.

use std::collections::BTreeSet;

use kosumi_runs::{Calibration, Diagnostics, Metrics};
use serde_json::{Value, json};

use crate::page::{groups, mean};

/// Reads one figure from a generation's diagnostics, if they have it.
type Figure = fn(&Diagnostics) -> Option<f64>;

/// The figures of which a generation has one each, by name.
const FIGURES: [(&str, Figure); 6] = [
    ("target_entropy", |all| Some(all.target_entropy.into())),
    ("policy_entropy", |all| Some(all.policy_entropy.into())),
    ("search_divergence", |all| Some(all.search_divergence.into())),
    ("sharp_targets", |all| Some(all.sharp_targets.into())),
    ("overconfidence", |all| all.calibration.overconfidence()),
    ("opening_variety", Diagnostics::opening_variety),
];

/// One generation's `diagnostics` as TensorBoard's scalars, each with its tag.
pub(crate) fn scalars(diagnostics: &Diagnostics) -> Vec<(String, f64)> {
    let mut scalars = Vec::new();
    for (name, figure) in FIGURES {
        scalars.extend(figure(diagnostics).map(|value| (format!("diagnostics/{name}"), value)));
    }
    for (index, bin) in diagnostics.calibration.filled_bins() {
        scalars.push((format!("calibration/won in bin {index}"), bin.actual()));
    }
    for (layer, &ratio) in &diagnostics.update_ratios {
        scalars.push((format!("update_ratio/{layer}"), ratio.into()));
    }
    scalars
}

/// What the page draws, unless none of the `generations` has diagnostics. Each list of numbers has
/// one for each point of the page's curves.
pub(crate) fn for_page(generations: &[Metrics]) -> Option<Value> {
    let measured: Vec<_> = generations.iter().flat_map(|metrics| &metrics.diagnostics).collect();
    if measured.is_empty() {
        return None;
    }
    let curve = |figure: &dyn Fn(&Diagnostics) -> Option<f64>| -> Value {
        let point = |group| mean(group, |metrics| figure(metrics.diagnostics.as_ref()?));
        groups(generations).map(point).collect()
    };
    let figures: Value = FIGURES.iter().map(|(name, figure)| (*name, curve(figure))).collect();
    let layers: BTreeSet<_> = measured.iter().flat_map(|all| all.update_ratios.keys()).collect();
    let layer_curve = |layer: &String| {
        let ratio = |all: &Diagnostics| all.update_ratios.get(layer).copied().map(f64::from);
        (layer.clone(), curve(&ratio))
    };
    let update_ratios: serde_json::Map<_, _> = layers.into_iter().map(layer_curve).collect();
    let (earlier, later) = measured.split_at(measured.len() / 2);
    Some(json!({
        "figures": figures,
        "updateRatios": update_ratios,
        "calibration": {"earlier": pooled_bins(earlier), "later": pooled_bins(later)},
    }))
}

/// The calibration of some generations together. One alone has too few rows to show much.
fn pooled_bins(measured: &[&Diagnostics]) -> Vec<Value> {
    let mut pooled = Calibration::default();
    for diagnostics in measured {
        pooled.pool(&diagnostics.calibration);
    }
    let bins = pooled.filled_bins();
    bins.map(|(_, bin)| json!({"predicted": bin.predicted(), "actual": bin.actual()})).collect()
}
