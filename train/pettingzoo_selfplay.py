"""Self-play on the PettingZoo environment, in NumPy alone: python train/pettingzoo_selfplay.py 2000

The seats of Healing Mountain share one linear policy, and each teaches it from its own rewards by REINFORCE.
"""

import argparse

import numpy as np

import hm_envs

LEARNING_RATE, REPORTS = 0.02, 10

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("games", type=int)
parser.add_argument("--players", type=int, default=3)
parser.add_argument("--seed", type=int, default=0)
asked = parser.parse_args()

env = hm_envs.make_aec("mountain", players=asked.players, shaping=True)
rng = np.random.default_rng(asked.seed)
levels = np.arange(1, 9)  # an input for each "this number is at least n"
inputs = env.state_space.shape[0] * len(levels)
policy, baseline = np.zeros((len(env.action_names), inputs)), np.zeros(inputs)


def play(seed):
    """Each agent's turns, as its inputs, the gradient of its choice and the reward that followed; and the result."""
    env.reset(seed=seed)
    turns = {agent: [] for agent in env.agents}
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        if turns[agent]:
            turns[agent][-1].append(reward)  # all that the table earned since this agent's last move
        if terminated or truncated:
            env.step(None)
            continue
        features = (seen["observation"][:, None] >= levels).ravel()
        logits = np.where(seen["action_mask"], policy @ features, -np.inf)
        chances = np.exp(logits - np.logaddexp.reduce(logits))
        action = np.argmax(logits + rng.gumbel(size=len(logits)))
        turns[agent].append([features, (np.arange(len(logits)) == action) - chances])
        env.step(action)
    return turns, info["is_success"]


wins = []
for game in range(1, asked.games + 1):
    turns, won = play(asked.seed if game == 1 else None)
    for own in turns.values():
        features, gradients, rewards = map(np.array, zip(*own, strict=True))
        advantages = rewards[::-1].cumsum()[::-1] - features @ baseline
        policy += LEARNING_RATE * (gradients.T * advantages) @ features
        baseline += LEARNING_RATE / 20 * advantages @ features
    wins.append(won)
    if game % max(1, asked.games // REPORTS) == 0:
        print(f"After {game:,} games it won {np.mean(wins):.0%} of the last {len(wins):,}.")
        wins = []
