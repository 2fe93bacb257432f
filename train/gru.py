"""Train a GRU to hold one seat, by masked PPO on whole games.

python train/gru.py runs/gru
hm-envs bench bridge --set windows=teaching --partner test --agent runs/gru/agent.py:Agent
"""

import argparse
import shutil

import common
import gru_agent
import gymnasium as gym
import torch
from safetensors.torch import save_file
from torch.distributions import Categorical

GAMES = 256


@torch.no_grad()
def play(envs, network):
    """One whole game in each env, as tensors by turn and game. `live` is false once a game is over."""
    observations, info = envs.reset()
    state, live, turns = torch.zeros(1, GAMES, gru_agent.WIDTH), torch.ones(GAMES, dtype=bool), []
    while live.any():
        seen, masks = torch.as_tensor(observations), torch.as_tensor(info["action_mask"])
        heard = (torch.as_tensor(info["partner_actions"])[..., None] == torch.arange(masks.shape[1])).sum(1)
        scores, values, state = network(seen[None], heard[None], masks[None], state)
        policy = Categorical(logits=scores[0], validate_args=False)
        moves = policy.sample()
        observations, rewards, ended, _, info = envs.step(moves.numpy())
        rewards = torch.as_tensor(rewards).float()
        turns.append((seen, heard, masks, moves, policy.log_prob(moves), values[0] * live, rewards * live, live))
        live = live & ~torch.as_tensor(ended)
    return map(torch.stack, zip(*turns, strict=True))


def learn(envs, network, optimizer):
    seen, heard, masks, moves, before, values, rewards, live = play(envs, network)
    returns, later = torch.zeros_like(values), 0
    for turn in reversed(range(len(values))):
        returns[turn] = rewards[turn] + later
        later = 0.9 * returns[turn] + 0.1 * values[turn]
    gains = returns - values
    gains = (gains - gains[live].mean()) / (gains[live].std() + 1e-8)

    for _ in range(3):
        # A batch is of whole games, so that the gradient reaches back to each first move.
        for games in torch.randperm(GAMES).chunk(4):
            scores, values, _ = network(seen[:, games], heard[:, games], masks[:, games], None)
            policy = Categorical(logits=scores, validate_args=False)
            ratio = (policy.log_prob(moves[:, games]) - before[:, games]).exp()
            gain = torch.min(ratio * gains[:, games], ratio.clamp(0.8, 1.2) * gains[:, games])
            losses = (values - returns[:, games]) ** 2 - gain - 0.01 * policy.entropy()
            optimizer.zero_grad()
            losses[live[:, games]].mean().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
    return rewards.sum(0).mean()


def main():
    parser = common.make_parser(__doc__, game="bridge", partners="train")
    parser.add_argument("out", nargs="?", default=argparse.SUPPRESS, help="as --out")
    parser.add_argument("--rounds", type=int, default=200, help=f"of {GAMES} games each")
    parser.add_argument("--no-memory", action="store_true", help="the same recipe, shown only the table")
    asked = parser.parse_args()
    if asked.game == "bridge" and not asked.options:
        asked.options = {"rules": {"windows": "teaching"}}
    common.prepare(parser, asked)

    torch.manual_seed(asked.seed)
    torch.set_num_threads(1)  # more only slow so small a network
    envs = gym.make_vec(asked.env_id, GAMES, **asked.env_options | {"shaping": True})
    envs.reset(seed=asked.seed * GAMES)
    network = gru_agent.Network(envs.unwrapped.game, remembers=not asked.no_memory)
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    slowing = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.1, asked.rounds)
    for done in range(1, asked.rounds + 1):
        reward = learn(envs, network, optimizer)
        slowing.step()
        if done % 25 == 0:
            print(f"{done * GAMES:,} games: {reward:.2f} of the 2 that progress and a win pay", flush=True)

    save_file(network.state_dict(), asked.out / gru_agent.WEIGHTS)
    shutil.copy(gru_agent.__file__, asked.out / "agent.py")
    print(f"The agent is {asked.out / 'agent.py'}:Agent")


if __name__ == "__main__":
    main()
