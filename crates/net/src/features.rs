//! The network's inputs: KataGo's version 7 features. `docs/network.md` lists them.

use kosumi_rules::{
    Board, Game, KoRule, LadderMemory, Ladders, Liberties, Move, Phase, Point, PointSet, Rules,
    Scoring, Size, Tax,
};
use ndarray::Array3;

use crate::query::{Query, hash_of};

/// Input planes, each 0 or 1 on every point.
pub const PLANES: usize = 22;
/// Inputs that describe the whole position.
pub const GLOBALS: usize = 19;

/// The most earlier moves that the network is shown.
pub(crate) const MAX_HISTORY: usize = 5;
const LADDER_CACHE_ENTRIES: usize = 1 << 11;
/// An encoder has room for one chain's reading for every so many positions that it remembers.
const POSITIONS_PER_READING: usize = 2;
/// Komi is shown in units of this many points.
pub(crate) const KOMI_UNIT: f32 = 20.0;
/// Komi is shown as at most the board's area plus this many points.
const MAX_KOMI_BEYOND_AREA: f32 = 20.0;

/// The index of each plane. "Own" is the side to move. Plane 8 is always empty.
pub(crate) mod plane {
    pub const ON_BOARD: usize = 0;
    pub const OWN_STONES: usize = 1;
    pub const OPPONENT_STONES: usize = 2;
    pub const ONE_LIBERTY: usize = 3;
    pub const TWO_LIBERTIES: usize = 4;
    pub const THREE_LIBERTIES: usize = 5;
    pub const KO_BANS: usize = 6;
    pub const KO_BLOCKED: usize = 7;
    /// The last move. Each of the next planes has the move before.
    pub const LAST_MOVE: usize = 9;
    pub const LADDERED: usize = 14;
    pub const LADDERED_ONE_MOVE_AGO: usize = 15;
    pub const LADDERED_TWO_MOVES_AGO: usize = 16;
    pub const LADDER_ATTACKS: usize = 17;
    pub const OWN_AREA: usize = 18;
    pub const OPPONENT_AREA: usize = 19;
    pub const OWN_STONES_AT_SECOND_CLEANUP: usize = 20;
    pub const OPPONENT_STONES_AT_SECOND_CLEANUP: usize = 21;
}

/// The index of each global input. Inputs 15 and 16 are always 0.
pub(crate) mod global {
    /// Whether the last move was a pass. Each of the next inputs says that of the move before.
    pub const LAST_MOVE_PASSED: usize = 0;
    pub const KOMI: usize = 5;
    pub const SUPERKO: usize = 6;
    pub const SUPERKO_KIND: usize = 7;
    pub const SUICIDE: usize = 8;
    pub const TERRITORY_SCORING: usize = 9;
    pub const SEKI_TAX: usize = 10;
    pub const GROUP_TAX: usize = 11;
    pub const CLEANUP: usize = 12;
    pub const SECOND_CLEANUP: usize = 13;
    pub const PASS_ENDS_PHASE: usize = 14;
    pub const BUTTON: usize = 17;
    pub const KOMI_PARITY: usize = 18;
}

/// One position as the network sees it, from the side to move.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Features {
    /// The planes at each point, in index order. Bit `i` is plane `i`.
    pub planes: Vec<u32>,
    /// The global inputs.
    pub globals: [f32; GLOBALS],
}

impl Features {
    /// The planes as `[plane][y][x]`, for a board of this `width`.
    pub fn spatial(&self, width: usize) -> Array3<f32> {
        let mut spatial = Array3::zeros((PLANES, self.planes.len() / width, width));
        unpack_planes(&self.planes, spatial.as_slice_mut().expect("a new array is contiguous"));
        spatial
    }

    fn mark(&mut self, plane: usize, points: PointSet) {
        points.iter().for_each(|point| self.planes[point.index()] |= 1 << plane);
    }
}

/// Sets the numbers of `planes`, `[plane][point]`, for the bits of the `packed` planes of one
/// position. The others are left as they are.
pub fn unpack_planes<T: From<bool>>(packed: &[u32], planes: &mut [T]) {
    for (point, &bits) in packed.iter().enumerate() {
        // A file may have any bits, and only a few are set at each point.
        let mut rest = bits & ((1 << PLANES) - 1);
        while rest != 0 {
            planes[rest.trailing_zeros() as usize * packed.len() + point] = T::from(true);
            rest &= rest - 1;
        }
    }
}

/// Computes [`Features`]. It remembers recent ladders, since a position's inputs include those of
/// its parent and grandparent, which a search has just encoded, and most of its own
/// are the same as theirs.
#[derive(Clone, Debug)]
pub struct Encoder {
    /// The hashes of recent positions, each with the stones that a ladder catches there.
    laddered: Vec<(u64, PointSet)>,
    readings: LadderMemory,
    features: Features,
}

impl Default for Encoder {
    fn default() -> Encoder {
        Encoder::remembering(LADDER_CACHE_ENTRIES)
    }
}

impl Encoder {
    /// An encoder with room for the ladders of so many `positions`, which must be a power of two.
    pub fn remembering(positions: usize) -> Encoder {
        assert!(positions.is_power_of_two());
        Encoder {
            laddered: vec![(0, PointSet::EMPTY); positions],
            readings: LadderMemory::new(positions / POSITIONS_PER_READING),
            features: Features::default(),
        }
    }

    /// Where the ladders of the position with this `key` are kept.
    fn place_of(&self, key: u64) -> usize {
        key as usize & (self.laddered.len() - 1)
    }

    /// The features of the position of `game` that `query` was made for.
    pub fn encode(&mut self, game: &Game, query: &Query) -> &Features {
        let history = if hides_history(game) { 0 } else { game.recent_moves().min(MAX_HISTORY) };
        let (board, ko) = game.position_before(0);
        let ladders = self.read_ladders(board, &query.liberties, ko);
        let earlier_ladders =
            [1, 2].map(|ago: usize| self.laddered(game.position_before(ago.min(history))));

        let features = &mut self.features;
        let own = game.to_move();
        features.planes.clear();
        features.planes.resize(game.size().area(), 1 << plane::ON_BOARD);
        features.globals = globals(game);
        features.mark(plane::OWN_STONES, board.stones(own));
        features.mark(plane::OPPONENT_STONES, board.stones(!own));
        features.mark(plane::ONE_LIBERTY, query.liberties.one);
        features.mark(plane::TWO_LIBERTIES, query.liberties.two);
        features.mark(plane::THREE_LIBERTIES, query.liberties.three);
        features.mark(plane::KO_BANS, query.ko_bans);
        features.mark(plane::KO_BLOCKED, game.ko_blocked());
        for (ago, (_, mv)) in game.moves().rev().take(history).enumerate() {
            match mv {
                Move::Play(point) => {
                    features.planes[point.index()] |= 1 << (plane::LAST_MOVE + ago)
                }
                Move::Pass => features.globals[global::LAST_MOVE_PASSED + ago] = 1.0,
            }
        }
        features.mark(plane::LADDERED, ladders.caught);
        features.mark(plane::LADDERED_ONE_MOVE_AGO, earlier_ladders[0]);
        features.mark(plane::LADDERED_TWO_MOVES_AGO, earlier_ladders[1]);
        features.mark(plane::LADDER_ATTACKS, ladders.attacks_on[!own]);
        if counts_area_now(game) {
            let scoring_map = game.scoring_map(&game.areas());
            features.mark(plane::OWN_AREA, scoring_map[own]);
            features.mark(plane::OPPONENT_AREA, scoring_map[!own]);
        }
        if game.phase() == Phase::SecondCleanup {
            let at_start = game.board_at_phase_start();
            features.mark(plane::OWN_STONES_AT_SECOND_CLEANUP, at_start.stones(own));
            features.mark(plane::OPPONENT_STONES_AT_SECOND_CLEANUP, at_start.stones(!own));
        }
        features
    }

    fn read_ladders(&mut self, board: &Board, liberties: &Liberties, ko: Option<Point>) -> Ladders {
        let key = hash_of((board, ko));
        let ladders = self.readings.ladders(board, liberties, ko);
        let place = self.place_of(key);
        self.laddered[place] = (key, ladders.caught);
        ladders
    }

    /// The stones that a ladder catches in a position, from the cache if they are there.
    fn laddered(&mut self, (board, ko): (&Board, Option<Point>)) -> PointSet {
        let key = hash_of((board, ko));
        match self.laddered[self.place_of(key)] {
            (known, caught) if known == key => caught,
            _ => self.read_ladders(board, &board.liberties(), ko).caught,
        }
    }
}

/// Where players may pass with dead stones on the board, the network is not told of a first pass,
/// so that it goes on judging the position and not the count that a second pass would bring.
pub(crate) fn hides_first_pass(rules: Rules) -> bool {
    rules.scoring == Scoring::Area && rules.friendly_pass
}

fn hides_history(game: &Game) -> bool {
    hides_first_pass(game.rules()) && game.passes() == 1 && !game.pass_would_repeat()
}

fn counts_area_now(game: &Game) -> bool {
    game.rules().scoring == Scoring::Area || game.phase() == Phase::SecondCleanup
}

/// The global inputs, but for those that tell of recent passes.
fn globals(game: &Game) -> [f32; GLOBALS] {
    let rules = game.rules();
    let area = game.size().area() as f32;
    let max_komi = area + MAX_KOMI_BEYOND_AREA;
    // Komi takes the view of the side to move, so it is negative for Black.
    let komi = (game.to_move().sign() * game.effective_komi()).clamp(-max_komi, max_komi);
    let mut globals = [0.0; GLOBALS];
    globals[global::KOMI] = komi / KOMI_UNIT;
    show_rules(rules, &mut globals);
    for (index, is_set) in [
        (global::CLEANUP, game.phase() != Phase::Main),
        (global::SECOND_CLEANUP, game.phase() == Phase::SecondCleanup),
        (global::PASS_ENDS_PHASE, game.pass_would_end_phase() && !hides_history(game)),
        (global::BUTTON, game.button_is_open()),
    ] {
        globals[index] = f32::from(is_set);
    }
    if counts_area_now(game) {
        globals[global::KOMI_PARITY] = komi_parity(komi, game.size());
    }
    globals
}

/// Sets those of the `globals` that depend on nothing but the `rules`.
pub(crate) fn show_rules(rules: Rules, globals: &mut [f32; GLOBALS]) {
    globals[global::SUPERKO_KIND] = match rules.ko {
        KoRule::Simple => 0.0,
        KoRule::Positional => 0.5,
        KoRule::Situational => -0.5,
    };
    for (index, is_set) in [
        (global::SUPERKO, rules.ko != KoRule::Simple),
        (global::SUICIDE, rules.suicide),
        (global::TERRITORY_SCORING, rules.scoring == Scoring::Territory),
        (global::SEKI_TAX, rules.tax != Tax::None),
        (global::GROUP_TAX, rules.tax == Tax::All),
    ] {
        globals[index] = f32::from(is_set);
    }
}

/// Area scores move in steps of two. This wave says how far `komi` is from one that can draw.
pub(crate) fn komi_parity(komi: f32, size: Size) -> f32 {
    let offset = (komi - size.area() as f32).rem_euclid(2.0);
    if offset < 0.5 { offset } else { (1.0 - offset).max(offset - 2.0) }
}
