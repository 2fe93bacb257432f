"""Agent steps a second in a one-seat batch, and the time of one `teammate` decision.

    python benchmarks/teammate_speed.py

The agent's actions are chosen in a rehearsal and replayed from the same seed, so that the clock covers steps alone,
with the partners' moves, observations, masks and resets. Each rate is a median. The first run solves both games.
"""

import argparse
import statistics
import time

import gymnasium as gym
import numpy as np

import hm_envs

IDS = {"mountain": "hm_envs:hm_envs/HealingMountain-v0", "bridge": "hm_envs:hm_envs/BridgeToLanka-v0"}
SIZE, STEPS, REPEATS, DECISIONS = 4096, 100, 7, 2000
PARTNERS = "noisy:0.25"


def batch_rate(game, agent, clock):
    envs = gym.make_vec(IDS[game.name], SIZE, players=game.players, rules=game.changed_rules, partners=PARTNERS)
    observations, info = envs.reset(seed=0)
    script, rng = [], np.random.default_rng(0)
    for _ in range(STEPS):
        liked = agent.probabilities(observations, info["action_mask"]) > 0
        script.append((liked + rng.random(liked.shape)).argmax(axis=1))
        observations, *_, info = envs.step(script[-1])
    rates = []
    for _ in range(REPEATS):
        envs.reset(seed=0)
        start = clock()
        for actions in script:
            last, *_ = envs.step(actions)
        rates.append(SIZE * STEPS / (clock() - start))
        assert np.array_equal(last, observations)
    return statistics.median(rates)


def decision_seconds(game, agent, clock):
    env = gym.make(IDS[game.name], players=game.players, rules=game.changed_rules, partners=PARTNERS)
    observation, info = env.reset(seed=0)
    seconds = []
    for _ in range(DECISIONS):
        start = clock()
        action = agent.act(observation, info["action_mask"])
        seconds.append(clock() - start)
        observation, _, over, _, info = env.step(action)
        if over:
            observation, info = env.reset()
    return np.percentile(seconds, [50, 99])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--agent", default="teammate", help="the agent whose decisions are timed")
    parser.add_argument("--teaching", action="store_true", help="Bridge in one window order, which is quick to solve")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    asked = parser.parse_args()
    clock = time.process_time if asked.cpu_time else time.perf_counter
    for name in IDS:
        first = hm_envs.make_game(name, rules={"windows": "teaching"} if asked.teaching and name == "bridge" else {})
        print(f"{first.title}: a batch of {SIZE:,} beside {PARTNERS}")
        for game in (first.variant(players) for players in first.player_counts if players > 1):
            # Good and bad play lead the partners to different positions, and to games of different lengths.
            for spec in ("perfect", "random"):
                rate = batch_rate(game, hm_envs.load_agent(spec, game), clock)
                print(f"  {game.players} players, as {spec:<8} {rate / 1e6:5.2f}M agent steps/s")
        median, slow = decision_seconds(first, hm_envs.load_agent(asked.agent, first), clock) * 1e3
        print(f"  one decision of {asked.agent}: median {median:.3f} ms, 99th percentile {slow:.3f} ms")


if __name__ == "__main__":
    main()
