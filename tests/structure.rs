//! What each crate may link, so that small programs on top of it stay quick to build.

use std::process::Command;

/// The names of all packages that a program links if it uses this `package`.
fn linked_by(package: &str) -> Vec<String> {
    let output = Command::new(env!("CARGO"))
        .args(["tree", "--locked", "--offline", "--edges", "normal", "--prefix", "none"])
        .args(["--package", package])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap();
    tree.lines().filter_map(|line| line.split(' ').next()).map(String::from).collect()
}

#[test]
fn loading_a_net_or_reading_a_run_links_neither_burn_nor_parquet() {
    let is_heavy = |name: &String| name.starts_with("burn") || name == "parquet";
    assert!(linked_by("kosumi-pipeline").iter().any(is_heavy), "the check can fail");
    for package in [
        "kosumi-runs",
        "kosumi-models",
        "kosumi-report",
        "kosumi-evaluator",
        "kosumi-engine",
        "kosumi-web",
    ] {
        let heavy: Vec<_> = linked_by(package).into_iter().filter(is_heavy).collect();
        assert!(heavy.is_empty(), "{package} links {heavy:?}");
    }
}
