//! The style and the scripts that every page shares. The scripts are plain ones, to be joined in order.

use serde_json::Value;

/// Colours, type, charts and tables.
pub const STYLE: &str = include_str!("../page/report.css");
/// Elements and charts. The other scripts need it.
pub const CHARTS: &str = include_str!("../page/chart.js");
/// A board.
pub const BOARD: &str = include_str!("../page/board.js");
/// The charts and tables of one run or several, each as its [overview](crate::overview) has it.
pub const RUNS: &str = include_str!("../page/runs.js");

/// The `data` as the text of a script element. With no `<` in it, nothing in it can end that element.
pub fn embedded(data: &Value) -> String {
    data.to_string().replace('<', "\\u003c")
}
