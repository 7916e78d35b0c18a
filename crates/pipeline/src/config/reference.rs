//! The texts that are written from the declarations of the settings: what `kosumi config` prints,
//! `presets/9x9.toml` and `docs/settings.md`.

use kosumi_settings::{Declaration, listing, markdown};

use super::Config;
use super::overrides::Overrides;
use super::recipe::{
    EARLY_MAX_ROWS, EARLY_MIN_CORE_MINUTES, EARLY_MIN_GAME_SIDE, EARLY_ROWS_PER_CORE_MINUTE,
    EARLY_SIDE, IMPORTED_NET, MATURING, Maturing, OWN_NET, ROWS_PER_THREAD,
    SHIFT_ROWS_PER_CORE_MINUTE, TAUGHT_PACE, TAUGHT_REUSE, TAUGHT_VISITS, TAUGHT_WINDOW,
    TEACHER_ROWS_PER_EFFORT, TIERS, Tier,
};

/// The default preset shows the sized settings as they would be on this many threads.
const PRESET_THREADS: usize = 2;

const LISTING_HEADER: &str = "\
# Settings for `kosumi run FILE`. Those marked \"sized\" were chosen for this board, these
# minutes and cores, and this first net; delete them to let each run choose.
";

const PAGE_INTRODUCTION: &str = r#"# Settings

These are the settings of `kosumi run`, `sweep`, `selfplay` and `train`. [The engine](#the-engine) has its own, at the
end of this page. [Commands](commands.md) lists the flags.

```sh
kosumi config --minutes 480 > mine.toml    # every setting, as that run would have it
kosumi run 9x9 mine.toml --rules japanese --set net.size=6x64+mish
```

Presets and files apply in order, then flags such as `--rules`, then each `--set KEY=VALUE`. A budget flag such as
`--minutes` replaces the whole budget, and `--teacher`, `--problems` and the flags for positions also have the last word.
A run writes all its settings into its `config.toml`, which serves as a preset for repeating it.

- **A file** is TOML of up to 1 MiB, in UTF-8, or in UTF-16 with a byte-order mark. The key `train.batch` is `batch`
  under `[train]`.
- **A range** includes both its ends. A value outside it is refused, with the file and line or the flag that gave it.
- **A table**, whose default is `{}`, has up to 400 entries and is set as a whole: `--set 'mix.sizes={9=1,13=2}'`. A list
  such as `[9, 13]` gives each entry a 1.
- **A sized default** follows the board, the budget, the cores and the first net, as [explained below](#sized-defaults).
- **A schedulable setting** may change with the rows that the run has made: `--set 'selfplay.visits={0=16,2000000=32}'`.
  [Schedules](training.md#schedules) has the details.
"#;

const SIZING_BY_BOARD: &str = "\
### By the board

On boards larger than 9x9, `gate.every` is multiplied by area / 81, unless the gate is strict.
";

impl Config {
    /// These settings as a TOML file in which each has a line of help.
    pub fn to_commented_toml(&self) -> String {
        format!("{LISTING_HEADER}{}", listing(self, |_| false))
    }

    /// The text of the `9x9` preset, which spells out every default that is not sized.
    pub fn default_preset() -> String {
        let config = Overrides::default().for_new_run(PRESET_THREADS, None);
        let config = config.expect("the defaults are valid");
        let minutes = config.run.minutes;
        let is_left_open = |setting: &Declaration| {
            // The version describes a file, and is not something that a preset chooses.
            setting.is_sized() || setting.key() == "format_version"
        };
        format!(
            "# The default recipe: 9x9 Go on a few cores. Every key is here, at its default value.\n\
             # Copy what you want to change into a file of your own, or use --set KEY=VALUE.\n\
             # Keys marked \"sized\" follow the board, the minutes, the cores and --from unless you set them; the\n\
             # values shown are for {minutes} minutes on {PRESET_THREADS} cores, from random weights.\n\n{}",
            listing(&config, is_left_open)
        )
    }

    /// The manual's page on settings, in Markdown.
    pub fn reference_page() -> String {
        let settings = markdown::<Config>();
        let by_budget = sizing_by_budget();
        let by_first_net = sizing_by_first_net();
        format!(
            "{PAGE_INTRODUCTION}{settings}\n## Sized defaults\n\n\
             A new run chooses these only where you have not set them. `kosumi config` shows its choices.\n\n\
             {SIZING_BY_BOARD}\n{by_budget}\n{by_first_net}"
        )
    }
}

fn sizing_by_budget() -> String {
    let mut tiers = String::new();
    for tier in TIERS {
        let Tier { min_effort, first_row, net, visits, batch } = tier;
        tiers += &format!("| {min_effort} | {first_row} | {net} | {visits} | {batch} |\n");
    }
    format!(
        "### By the budget

This applies only to a budget in minutes, so that a run with any other budget is the same on every machine. A run's
*effort* is its minutes times its threads, divided on boards larger than 9x9 by (area / 81)².

| From an effort of | From row | `net.size` | `selfplay.visits` | `train.batch` |
|---|---|---|---|---|
{tiers}
- An untrained net follows the nets and visits of each line that its effort reaches, and has [its own batch](#by-the-rows-made).
  Any other net has the last such line at once.
- `run.rows_per_generation` is {ROWS_PER_THREAD} for each thread.
- For an untrained net, `mix.shift_rows` is {SHIFT_ROWS_PER_CORE_MINUTE} times the minutes times the threads.
- If that product is {EARLY_MIN_CORE_MINUTES} or more, an untrained net gets an `early.size` of {EARLY_SIDE}, and `early.rows` of {EARLY_ROWS_PER_CORE_MINUTE} times it, up to {EARLY_MAX_ROWS}.
  That needs a game with no handicap, on a board whose sides are at least {EARLY_MIN_GAME_SIDE}.
"
    )
}

fn sizing_by_first_net() -> String {
    let kinds = [
        ("untrained", Config::default()),
        ("trained by Kosumi", OWN_NET.config()),
        ("in KataGo's format, or trained from such a net", IMPORTED_NET.config()),
    ];
    let mut rows = String::new();
    for (kind, Config { train, replay, .. }) in kinds {
        rows += &format!(
            "| {kind} | {} | {} | {} | {} |\n",
            train.rate, train.warmup_steps, train.batch, replay.window
        );
    }
    let mut schedules = String::new();
    for Maturing { key, young, rows, mature } in MATURING {
        schedules += &format!("| `{key}` | {young} | {rows} | {mature} |\n");
    }
    format!(
        "### By the first net

A net that `--from` names, and that has learned something, starts gently so that it does not forget it on the first few
games. It also skips the small boards: `early.rows` and `mix.shift_rows` are 0.

| The first net is | `train.rate` | `train.warmup_steps` | The least `train.batch` | `replay.window` |
|---|---|---|---|---|
{rows}
### By the rows made

Under any budget, an untrained net gets these [schedules](training.md#schedules).

| Key | At first | From row | Then |
|---|---|---|---|
{schedules}
### With a teacher

A run with a [teacher](distilling.md) has its last net from the start, no `early.rows`, and a `replay.window` of {TAUGHT_WINDOW}. For the
first half of `teacher.rows`, `selfplay.visits` is {TAUGHT_VISITS} and `train.reuse` is {TAUGHT_REUSE}. `train --teacher` has the same `train.reuse`.
Each row of that first half counts as {TAUGHT_PACE} towards the rows in the table above, and takes as many off the default of `mix.shift_rows`.

Its [effort](#by-the-budget) is {TAUGHT_PACE} times its minutes times its threads, divided on larger boards by area / 81. That holds up to `teacher.rows` / {TEACHER_ROWS_PER_EFFORT},
and where it is more than the effort without a teacher.
"
    )
}
