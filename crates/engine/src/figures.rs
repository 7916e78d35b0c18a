//! A search's numbers under the names that Go programs know from KataGo.

use kosumi_net::Value;
use kosumi_player::{Analysis, Candidate, Forecast, Variation};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Figure {
    Whole(u32),
    Real(f32),
}

use Figure::{Real, Whole};

/// The root's figures, for its mover or for the `opponent`.
pub(crate) fn of_root(analysis: &Analysis, opponent: bool) -> Vec<(&'static str, Figure)> {
    let mut figures = vec![("visits", Whole(analysis.visits))];
    figures.extend(outlook(analysis.value, analysis.utility, &analysis.forecast, opponent));
    figures.push(("weight", Real(analysis.weight)));
    figures
}

/// The figures of the move at this place in the `order`, for the root's mover or for the `opponent`.
pub(crate) fn of_move(
    Variation { candidate, forecast, .. }: &Variation,
    order: usize,
    opponent: bool,
) -> Vec<(&'static str, Figure)> {
    let &Candidate { visits, weight, value, utility, lower_bound, prior, .. } = candidate;
    let sign = if opponent { -1.0 } else { 1.0 };
    let doubt = utility - lower_bound;
    let mut figures = vec![("visits", Whole(visits)), ("edgeVisits", Whole(visits))];
    figures.extend(outlook(value, utility, forecast, opponent));
    figures.extend([
        ("prior", Real(prior)),
        ("lcb", Real((1.0 + sign * (value.expected_result() - doubt)) / 2.0)),
        ("utilityLcb", Real(sign * lower_bound)),
        ("weight", Real(weight)),
        ("order", Whole(order as u32)),
    ]);
    figures
}

fn outlook(
    value: Value,
    utility: f32,
    forecast: &Forecast,
    opponent: bool,
) -> [(&'static str, Figure); 6] {
    let value = if opponent { -value } else { value };
    let utility = if opponent { -utility } else { utility };
    [
        ("utility", Real(utility)),
        ("winrate", Real(value.win_rate())),
        ("scoreMean", Real(value.lead)),
        ("scoreStdev", Real(forecast.spread)),
        ("scoreLead", Real(value.lead)),
        ("scoreSelfplay", Real(value.score)),
    ]
}

/// Figures that are reported only on request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extras {
    pub root: Grids,
    pub moves: Grids,
    pub pv_visits: bool,
    pub pv_edge_visits: bool,
}

/// Which figures for every point are reported.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Grids {
    pub ownership: bool,
    pub ownership_stdev: bool,
}

impl Extras {
    /// The requested figures that hold a number for each move of a `variation`.
    pub fn of_line(&self, variation: &Variation) -> Vec<(&'static str, Vec<u32>)> {
        let line = variation.line_visits.iter();
        let positions = || ("pvVisits", line.clone().map(|visits| visits.position).collect());
        let edges = || ("pvEdgeVisits", line.clone().map(|visits| visits.edge).collect());
        self.pv_visits.then(positions).into_iter().chain(self.pv_edge_visits.then(edges)).collect()
    }
}
