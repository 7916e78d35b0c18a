"""Go as an environment of PettingZoo's, which must be installed."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from ._native import Game
from ._types import Size

AGENTS = {"black": "black_0", "white": "white_0"}
MOVES_PER_POINT = 2


class GoEnv(AECEnv):  # type: ignore[misc]  # mypy is not given PettingZoo's types.
    """Two agents, "black_0" and "white_0", that take turns. The game is set up as for `Game`.

    An observation has the "observation" planes, `[y, x, 22]`, the "globals" and the "action_mask". The
    first two always take the view of the side to move. An illegal action raises `IllegalMoveError`.

    The game is scored by `Game.score`, and the reward is 1 for a win and -1 for a loss. A game that
    reaches `max_moves`, by default twice the points of the board, is scored too, and is truncated.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "kosumi_go_v0",
        "render_modes": ["human", "ansi"],
        "is_parallelizable": False,
    }

    def __init__(
        self,
        size: Size = 9,
        rules: str = "chinese",
        komi: float | None = None,
        handicap: int = 0,
        *,
        max_moves: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        if render_mode not in (None, "human", "ansi"):
            raise ValueError(f"render_mode is {render_mode!r}, and must be 'human', 'ansi' or None")
        self.game = Game(size, rules, komi, handicap, cleanup_phases=True)
        width, height = self.game.size
        self.max_moves = MOVES_PER_POINT * width * height if max_moves is None else max_moves
        self.render_mode = render_mode
        self.possible_agents = list(AGENTS.values())
        self.action_spaces = {agent: spaces.Discrete(width * height + 1) for agent in self.possible_agents}
        self.observation_spaces = {agent: self._observation_space() for agent in self.possible_agents}

    def _observation_space(self) -> spaces.Dict:
        sample = self._observation(is_mover=True)
        largest = np.finfo(np.float32).max
        return spaces.Dict(
            observation=spaces.Box(0, 1, sample["observation"].shape, np.int8),
            globals=spaces.Box(-largest, largest, sample["globals"].shape, np.float32),
            action_mask=spaces.Box(0, 1, sample["action_mask"].shape, np.int8),
        )

    def _observation(self, is_mover: bool) -> dict[str, Any]:
        planes, globals = self.game.features()
        return {
            "observation": np.ascontiguousarray(planes.transpose(1, 2, 0), np.int8),
            "globals": globals,
            "action_mask": (self.game.legal & is_mover).astype(np.int8),
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> dict[str, Any]:
        return self._observation(is_mover=agent == AGENTS[self.game.to_move])

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begins a new game. Go has no chance in it, so the `seed` changes nothing."""
        self.game.undo(self.game.turn)
        self.agents = list(self.possible_agents)
        self.agent_selection = AGENTS[self.game.to_move]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def step(self, action: int) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self.game.play(action)
        self.agent_selection = AGENTS[self.game.to_move]
        if self.game.is_over or self.game.turn >= self.max_moves:
            self.terminations = dict.fromkeys(self.agents, self.game.is_over)
            self.truncations = dict.fromkeys(self.agents, not self.game.is_over)
            for_black = float(np.sign(self.game.score()))
            self.rewards = {AGENTS["black"]: for_black, AGENTS["white"]: -for_black}
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        if self.render_mode == "human":
            print(self.game)
        return str(self.game) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """It holds nothing that needs closing."""


def env(*arguments: Any, **keywords: Any) -> AECEnv:
    """A `GoEnv` that complains if it is used before `reset`."""
    return OrderEnforcingWrapper(GoEnv(*arguments, **keywords))
