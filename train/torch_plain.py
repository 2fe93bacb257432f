"""Masked PPO in plain PyTorch, on the native batch: python train/torch_plain.py"""

import common
import gymnasium as gym
import torch
from torch import nn

GAMES, STEPS = 256, 32

parser = common.make_parser(__doc__)
parser.add_argument("rounds", type=int, nargs="?", default=25, help=f"of {GAMES * STEPS:,} steps each")
asked = common.prepare(parser, parser.parse_args())

torch.manual_seed(asked.seed)
# With same-step reset, every step is a move.
envs = gym.make_vec(asked.env_id, GAMES, autoreset_mode="same_step", on_illegal="raise", **asked.env_options)
inputs, actions = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
network = nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, actions + 1))
optimizer = torch.optim.Adam(network.parameters(), 3e-3)


def judge(seen, masks):
    """The policy, in which an illegal action has no chance, and the position's value."""
    scores = network(seen.float())
    return torch.distributions.Categorical(logits=scores[..., 1:].masked_fill(masks == 0, -1e9)), scores[..., 0]


observations, info = envs.reset(seed=asked.seed * GAMES)
for _ in range(asked.rounds):
    steps = []
    with torch.no_grad():
        for _ in range(STEPS):
            seen, masks = torch.as_tensor(observations), torch.as_tensor(info["action_mask"])
            policy, values = judge(seen, masks)
            moves = policy.sample()
            observations, rewards, ended, _, info = envs.step(moves.numpy())
            results = torch.as_tensor(rewards).float(), torch.as_tensor(ended)
            steps.append((seen, masks, moves, policy.log_prob(moves), values, *results))
        seen, masks, moves, before, values, rewards, ended = map(torch.stack, zip(*steps, strict=True))
        returns = torch.zeros_like(values)
        later = judge(torch.as_tensor(observations), torch.as_tensor(info["action_mask"]))[1]
        for step in reversed(range(STEPS)):
            returns[step] = rewards[step] + 0.99 * later * ~ended[step]
            later = 0.95 * returns[step] + 0.05 * values[step]
        gains = (returns - values - (returns - values).mean()) / (returns - values).std()

    for _ in range(4):
        for part in torch.randperm(STEPS).chunk(4):
            policy, values = judge(seen[part], masks[part])
            ratio = (policy.log_prob(moves[part]) - before[part]).exp()
            gain = torch.min(ratio * gains[part], ratio.clamp(0.8, 1.2) * gains[part])
            optimizer.zero_grad()
            (0.5 * (values - returns[part]) ** 2 - gain - 0.01 * policy.entropy()).mean().backward()
            optimizer.step()

print(f"Won {(rewards >= 1).sum()} of the last {ended.sum()} games.")  # progress alone pays less than 1
hidden, (weight, bias) = common.linear_layers(network)
common.save(asked, [hidden, (weight[1:], bias[1:])], activation="tanh")  # without the value
