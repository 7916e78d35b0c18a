//! The command line of `gtp` and `analysis`. It also takes KataGo's spellings, with which other
//! programs start an engine.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use kosumi_engine::{ConfigError, EngineConfig, EngineSettings};
use kosumi_settings::{Changes, Flag, flags};

use crate::options::Usage;
use crate::terminal::note;

/// The flags that KataGo writes with one dash.
const ONE_DASH_FLAGS: [&str; 7] = [
    "-model",
    "-human-model",
    "-config",
    "-override-config",
    "-override-version",
    "-analysis-threads",
    "-quit-without-waiting",
];

#[derive(Args)]
pub struct EngineFlags {
    #[command(flatten)]
    settings: SettingFlags,
    /// A TOML file whose keys are the names of these flags, or one of KataGo's .cfg files; later files
    /// overrule earlier ones
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
    /// Lists of KataGo's keys, as in maxVisits=100,rules=aga
    #[arg(long, hide = true)]
    override_config: Vec<String>,
    /// Accepted for the programs that pass it to KataGo, and ignored
    #[arg(long, hide = true)]
    analysis_threads: Option<u32>,
    /// Accepted for the programs that pass it to KataGo, and ignored
    #[arg(long, hide = true)]
    human_model: Option<PathBuf>,
}

impl EngineFlags {
    /// What these flags and their config files come to. It warns of the keys that are ignored.
    pub fn load(&self) -> anyhow::Result<EngineConfig> {
        let config = EngineConfig::load(&self.config, &self.override_config, &self.settings.0)
            .map_err(failure_or_usage)?;
        if !config.ignored_keys.is_empty() {
            let keys = config.ignored_keys.join(", ");
            note(format_args!("warning: these keys are ignored: {keys}"));
        }
        Ok(config)
    }
}

/// A file that cannot be read is a failure, and everything else is wrong usage.
fn failure_or_usage(error: ConfigError) -> anyhow::Error {
    match error {
        ConfigError::Settings(kosumi_settings::Error::File { .. }) => error.into(),
        mistake => Usage(mistake.to_string()).into(),
    }
}

/// The changes that flags make to the [`EngineSettings`], each of which has a flag of its own name.
#[derive(Default)]
struct SettingFlags(Changes<EngineSettings>);

impl Args for SettingFlags {
    fn augment_args(command: Command) -> Command {
        command
            .args(flags::<EngineSettings>().into_iter().map(argument))
            .mut_arg("reported_version", |argument| argument.alias("override-version"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        SettingFlags::augment_args(command)
    }
}

fn argument(flag: Flag) -> Arg {
    // Clap keeps a flag's name for as long as the program runs.
    let long: &'static str = flag.long.leak();
    let argument = Arg::new(flag.key).long(long).help(flag.help);
    match flag.value_name {
        Some(value_name) => argument.value_name(value_name).allow_negative_numbers(true),
        None => argument.action(ArgAction::SetTrue),
    }
}

impl FromArgMatches for SettingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<SettingFlags, clap::Error> {
        let mut given = SettingFlags::default();
        given.update_from_arg_matches(matches)?;
        Ok(given)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for flag in flags::<EngineSettings>() {
            let text = match flag.value_name {
                Some(_) => matches.get_one::<String>(flag.key).map(String::as_str),
                None => matches.get_flag(flag.key).then_some("true"),
            };
            if let Some(text) = text {
                self.0.put_text(&format!("--{}", flag.long), flag.key, text);
            }
        }
        Ok(())
    }
}

/// A `word` of the command line, with two dashes where KataGo's spelling has one.
pub fn respell(word: OsString) -> OsString {
    match word.to_str() {
        Some(flag) if ONE_DASH_FLAGS.contains(&flag) => format!("-{flag}").into(),
        _ => word,
    }
}
