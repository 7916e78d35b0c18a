//! A game between a net and a person. It reads and writes nothing, so the terminal and the page in a
//! browser both play through it.

pub mod commentary;

use kosumi_player::{Action, Level, Limit, MoveChooser, Player, Style};
use kosumi_rules::{Color, Game, Komi, Move, Point, PointSet};

use crate::options::EngineOptions;

const HINT_VISITS: u32 = 200;
/// White's komi in a handicap game, which only prevents a draw.
const HANDICAP_KOMI: f64 = 0.5;

/// A net, a person, and the game that they are in.
pub struct Sitting {
    /// The game so far. It ends at two passes.
    pub game: Game,
    /// The person's colour.
    pub human: Color,
    /// How hard the net tries.
    pub level: Level,
    player: Player,
    options: EngineOptions,
    chooser: MoveChooser,
}

impl Sitting {
    /// A game from the setup in `options`, in which a person has the colour `human`.
    pub fn new(player: Player, mut options: EngineOptions, human: Color, level: Level) -> Sitting {
        options.setup.cleanup_phases = false;
        let game = Game::new(options.setup);
        let chooser = MoveChooser::new(options.seed);
        Sitting { game, human, level, player, options, chooser }
    }

    /// The komi that goes with a `handicap`, unless that is the rule set's. A handicap of one is the
    /// first move, with no komi to pay for it.
    pub fn komi_for(handicap: usize) -> Option<Komi> {
        (handicap > 0).then(|| Komi::nearest(HANDICAP_KOMI))
    }

    /// Takes over a later or an earlier state of the `game`, which is kept elsewhere.
    pub fn follow(&mut self, game: Game) {
        if !self.game.moves().eq(game.moves().take(self.game.turn())) {
            self.chooser.reset();
        }
        self.game = game;
    }

    /// Whatever in the game is new to the net. Each warning is given once.
    pub fn warnings(&mut self) -> Vec<String> {
        self.options.unfamiliar_warnings(&self.game)
    }

    /// Has the net take its turn. Its search ends early if `must_stop` says so.
    pub fn own_turn(&mut self, must_stop: impl FnMut() -> bool) -> Action {
        let mut style = self.options.style();
        style.temperature = self.level.temperature();
        // A beginner learns more from finishing a game.
        style.resigning = style.resigning.filter(|_| style.temperature.is_none());
        let action = self.think(self.options.limit.unwrap_or(self.level.limit()), style, must_stop);
        if let Action::Play(mv) = action {
            self.game.play_unchecked(mv);
        }
        action
    }

    /// What the net would play for the side to move.
    pub fn hint(&mut self, must_stop: impl FnMut() -> bool) -> Move {
        match self.think(Limit::visits(HINT_VISITS), Style::default(), must_stop) {
            Action::Play(mv) => mv,
            Action::Resign => Move::Pass,
        }
    }

    fn think(&mut self, limit: Limit, style: Style, must_stop: impl FnMut() -> bool) -> Action {
        let mut request = self.options.request(self.game.to_move());
        request.limit = limit;
        self.player.search(&self.game, &request, must_stop);
        self.chooser.choose(&mut self.player, &self.game, &request, style)
    }

    /// Goes back to before the person's last move, if they have made one.
    pub fn take_back(&mut self) -> bool {
        let own = self.game.moves().enumerate().filter(|(_, (color, _))| *color == self.human);
        let turn = own.last().map(|(turn, _)| turn);
        self.chooser.reset();
        turn.map(|turn| self.game.rewind_to(turn)).is_some()
    }

    /// The stones that the net takes for dead in the finished game.
    pub fn dead_stones(&mut self) -> PointSet {
        self.player.judge(&self.game, Player::JUDGING).verdict.dead
    }

    /// The `dead` stones of a `game` once the chain on a `point` has changed sides, if there is one and
    /// the rules let it be disputed.
    pub fn disputed(game: &Game, dead: PointSet, point: Point) -> Option<PointSet> {
        let chain = game.board().chain(point);
        let changed = if dead.contains(point) { dead - chain } else { dead | chain };
        (game.rules().removes_dead_stones() && !chain.is_empty()).then_some(changed)
    }
}
