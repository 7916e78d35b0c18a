//! The examples that end each command's `--help`.

pub const KOSUMI: &str = "Examples:
  kosumi run                      learns 9x9 for 30 minutes, in runs/001
  kosumi play --model runs/001    a game against the result
  kosumi play                     a game against a built-in net
  kosumi help run                 every flag of a command";

pub const RUN: &str = "Examples:
  kosumi run --minutes 15
  kosumi run --dir runs/001                 goes on after a stop
  kosumi run --dir runs/001 --minutes 60    an hour more
  kosumi run mine.toml --rules japanese --set net.size=6x64+mish
  kosumi run 13x13 --from runs/001 --minutes 60
  kosumi run --teacher b10c128.bin.gz
  kosumi run --fork runs/001 --dir deeper --minutes 10 --set selfplay.visits=32";

pub const WORKER: &str = "Examples:
  kosumi run --dir /shared/go --set workers.only=true    on one machine
  kosumi worker /shared/go                               on each of the others
  kosumi worker s3://my-bucket/go                        with the keys in AWS_ variables";

pub const STATUS: &str = "Examples:
  kosumi status runs/001 --json";

pub const REPORT: &str = "Examples:
  kosumi report runs/001";

pub const CONFIG: &str = "Examples:
  kosumi config --minutes 480 > mine.toml
  kosumi config runs/001/config.toml";

pub const SERVE: &str = "Examples:
  kosumi serve
  kosumi serve runs/001 --port 9000 --no-open
  kosumi serve experiments --host 0.0.0.0";

pub const REVIEW: &str = "Examples:
  kosumi review game.sgf --out reviewed.sgf
  kosumi review my-games --out review.html --model net.bin.gz --visits 50";

pub const PLAY: &str = "Examples:
  kosumi play
  kosumi play --model runs/001 --handicap 2";

pub const GTP: &str = "Examples:
  kosumi gtp --seconds 2
  kosumi gtp --model runs/001 --size 9";

pub const ANALYSIS: &str = "Examples:
  kosumi analysis < queries.jsonl";

pub const EVAL: &str = "Examples:
  kosumi eval runs/001 'gtp:gnugo --mode gtp --chinese-rules' --visits 200
  kosumi eval runs/001,visits=100 runs/002,seconds=0.1 random --games 50
  kosumi eval runs/001 ladder --visits 16
  kosumi eval runs/001@all --visits 16 --games 40 --dir progress
  kosumi eval runs/002 runs/001 --positions my-openings
  kosumi eval candidate champion --gate && echo passed";

pub const SWEEP: &str = "Examples:
  kosumi sweep --dir rates --minutes 5 --vary train.rate=0.001,0.01
  kosumi sweep --dir late --fork runs/001 --minutes 5 --vary selfplay.visits=32,64 --resign
  kosumi sweep --dir baseline --rows 200000 --variant alphazero --anchor 'gtp:gnugo --mode gtp'";

pub const SGF: &str = "Examples:
  kosumi sgf info game.sgf
  kosumi sgf score game.sgf";

pub const SELFPLAY: &str = "Examples:
  kosumi selfplay --model runs/001 --out games --games 100
  kosumi selfplay 19x19 --model builtin --out games --minutes 10";

pub const ROWS: &str = "Examples:
  kosumi rows games.tar.xz --out data --size 19 --min-rank 5d
  kosumi rows games.zip --out taught --teacher b10c128.bin.gz --visits 50";

pub const TEST: &str = "Examples:
  kosumi test builtin pro-games.zip
  kosumi test runs/001@all pro-games --size 9 --csv > curve.csv
  kosumi test runs/001 runs/002 tsumego --visits 200";

pub const TRAIN: &str = "Examples:
  kosumi train runs/001/rows --out student --set net.size=2x32+mish --steps 500
  kosumi train runs/001/rows --out trial --set net.size=6x64+mish --minutes 2
  kosumi train games.tar.gz --out human --size 19 --epochs 3 --validate recent-games
  kosumi train games.zip runs/001 --weights 3,1 --out student --teacher b10c128.bin.gz";

pub const EXPORT: &str = "Examples:
  kosumi export runs/001 --out net.bin.gz
  kosumi export builtin:general --out net.onnx";

pub const FEATURES: &str = "Examples:
  kosumi features game.sgf --out game.npz";

pub const BENCH: &str = "Examples:
  kosumi bench selfplay --model random:4x48 --seconds 10
  kosumi bench device --device gpu";

pub const COMPLETIONS: &str = "Examples:
  source <(kosumi completions bash)
  kosumi completions fish > ~/.config/fish/completions/kosumi.fish";

/// What a MODEL is, for the commands that take one.
/// What a MODEL is, as the help of several commands says.
pub const MODELS: &str = "A MODEL is a run's folder (its best net; DIR@latest and DIR@12 name \
    others), a checkpoint, a weights file of Kosumi's or KataGo's, random:4x48, or builtin, which \
    is builtin:9x9 on boards that fit in 9x9 and builtin:general on others.";

/// The end of the help of a command that takes a MODEL: what that is, and then its `examples`.
pub fn with_models(examples: &str) -> String {
    format!("{MODELS}\n\n{examples}")
}
