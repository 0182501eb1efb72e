"""Does a softmax policy find the even mix?  python -m examples.rock_paper_scissors [PLOT.png]

A new policy is even already. So the opponent first plays only rock, until the player leans to paper. From then on it
makes the best reply to the player's recent moves. There is no entropy bonus, which would even the mix by itself.
"""

from tempfile import TemporaryDirectory

import gymnasium
import numpy as np
from matplotlib.figure import Figure

from examples.experiment import show
from robopg.learn import export, train
from robopg.policy import Policy
from robopg.report.drawing import BLUE, GREEN, MUTED, RED, new_figure

MOVES = ("rock", "paper", "scissors")
PAYOFF = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
"""To the player, by its move and the opponent's."""
NAIVE_GAMES, MEMORY, WINDOW = 1_000, 30, 500


class Match(gymnasium.Env):
    """A game is an episode. The player sees nothing."""

    observation_space, action_space = gymnasium.spaces.Box(0, 1, (1,)), gymnasium.spaces.Discrete(3)

    def __init__(self, naive_games=NAIVE_GAMES):
        self.moves, self._naive_games, self._recent = [], naive_games, np.zeros(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action):
        reply = 0 if len(self.moves) < self._naive_games else np.argmin(self._recent @ PAYOFF)
        self._recent += (np.eye(3)[action] - self._recent) / MEMORY
        self.moves.append(action)
        return np.zeros(1, np.float32), float(PAYOFF[action, reply]), True, False, {}


def score(policy, games=5_000):
    """A game's mean payoff against the opponent who exploits."""
    match, moves = Match(naive_games=0), policy(np.zeros((games, 1), np.float32))
    return np.mean([match.step(int(move))[1] for move in moves[:, 0]])


def measure(games=40_000):
    """The moves in training, the last policy's mix, and its score when exported as stochastic and as deterministic."""
    matches = []
    gymnasium.register("Match-v0", lambda: matches.append(Match()) or matches[-1])
    with TemporaryDirectory() as out:
        settings = {"horizon": 32, "envs": 1, "hidden": [16], "entropy_bonus": 0, "learning_rate": 0.01}
        train(out=out, env="Match-v0", algo="a2c", steps=games, validations=1, **settings)
        drawing, fixed = Policy(export(out, f"{out}/drawing.onnx", stochastic=True).policy, seed=0), Policy(out)
    mix = np.eye(3)[drawing(np.zeros((100_000, 1), np.float32))[:, 0].astype(int)].mean(axis=0)
    return max((match.moves for match in matches), key=len), mix, score(drawing), score(fixed)


def draw(found) -> Figure:
    figure, moves = new_figure(3.2), found[0]
    axes, shares = figure.subplots(), np.eye(3)[moves].reshape(-1, WINDOW, 3).mean(axis=1)
    for share, name, colour in zip(shares.T, MOVES, (RED, BLUE, GREEN), strict=True):
        axes.plot(WINDOW * (0.5 + np.arange(len(share))), share, color=colour, label=name)
    axes.axhline(1 / 3, color=MUTED, lw=1, ls=":", label="a third")
    axes.axvline(NAIVE_GAMES, color=MUTED, lw=1, ls="--", label="the opponent starts to exploit")
    axes.set(title=f"Share of each move, over {WINDOW} games", xlabel="games", ylim=(0, 1))
    axes.legend(ncols=5)
    return figure


if __name__ == "__main__":
    _, mix, drawing, fixed = found = measure()
    print("The mix is", ", ".join(f"{share:.1%} {name}" for name, share in zip(MOVES, mix, strict=True)))
    print(f"A game pays {drawing:.3f} to the stochastic export, and {fixed:.3f} to the deterministic one")
    show(draw, found, __file__)
