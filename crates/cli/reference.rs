//! Keeps the files that are generated from the code up to date.

use std::path::Path;
use std::{env, fs};

use clap::builder::StyledStr;
use clap::{Arg, Command};
use kosumi_engine::EngineSettings;
use kosumi_pipeline::Config;

/// If this environment variable is set, the test writes the files before it compares them.
const REGENERATE: &str = "KOSUMI_REGENERATE";

const INTRODUCTION: &str = "\
# Commands

`kosumi help COMMAND` prints what this page says of a command. [Settings](settings.md) lists the keys that `--set` takes.

Results go to stdout, and progress and warnings to stderr. The exit code is 0 for success, 1 for a failure, 2 for wrong usage, and 3 for a net that fails `eval --gate`.
";

#[test]
fn generated_files_are_up_to_date() {
    let command = format!("{REGENERATE}=1 cargo test --bin kosumi generated");
    let notice = format!("Generated from the code. To bring it up to date: {command}");
    let files = [
        ("docs/commands.md", format!("<!-- {notice} -->\n\n{}", commands_page())),
        ("docs/settings.md", format!("<!-- {notice} -->\n\n{}", settings_page())),
        ("crates/pipeline/presets/9x9.toml", format!("# {notice}\n\n{}", Config::default_preset())),
    ];
    for (name, expected) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        if env::var_os(REGENERATE).is_some() {
            fs::write(&path, &expected).unwrap();
        }
        let found = fs::read_to_string(&path).unwrap_or_default();
        assert!(found == expected, "{name} is out of date; run `{command}`");
    }
}

/// The manual's page on settings: those of a run, and then those of the engine.
fn settings_page() -> String {
    format!("{}\n{}", Config::reference_page(), EngineSettings::reference_section())
}

/// The manual's page on commands. It is made from clap's definitions and not from `--help`, whose
/// lines wrap to the terminal.
fn commands_page() -> String {
    let mut kosumi = kosumi::command().disable_help_subcommand(true);
    kosumi.build();
    let commands = descendants(&kosumi);

    let mut page = format!("{INTRODUCTION}\n{}\n\n| Command | Does |\n|---|---|\n", kosumi::MODELS);
    for command in &commands {
        let name = full_name(command);
        let anchor = name.replace(' ', "-");
        page += &format!("| [`{name}`](#{anchor}) | {} |\n", cell(command.get_about()));
    }
    page += "\n## Flags for every command\n";
    page += &argument_table(kosumi.get_arguments().filter(|argument| argument.is_global_set()));
    for command in commands {
        page += &command_section(command);
    }
    page
}

/// The commands under a `parent`, each followed by those under it.
fn descendants(parent: &Command) -> Vec<&Command> {
    let mut commands = Vec::new();
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set()) {
        commands.push(command);
        commands.extend(descendants(command));
    }
    commands
}

/// The words that start a `command`, such as `kosumi sgf info`.
fn full_name(command: &Command) -> &str {
    command.get_bin_name().expect("building a command names those under it")
}

fn command_section(command: &Command) -> String {
    let about = command.get_long_about().or(command.get_about());
    let usage = command.clone().render_usage().to_string();
    let mut section = format!(
        "\n## {}\n\n{}.\n\n```text\n{usage}\n```\n",
        full_name(command),
        cell(about).trim_end_matches('.')
    );
    let is_own = |argument: &&Arg| !argument.is_global_set() && argument.get_id() != "help";
    section += &argument_table(command.get_arguments().filter(is_own));
    if let Some(after_help) = command.get_after_help() {
        // The top of the page says once what a MODEL is.
        let examples = after_help.to_string().replace(kosumi::MODELS, "");
        section += &format!("\n```text\n{}\n```\n", examples.trim());
    }
    section
}

/// A table of the `arguments` that are not hidden, or nothing if there are none.
fn argument_table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let rows: String = arguments.filter(|argument| !argument.is_hide_set()).map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

fn row(argument: &Arg) -> String {
    let mut meaning = cell(argument.get_long_help().or(argument.get_help()));
    if argument.get_action().takes_values() {
        let choices = argument.get_possible_values();
        let choices: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
        if !choices.is_empty() {
            meaning += &format!(" [one of: {}]", choices.join(", "));
        }
        for default in argument.get_default_values() {
            meaning += &format!(" [default: {}]", default.display());
        }
    }
    let spelling = argument.to_string().replace('|', r"\|");
    format!("| `{spelling}` | {meaning} |\n")
}

/// Some `help` on one line, as it can stand in a table.
fn cell(help: Option<&StyledStr>) -> String {
    let help = help.map(StyledStr::to_string).unwrap_or_default();
    help.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', r"\|")
}
