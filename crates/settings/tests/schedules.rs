//! Settings that change in steps.

use kosumi_settings::{Changes, bare_listing, section, setting, settings, settings_at};

settings! {
    /// A section whose settings may all follow schedules.
    pub struct Train {
        /// The samples in one step.
        pub batch: u32 = setting(64).within(1..=1000),
        /// The learning rate.
        pub rate: f32 = setting(0.5).within(0.0..=1.0),
    }
}

settings! {
    /// All settings.
    pub struct All {
        /// A setting that keeps one value.
        pub seed: u32 = setting(0),
        /// How a net is trained.
        pub train: Train = section().scheduled(),
        ..schedules
    }
}

fn set(assignments: &[&str]) -> Result<All, String> {
    let mut changes = Changes::default();
    assignments.iter().for_each(|assignment| changes.set(assignment).unwrap());
    changes.apply(&All::default()).map_err(|error| error.to_string())
}

fn read(text: &str) -> Result<All, String> {
    let mut changes = Changes::default();
    changes.add_toml("mine.toml", text).unwrap();
    changes.apply(&All::default()).map_err(|error| error.to_string())
}

fn batches(assignments: &[&str]) -> [u32; 4] {
    let all = set(assignments).unwrap();
    [0, 299, 300, 2000].map(|count| settings_at(&all, count).train.batch)
}

#[test]
fn each_value_holds_from_its_count_on() {
    assert_eq!(batches(&["train.batch={0=8,2000=32,300=16}"]), [8, 8, 16, 32]);
}

#[test]
fn the_plain_value_before_a_schedule_serves_until_its_first_entry() {
    assert_eq!(batches(&["train.batch={300=16}"]), [64, 64, 16, 16]);
    assert_eq!(batches(&["train.batch=7", "train.batch={300=16}"]), [7, 7, 16, 16]);
}

#[test]
fn a_later_value_replaces_the_whole_schedule_and_a_later_schedule_all_from_its_first_entry() {
    let after = |later| batches(&["train.batch={0=8,300=16}", later]);
    assert_eq!(after("train.batch=7"), [7; 4]);
    assert_eq!(after("train.batch={0=7,2000=9}"), [7, 7, 7, 9]);
    assert_eq!(after("train.batch={299=9}"), [8, 9, 9, 9]);
    assert_eq!(after("train.batch={2000=9}"), [8, 8, 16, 9]);
}

#[test]
fn every_way_to_write_a_schedule_gives_the_same_settings() {
    let expected = set(&["train.rate={0=0.05,2000=1}"]).unwrap();
    for text in [
        "[train]\nrate = { 0 = 0.05, 2_000 = 1.0 }",
        "[train.rate]\n2_000 = 1\n0 = 0.05",
        &bare_listing(&expected),
    ] {
        assert_eq!(read(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn mistakes_are_refused_with_their_place() {
    for (text, phrase) in [
        ("train.batch = { 0 = 8, 5 = 0 }", "cannot be 0 from 5 on: it must be from 1 to 1000"),
        ("train.batch = { 5 = 1.5 }", "cannot be 1.5 from 5 on"),
        ("train.batch = { soon = 8 }", "`soon` is not one"),
        ("train.batch = { -5 = 8 }", "`-5` is not one"),
        ("train.batch = { 1000 = 8, 1_000 = 9 }", "two entries for 1000"),
        ("train.batch = {}", "needs an entry"),
        ("seed = { 0 = 1, 5 = 2 }", "cannot follow a schedule"),
    ] {
        let refusal = read(&format!("\n{text}")).unwrap_err();
        assert!(refusal.starts_with("mine.toml, line 2") && refusal.contains(phrase), "{refusal}");
    }
    assert!(set(&["train.batch.5=8"]).unwrap_err().contains("set as a whole"));
}
