"""Train a teammate that reads its partners' habits from their moves.

python train/habits.py --out runs/habits
hm-envs bench bridge --set windows=teaching --partner habits --together 3 --agent runs/habits/agent.py:Agent

Each round it meets a partner with newly drawn habits, for a few games. The solver, which knows that partner, then
says what each of its moves was worth. The network learns those values from the partner's moves alone.
"""

import shutil
from collections import deque

import common
import habits_agent
import numpy as np
import torch
from safetensors.torch import save_file

import hm_envs
from hm_envs.agents import pools
from hm_envs.agents.habits import kinds_of_move
from hm_envs.agents.loading import load
from hm_envs.agents.tabular import TabularPolicy
from hm_envs.engine.core import masks_of
from hm_envs.play.match import Match
from hm_envs.solver.seating import Seating, seated_values
from hm_envs.solver.solved import solved

TABLES, TOGETHER = 24, 3  # with each partner: this many series, of this many games
REMEMBERED, STEPS, BATCH = 400, 6, 512  # the partners whose games it learns from; and each round's steps
NEARLY_BEST = 0.03  # a move that gives away this share of the ceiling is taught e times less than the best


class Pupil(habits_agent.Agent):
    """It draws its moves, so that it also meets the positions after a mistake, and notes what it was shown."""

    def __init__(self, game, network):
        super().__init__(game, network)
        self.shown = []

    def choose(self, decisions, memory):
        self.shown.append((decisions.observations, decisions.masks, memory.copy(), decisions.rows, decisions.seats))
        return self.scores(decisions, memory).softmax(-1).numpy()


def meet(game, network, spec, seed):
    """The lessons of some games beside one partner: what the network saw, and the share that each move gave away."""
    graph, partner, pupil = solved(game).graph, load(spec, game), Pupil(game, network)
    match = Match(game, load(pupil, game), partner, np.arange(TABLES) % game.players)
    for seeds in np.arange(TOGETHER * TABLES).reshape(TOGETHER, TABLES):
        match.play((seed * TOGETHER * TABLES + seeds).tolist())
    observations, masks, counts, rows, seats = map(np.concatenate, zip(*pupil.shown, strict=True))
    shares, weights = np.zeros(masks.shape), TabularPolicy(partner, game, graph).weights
    seatings = [Seating(seat, [weights], advice=0) for seat in range(game.players)]
    for seat, (values,) in enumerate(seated_values(game, graph, seatings, heed=0)):
        ceiling = max(graph.over_deals(values), 0.05)  # a hopeless partner's few wins would count for too much
        shares[seats == seat] = graph.action_values(graph.find(rows[seats == seat]), values) / ceiling
    regrets = (shares.max(axis=1, keepdims=True) - shares) * masks
    matters = regrets.any(axis=1)
    return [torch.tensor(each[matters]).float() for each in (observations, masks, counts, regrets)]


def learn(network, optimizer, lessons):
    """Returns the share that its moves give away on average. Copying the best moves gets the learning started."""
    drawn = [lessons[i] for i in torch.randint(len(lessons), (32,))]
    columns = [torch.cat(each) for each in zip(*drawn, strict=True)]
    for batch in torch.randint(len(columns[0]), (STEPS, BATCH)):
        observations, masks, counts, regrets = (column[batch] for column in columns)
        policy = network(observations, masks, counts).log_softmax(-1)
        taught = (-regrets / NEARLY_BEST).masked_fill(masks == 0, -1e9).softmax(-1)
        regret, copying = (policy.exp() * regrets).sum(-1).mean(), -(taught * policy).sum(-1).mean()
        optimizer.zero_grad()
        (regret + 0.05 * copying).backward()
        optimizer.step()
    return regret.item()


def main():
    parser = common.make_parser(__doc__, game="bridge", partners="train")
    parser.add_argument("--rounds", type=int, default=2500, help="every fifth is beside one of --partners")
    asked = parser.parse_args()
    if asked.game == "bridge" and not asked.options:
        asked.options = {"rules": {"windows": "teaching"}}
    game = common.prepare(parser, asked).table

    torch.manual_seed(asked.seed)
    torch.set_num_threads(1)  # more only slow so small a network
    torch.set_flush_denormal(True)  # the chances of bad moves get so small that they would slow the processor
    kinds = np.unique(list(kinds_of_move(game.action_names).values()))
    network = habits_agent.Network(len(game.fields), torch.tensor(masks_of(kinds, len(game.action_names))).float())
    optimizer = torch.optim.Adam(network.parameters(), 2e-3)
    slowing = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.02, asked.rounds)
    others, lessons = pools.members(game, asked.partners) or [asked.partners], deque(maxlen=REMEMBERED)
    for done, spec in enumerate(hm_envs.draw_habits(game, asked.rounds, asked.seed), 1):
        partner = spec if done % 5 else others[done // 5 % len(others)]
        lesson = meet(game, network, partner, asked.seed * asked.rounds + done)
        if len(lesson[0]):
            lessons.append(lesson)
            regret = learn(network, optimizer, lessons)
            slowing.step()
        if done % 100 == 0 and lessons:
            print(f"{done:,} partners: a move gives away {regret:.1%} of the ceiling", flush=True)

    save_file(network.state_dict(), asked.out / habits_agent.WEIGHTS)
    shutil.copy(habits_agent.__file__, asked.out / "agent.py")
    print(f"The agent is {asked.out / 'agent.py'}:Agent")


if __name__ == "__main__":
    main()
