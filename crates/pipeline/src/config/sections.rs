//! The settings that belong to the loop itself. Those of self-play, the search, the window and
//! training are declared in their own crates.

use std::collections::BTreeMap;
use std::path::PathBuf;

use kosumi_net::Architecture;
use kosumi_rules::{Komi, Rules, Size};
use kosumi_settings::{Fault, Value, setting, settings};
use serde::{Deserialize, Serialize};

const MAX_ANCHORS: usize = 32;

settings! {
    /// A run's budget, the length of its generations, and the files that it keeps.
    #[derive(Copy)]
    pub struct RunSettings {
        /// The budget in minutes of work; 0 for no such bound.
        ///
        /// Time asleep or stopped does not count.
        pub minutes: f64 = setting(30.0).within(0..=10_000_000),
        /// The budget in generations; 0 for no such bound.
        pub generations: u32 = setting(0).within(0..=1_000_000),
        /// The budget in rows; 0 for no such bound.
        pub rows: u64 = setting(0),
        /// The budget in self-play's evaluations; 0 for no such bound.
        pub evaluations: u64 = setting(0),
        /// The new rows in a generation, after which the run is saved.
        ///
        /// On several threads, self-play gets a new net up to 16 times in each generation.
        /// With workers, keep it above the rows of one shard from each.
        pub rows_per_generation: u64 = setting(8000).within(1..=10_000_000).sized(),
        /// The games that are kept as SGF from each generation and each match.
        pub saved_games: u64 = setting(4).within(0..=100_000),
        /// How many of the latest nets are kept.
        ///
        /// The first net and every net that played a match are kept too.
        pub kept_nets: u32 = setting(20).within(1..=1_000_000_000),
        /// The size past which the run deletes old files; 0 for no bound.
        ///
        /// It deletes the oldest rows outside the window, then records, then nets, then event
        /// files, until it is 5% below. It never deletes the window, the checkpoints, the metrics,
        /// or the first, best or newest net.
        pub kept_megabytes: f64 = setting(5000.0).within(0..=1_000_000_000_000_i64),
        /// The seed of all random choices; a new run draws one and writes it down.
        pub seed: Option<u32> = setting(None).example("1"),
    }
}

settings! {
    /// The game that a run learns, and in which its nets are tested.
    #[derive(Copy)]
    pub struct GameSettings {
        /// The board: a side from 2 to 19, or both sides, as in "9x13".
        pub size: Size = setting(Size::NINE),
        /// A rule set's name, with any changes, as in "chinese,ko=positional".
        ///
        /// A key such as `game.rules.ko` changes one field of the rules that hold so far.
        pub rules: Rules = setting(Rules::CHINESE).with_fields(change_rule),
        /// White's compensation in points; by default the rule set's.
        pub komi: Option<Komi> = setting(None).example("7.5"),
        /// The black stones that begin on the star points, with White to move.
        pub handicap: usize = setting(0).within(0..=9),
    }
}

fn change_rule(rules: &Value, field: &str, text: &str) -> Result<Value, Fault> {
    let rules = Rules::deserialize(rules.clone()).map_err(Fault::refused)?;
    let changed = rules.with_fields([(field, text)]).map_err(Fault::refused)?;
    Ok(changed.to_string().into())
}

settings! {
    /// The games that begin from positions in records, and not from the empty board.
    pub struct PositionSettings {
        /// A file of records, or an archive or a folder of them; empty for none.
        ///
        /// A run reads it each time that it starts, and its workers must find it at the same path.
        pub folder: PathBuf = setting(PathBuf::new()),
        /// The moves of each record that lead to its position; 0 for all.
        pub moves: usize = setting(0),
        /// The share of self-play's games that begin from these positions.
        pub selfplay_share: f32 = setting(0.5).within(0.0..=1.0),
        /// The share of the gate's and the ratings' games that begin from them.
        pub match_share: f32 = setting(0.0).within(0.0..=1.0),
    }
}

settings! {
    /// The shape of a run's net.
    pub struct NetSettings {
        /// The net's blocks and channels, followed by +nested or +mish if wanted.
        ///
        /// When this names a larger shape, by a schedule or on a run that exists, the net grows in
        /// place. It never shrinks. A run that starts `--from` a model takes that model's shape,
        /// unless you give a schedule.
        pub size: String = setting("4x48+mish".into()).checked_by(check_net_size).sized().scheduled(),
    }
}

fn check_net_size(size: &Value) -> Result<(), Fault> {
    check_architecture(size.as_str().unwrap_or_default())
}

fn check_architecture(size: &str) -> Result<(), Fault> {
    size.parse::<Architecture>().map(drop).map_err(Fault::refused)
}

settings! {
    /// Larger nets, which learn from the same rows until each can take over.
    pub struct GrowSettings {
        /// Each larger net with the rows after which it starts, as in `{ 6x64 = 2000000 }`.
        ///
        /// A name with `+nested` or `+mish` needs quotes.
        pub nets: BTreeMap<String, u64> =
            setting(BTreeMap::new()).table().checked_by(check_larger_nets),
        /// The generations between a larger net's matches against the run's own.
        pub every: u32 = setting(20).within(1..=1_000_000_000),
        /// Whether those matches are at equal time, and not at equal visits.
        ///
        /// At equal time the smaller net gets as many more visits as it is faster. At equal visits
        /// the larger net takes over sooner.
        pub equal_time: bool = setting(true),
    }
}

fn check_larger_nets(nets: &Value) -> Result<(), Fault> {
    let mut sizes = nets.as_table().into_iter().flat_map(|table| table.keys());
    sizes.try_for_each(|size| check_architecture(size))
}

settings! {
    /// Cheaper games at the start of a run, while the net knows too little to gain from better ones.
    #[derive(Copy)]
    pub struct EarlySettings {
        /// Games are early until the run has made this many rows.
        pub rows: u64 = setting(0).sized(),
        /// The board of early games; by default the same as later ones.
        pub size: Option<Size> = setting(None).example("7").sized(),
        /// The most simulations for each move of an early game.
        pub visits: u32 = setting(8).within(1..=100_000),
    }
}

settings! {
    /// Self-play in other processes.
    #[derive(Copy)]
    pub struct WorkerSettings {
        /// Whether the run leaves all self-play to its workers.
        ///
        /// Otherwise it takes in what they send, and plays the rest of each generation itself.
        pub only: bool = setting(false),
        /// The rows that a worker sends at a time, for each of its threads.
        pub shard_rows: u64 = setting(2000).within(1..=1_000_000),
    }
}

/// Which nets self-play may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GateMode {
    /// Self-play uses only nets that passed.
    Strict,
    /// Self-play takes the newest net, and falls back to the best after repeated failures.
    Publish,
    /// Every new net is the best.
    Off,
}

settings! {
    /// The matches in which a new net must show that it is as strong as the best one.
    #[derive(Copy)]
    pub struct GateSettings {
        /// Which nets self-play may use: "publish", "strict" or "off".
        ///
        /// Under "publish" it takes the newest net, and goes back to the best after
        /// `rollback_after` failures. Under "strict" it takes only nets that passed. Under "off"
        /// there are no matches, and the newest net is the best.
        pub mode: GateMode = setting(GateMode::Publish),
        /// The generations between matches.
        ///
        /// Before the first of those, generations 1, 2, 4, 8 and so on have one, though large boards
        /// skip the earliest. The last generation always has one.
        pub every: u32 = setting(40).within(1..=1_000_000_000).sized(),
        /// The visits for each move, in the gate's matches and in those for ratings.
        ///
        /// If it changes, the ratings begin afresh.
        pub visits: u32 = setting(16).within(1..=1_000_000),
        /// A new net that is this many Elo stronger than the best should fail.
        ///
        /// It must be below `elo1`.
        pub elo0: f64 = setting(-50.0).within(-1000..=1000),
        /// A new net that is this many Elo stronger than the best should pass.
        pub elo1: f64 = setting(0.0).within(-1000..=1000),
        /// How often the test may pass a net at `elo0`, or fail one at `elo1`.
        pub error: f64 = setting(0.1).within(1e-6..=0.49),
        /// After this many pairs of games, the evidence so far decides.
        pub max_pairs: u32 = setting(50).within(1..=1_000_000),
        /// The failures in a row that take self-play back to the best net.
        pub rollback_after: u32 = setting(2).within(1..=1_000_000_000),
    }
}

settings! {
    /// The matches that rate a run's nets. They never change what is trained.
    pub struct RatingSettings {
        /// The share of the run's time that rating matches may take.
        pub share: f64 = setting(0.04).within(0.0..=0.5),
        /// The players of fixed strength that nets are rated against.
        ///
        /// "ladder" stands for the ladder's nearest rungs, "gnugo" for GNU Go if it is installed,
        /// and "builtin" for the built-in nets. Any player of `kosumi eval` can be named too, such
        /// as a model or "gtp:COMMAND LINE". There may be up to 32.
        pub anchors: Vec<String> =
            setting(vec![kosumi_evaluator::ladder::NAME.into()]).checked_by(check_anchors),
    }
}

fn check_anchors(anchors: &Value) -> Result<(), Fault> {
    if anchors.as_array().is_some_and(|list| list.len() <= MAX_ANCHORS) {
        return Ok(());
    }
    Err(Fault::refused(format_args!(
        r#"it must be a list of up to {MAX_ANCHORS} players, as in ["random", "gnugo"]"#
    )))
}

settings! {
    /// A stronger net that labels the run's first games.
    pub struct TeacherSettings {
        /// The model whose opinions are the targets of the first games; empty for none.
        pub model: String = setting(String::new()),
        /// The rows after which the run has only its own search to learn from.
        ///
        /// The teacher labels every game for half of them, and then ever fewer.
        pub rows: u64 = setting(4_000_000),
        /// The share of the run's own games that the teacher plays, until it fades.
        ///
        /// It plays from its policy, and shows the positions of good play. The run's own net plays the others, which show
        /// where its mistakes lead.
        pub played_share: f64 = setting(0.5).within(0.0..=1.0),
    }
}

impl TeacherSettings {
    /// The share of the games that the teacher labels, once the run has made so many `rows`.
    pub(crate) fn share_at(&self, rows: u64) -> f64 {
        if self.model.is_empty() || rows >= self.rows {
            return 0.0;
        }
        (2.0 * (1.0 - rows as f64 / self.rows as f64)).min(1.0)
    }
}

settings! {
    /// Problems on which every new net is tested.
    pub struct ProblemSettings {
        /// A file of problems, or an archive or a folder of them; empty for none.
        ///
        /// Each new net answers up to 500 of them with no search, and never learns from them.
        pub folder: PathBuf = setting(PathBuf::new()),
    }
}
