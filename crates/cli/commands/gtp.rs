//! `kosumi gtp`.

use clap::Args;
use kosumi_engine::{Engine, Options};
use kosumi_net::CpuNetwork;
use kosumi_player::Player;
use kosumi_rules::Size;

use crate::options::{GameFlags, Shared, Thinking};

#[derive(Args)]
pub struct Gtp {
    /// The network that plays
    #[arg(long)]
    model: String,
    #[command(flatten)]
    thinking: Thinking,
    /// Play hopeless games to the end
    #[arg(long)]
    no_resign: bool,
    /// Let a territory game go on after two passes, as in self-play
    #[arg(long)]
    cleanup_phases: bool,
    #[command(flatten)]
    game: GameFlags,
}

impl Gtp {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let mut options = Options::new(self.game.setup(Size::NINETEEN)?, self.thinking.limit());
        (options.resigns, options.setup.cleanup_phases) = (!self.no_resign, self.cleanup_phases);
        let network = CpuNetwork::new(shared.model(&self.model)?);
        let player = Player::new(
            &network,
            kosumi_player::Options::new(rayon::current_num_threads(), shared.seed()),
        );
        Ok(Engine::new(player, options).serve(std::io::stdin().lock(), std::io::stdout().lock())?)
    }
}
