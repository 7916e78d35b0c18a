//! `--device`. With the `wgpu` feature these run on any Vulkan driver, Mesa's software one included.

mod common;

use std::process::Command;

use common::{Folder, json, typed};
use serde_json::Value;

#[test]
#[cfg(not(feature = "cuda"))]
fn a_device_that_was_not_built_in_says_how_to_get_it() {
    use common::assert_fails;

    let folder = Folder::new();
    let run = folder.path("run");
    let line = words!["run", "gpu", "--dir", run, "--device", "cuda"];
    assert_fails(line, 1, &["built without cuda", "--features cuda"]);
    assert!(!std::path::Path::new(&run).exists());
    assert_fails(words!["bench", "infer", "--device", "tpu"], 2, &["cpu, wgpu, cuda"]);
}

#[test]
fn the_gpu_preset_stacks_on_a_boards() {
    let [board, both] =
        ["19x19", "gpu"].map(|last| json(words!["config", "19x19", last, "--threads", "2"]));
    assert_eq!((&both["game"], &both["mix"]["sizes"]), (&board["game"], &board["mix"]["sizes"]));
    assert!(both["train"]["batch"].as_u64() > board["train"]["batch"].as_u64());
}

#[test]
#[cfg(feature = "cuda")]
fn cuda_without_a_card_says_so_in_one_line() {
    let mut command = typed("bench infer --device cuda");
    let done = command.env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    let message = String::from_utf8(done.stderr).unwrap();
    assert_eq!((done.status.code(), message.lines().count()), (Some(1), 1), "{message}");
    assert!(message.contains("NVIDIA's driver"), "{message}");
}

/// What a `command` that must succeed prints with `--json`.
fn result_of(command: &mut Command) -> Value {
    let done = command.arg("--json").output().unwrap();
    assert!(done.status.success(), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

/// Checks that `bench device` with these `flags` finds no more than rounding in a tiny net, and
/// times everything.
fn assert_device_is_sound(flags: &str) {
    let tiny = "--model random:3x16 --size 5 --seed 1 --threads 1 --seconds 0.01 --minutes 1000";
    let report = result_of(&mut typed(&format!("bench device {tiny} {flags}")));
    assert_eq!(report["passed"], true, "{report}");
    let [net] = &report["nets"].as_array().unwrap()[..] else { panic!("{report}") };
    for compared in ["single_outputs", "gradients"] {
        let checks = net["checks"].as_array().unwrap();
        let check = checks.iter().find(|check| check["compared"] == compared).unwrap();
        // Two ways to compute a net never round alike, so an error of 0 would show that only one ran.
        let error = check["error"].as_f64().unwrap();
        assert!(0.0 < error && error < 1e-3, "{report}");
    }
    for speed in ["inference_per_second", "selfplay_per_second", "training_per_second"] {
        assert!(net[speed].as_f64() > Some(0.0), "{report}");
    }
}

#[test]
fn bench_device_checks_and_times_the_cpu() {
    assert_device_is_sound("--device cpu");
}

#[test]
fn bench_device_checks_both_nets_even_with_no_time_to_time_them() {
    let line = "bench device --device cpu --size 2 --minutes 0.001 --seed 1 --threads 1";
    let done = typed(line).output().unwrap();
    let text = String::from_utf8(done.stdout).unwrap();
    assert!(done.status.success(), "{text}");
    assert!(text.contains("4x48+mish on 2") && text.contains("10x128 on 2"), "{text}");
    assert_eq!(
        (text.matches("agree:").count(), text.matches("not timed").count()),
        (4, 6),
        "{text}"
    );
}

#[cfg(feature = "wgpu")]
mod wgpu {
    use kosumi_net::Weights;

    use super::common::{Gtp, fed};
    use super::*;

    const NET: &str = "--set net.size=2x16";

    fn succeeds(line: &str) -> Value {
        result_of(&mut typed(line))
    }

    fn distance(a: &[f32], b: &[f32]) -> f32 {
        assert_eq!(a.len(), b.len());
        a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn outputs_match_the_cpus() {
        let [found, expected, other] =
            [("wgpu", 1), ("cpu", 1), ("cpu", 2)].map(|(device, seed)| {
                let flags = format!("--device {device} --device-batch 4 --seed {seed}");
                let mut engine =
                    Gtp::start(typed(&format!("gtp --model random:2x16 --size 5 {flags}")));
                ["play b c3", "play w c4"].iter().for_each(|line| _ = engine.ask(line));
                let said = engine.ask("kata-raw-nn 0");
                let (values, maps) = said.split_once("whiteLead").unwrap();
                let words = [values, maps.split_once("policy").unwrap().1].join(" ");
                let numbers = words.split_whitespace().filter_map(|word| word.parse::<f32>().ok());
                numbers.filter(|number| !number.is_nan()).collect::<Vec<_>>()
            });
        let error = distance(&found, &expected);
        let scale = distance(&other, &expected);
        assert!(found.len() > 50 && error < 0.01 * scale, "off by {error}; another net by {scale}");
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn bench_device_checks_and_times_it() {
        assert_device_is_sound("--device wgpu --device-batch 4");
    }

    /// An engine on the GPU with a `model`, and these further `flags`.
    fn engine(model: &str, flags: &str) -> Command {
        typed(&format!(
            "gtp --model {model} --size 5 --seed 1 --device wgpu --device-batch 1 {flags}"
        ))
    }

    /// What an `engine` prints, on stdout and on stderr, when it evaluates an empty board.
    fn evaluation(engine: Command) -> (String, String) {
        let done = fed(engine, "kata-raw-nn 0\n");
        let said = String::from_utf8(done.stdout).unwrap();
        let warned = String::from_utf8(done.stderr).unwrap();
        assert!(done.status.success() && said.contains("whiteWin"), "{said}{warned}");
        (said, warned)
    }

    #[test]
    #[ignore = "needs a Vulkan driver that has half precision"]
    fn the_precision_can_be_asked_for() {
        let [auto, half, single] = ["auto", "half", "single"].map(|precision| {
            evaluation(engine("random:2x16", &format!("--device-precision {precision}")))
        });
        assert_eq!(auto, half);
        assert_ne!(half, single);
    }

    #[test]
    #[ignore = "needs a Vulkan driver that has half precision"]
    fn a_net_that_overflows_half_precision_plays_in_single_with_a_warning() {
        let small = Weights::random("2x16".parse().unwrap(), 1);
        let layers = small.architecture().layers();
        let mut tensors = small.tensors().to_vec();
        tensors[layers.stem.0] *= 1e6;
        tensors[layers.tip.scale.0] *= 1e-6;
        let large = Weights::new(small.architecture().clone(), tensors).unwrap();
        let folder = Folder::new();
        let file = folder.path("large.safetensors");
        std::fs::write(&file, large.to_bytes()).unwrap();

        let (said, warned) = evaluation(engine(&file, ""));
        assert_eq!(warned.matches("so it plays in single precision").count(), 1, "{warned}");
        assert_eq!(said, evaluation(engine(&file, "--device-precision single")).0);
    }

    #[test]
    #[cfg(target_os = "linux")]
    #[ignore = "needs a Vulkan driver"]
    fn kernels_are_tuned_once_and_kept_in_the_users_cache_if_there_is_one() {
        let folder = Folder::new();
        // CubeCL's own default would be a `target` beside this file.
        let project = folder.path("project");
        std::fs::create_dir(&project).unwrap();
        let manifest = format!("{project}/Cargo.toml");
        std::fs::write(&manifest, "").unwrap();
        let tunes = |cache: &str| {
            let mut engine = engine("random:1x16", "");
            engine
                .current_dir(&project)
                .env("XDG_CACHE_HOME", cache)
                .env("CUBECL_DEBUG_LOG", "stderr");
            evaluation(engine).1.contains("Fastest result")
        };

        let cache = folder.path("cache");
        assert!(tunes(&cache));
        assert!(!tunes(&cache));
        let unwritable = format!("{manifest}/cache");
        assert!(tunes(&unwritable));
        assert_eq!(std::fs::read_dir(&project).unwrap().count(), 1);
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn a_training_step_matches_the_cpus() {
        let folder = Folder::new();
        let rows = folder.path("rows");
        succeeds(&format!(
            "selfplay --model random:1x16 --size 5 --games 1 --visits 2 --out {rows} --seed 1 --threads 1 --device cpu"
        ));
        let [found, expected, before] =
            [("wgpu", 1), ("cpu", 1), ("cpu", 0)].map(|(device, steps)| {
                let out = folder.path(&format!("{device}-{steps}"));
                let flags = format!("--device {device} --steps {steps} --set train.batch=8 {NET}");
                succeeds(&format!("train {rows} --out {out} --seed 1 {flags}"));
                let weights =
                    Weights::load(format!("{out}/nets/000001.safetensors").as_ref()).unwrap();
                weights.tensors().iter().flatten().copied().collect::<Vec<_>>()
            });
        let error = distance(&found, &expected);
        let step = distance(&before, &expected);
        assert!(error < 0.02 * step, "off by {error} in a step of {step}");
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn a_run_turns_a_generation_and_goes_on_without_its_gpu() {
        let folder = Folder::new();
        let small = "--size 4 --generations 1 --set run.rows_per_generation=8 --set selfplay.visits=2 \
            --set train.batch=4 --set train.reuse=0.05 --set gate.max_pairs=1 --set gate.visits=1 \
            --set rating.share=0 --set net.size=1x16 --set replay.held_out=0";
        let first = folder.run("run", &format!("{small} --device wgpu --device-batch 4"));
        assert!(first["origins"][0]["kernel"].as_str().unwrap().starts_with("wgpu"), "{first}");
        assert!(first["generation"] == 1 && first["steps"] != 0, "{first}");
        assert_eq!(folder.run("run", "--generations 1 --device cpu")["generation"], 2);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_missing_driver_is_an_error_that_says_what_to_install() {
        let mut command = typed("bench infer --device wgpu");
        let done = command.env("CUBECL_WGPU_DEFAULT_DEVICE", "VirtualGpu(7)").output().unwrap();
        let message = String::from_utf8(done.stderr).unwrap();
        assert!(done.status.code() == Some(1) && message.contains("driver"), "{message}");
    }

    #[test]
    #[ignore = "needs a Vulkan driver"]
    fn running_out_of_memory_names_the_setting_to_lower() {
        let folder = Folder::new();
        let rows = folder.path("rows");
        let out = folder.path("out");
        succeeds(&format!(
            "selfplay --model random:1x16 --size 19 --games 1 --visits 1 --out {rows} --device cpu"
        ));
        let line = format!(
            "train {rows} --out {out} --steps 1 --set net.size=1x512 --set train.batch=4096"
        );
        let done = typed(&format!("{line} --device wgpu --device-batch 4096")).output().unwrap();
        let message = String::from_utf8(done.stderr).unwrap();
        assert!(
            done.status.code() == Some(1) && message.contains("lower --device-batch"),
            "{message}"
        );
    }
}
