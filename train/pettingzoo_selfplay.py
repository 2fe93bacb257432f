"""Self-play on the PettingZoo environment, in NumPy alone: python train/pettingzoo_selfplay.py 2000

The seats share one linear policy, and each teaches it from its own rewards by REINFORCE. With --partners, the policy
holds one seat of each game, and that agent holds the others.
"""

import common
import numpy as np

import hm_envs
from hm_envs.agents import pools

LEARNING_RATE, REPORTS = 0.02, 10

parser = common.make_parser(__doc__)
parser.add_argument("games", type=int)
parser.add_argument("--players", type=int)
asked = parser.parse_args()
asked.options |= {"players": asked.players} if asked.players else {}
common.prepare(parser, asked)

env = hm_envs.make_aec(asked.game, shaping=True, **asked.options)
rng = np.random.default_rng(asked.seed)
levels = np.arange(1, 9)  # an input for each "this number is at least n"
inputs = env.state_space.shape[0] * len(levels)
policy, baseline = np.zeros((len(env.action_names), inputs)), np.zeros(inputs)
specs = (pools.members(asked.table, asked.partners) or [asked.partners]) if asked.partners else []
# For each seat, every partner that it may get.
candidates = {
    agent: [hm_envs.load_agent(spec, asked.table, asked.seed + seat) for spec in specs]
    for seat, agent in enumerate(env.possible_agents)
}


def seat_partners():
    """By agent, who plays for it in a new game."""
    if not specs:
        return {}
    partners = {agent: own[rng.integers(len(own))] for agent, own in candidates.items()}
    for seat, partner in enumerate(partners.values()):
        if hasattr(partner, "reset"):
            partner.reset(seat)
    del partners[rng.choice(env.possible_agents)]
    return partners


def play(seed):
    """Each agent's turns, as its inputs, the gradient of its choice and the reward that followed; and the result."""
    env.reset(seed=seed)
    turns, partners = {agent: [] for agent in env.agents}, seat_partners()
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, info = env.last()
        if turns[agent]:
            turns[agent][-1].append(reward)  # all that the table earned since this agent's last move
        if terminated or truncated:
            env.step(None)
            continue
        observation, mask = seen["observation"], seen["action_mask"]
        if agent in partners:
            action = partners[agent].act(observation, mask)
        else:
            features = (observation[:, None] >= levels).ravel()
            logits = np.where(mask, policy @ features, -np.inf)
            chances = np.exp(logits - np.logaddexp.reduce(logits))
            action = np.argmax(logits + rng.gumbel(size=len(logits)))
            turns[agent].append([features, (np.arange(len(logits)) == action) - chances])
        for partner in partners.values():
            if hasattr(partner, "observe"):  # it has memory
                partner.observe(env.possible_agents.index(agent), action)
        env.step(action)
    return turns, info["is_success"]


wins = []
for game in range(1, asked.games + 1):
    turns, won = play(asked.seed if game == 1 else None)
    for own in filter(None, turns.values()):
        features, gradients, rewards = map(np.array, zip(*own, strict=True))
        advantages = rewards[::-1].cumsum()[::-1] - features @ baseline
        policy += LEARNING_RATE * (gradients.T * advantages) @ features
        baseline += LEARNING_RATE / 20 * advantages @ features
    wins.append(won)
    if game % max(1, asked.games // REPORTS) == 0:
        print(f"After {game:,} games it won {np.mean(wins):.0%} of the last {len(wins):,}.")
        wins = []

thresholds = [(place, level) for place in range(env.state_space.shape[0]) for level in levels]
common.save(asked, [(policy, np.zeros(len(policy)))], thresholds=thresholds)
