//! What each crate may link and embed, so that programs on top of it build, and build quickly.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex::Regex;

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

/// The Rust files at any depth under a `folder`.
fn sources_under(folder: &Path) -> Vec<PathBuf> {
    let mut sources = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            sources.extend(sources_under(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push(path);
        }
    }
    sources
}

#[test]
fn a_crate_embeds_only_files_that_are_packaged_with_it() {
    let inclusion = Regex::new(r#"include_(?:str|bytes)!\(\s*"([^"]+)""#).unwrap();
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates").canonicalize().unwrap();
    let mut checked = 0;
    for entry in crates.read_dir().unwrap() {
        let own_folder = entry.unwrap().path();
        for source in sources_under(&own_folder) {
            let text = std::fs::read_to_string(&source).unwrap();
            let without_tests = text.split("#[cfg(test)]\nmod tests").next().unwrap();
            for found in inclusion.captures_iter(without_tests) {
                let embedded = source.with_file_name("").join(&found[1]).canonicalize().unwrap();
                assert!(embedded.starts_with(&own_folder), "{source:?} embeds {embedded:?}");
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
}

/// The folders under this `folder` that hold a package, as far as `cargo install --git` would look.
fn visible_packages(folder: &Path) -> Vec<PathBuf> {
    let mut packages = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir() && !name.starts_with('.') && !["target", "runs"].contains(&&*name) {
            packages.extend(visible_packages(&path));
            packages.extend(path.join("Cargo.toml").exists().then_some(path));
        }
    }
    packages
}

#[test]
fn installing_from_git_finds_no_other_package_with_a_program() {
    let packages = visible_packages(Path::new(env!("CARGO_MANIFEST_DIR")));
    assert!(!packages.is_empty());
    for package in packages {
        let manifest = std::fs::read_to_string(package.join("Cargo.toml")).unwrap();
        let has_main = ["src/main.rs", "src/bin"].iter().any(|name| package.join(name).exists());
        assert!(!manifest.contains("[[bin]]") && !has_main, "{package:?} has a program");
    }
}
