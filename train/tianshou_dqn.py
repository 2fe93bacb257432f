"""Masked DQN with Tianshou: pip install tianshou, then python train/tianshou_dqn.py"""

import common
import gymnasium as gym
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net


def make_envs(count, env_id, **options):
    # Tianshou reads the mask only from a dict observation, and steps the games through a vector env of its own.
    options |= {"dict_observation": True, "fixed_info": True, "on_illegal": "raise"}
    return DummyVectorEnv([lambda: gym.make(env_id, **options)] * count)


def make_dqn(envs):
    seen, actions = envs.observation_space[0]["obs"], envs.action_space[0]
    network = Net(state_shape=seen.shape, action_shape=int(actions.n), hidden_sizes=[64, 64])
    policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.1)
    optimizer = AdamOptimizerFactory(lr=1e-3)
    return DQN(policy=policy, optim=optimizer, gamma=0.99, n_step_return_horizon=8, target_update_freq=100)


def main():
    parser = common.make_parser(__doc__)
    parser.add_argument("rounds", type=int, nargs="?", default=20, help="the most, of 8,192 steps each")
    asked = common.prepare(parser, parser.parse_args())
    torch.manual_seed(asked.seed)
    np.random.seed(asked.seed)
    envs, test_envs = (make_envs(count, asked.env_id, **asked.env_options) for count in (32, 50))
    envs.seed(asked.seed * 2000)
    test_envs.seed(asked.seed * 2000 + 1000)
    win = 2 if asked.env_options["shaping"] else 1  # progress pays up to 1 more
    dqn = make_dqn(envs)
    tester = Collector(dqn, test_envs)
    settings = OffPolicyTrainerParams(
        training_collector=Collector(dqn, envs, VectorReplayBuffer(50_000, 32), exploration_noise=True),
        test_collector=tester,
        test_step_num_episodes=100,
        stop_fn=lambda mean_return: mean_return >= 0.98 * win,
        max_epochs=asked.rounds,
        epoch_num_steps=8192,
        collection_step_num_env_steps=256,
        update_step_num_gradient_steps_per_sample=1 / 32,
        batch_size=256,
        show_progress=False,
    )
    dqn.run_training(settings)
    wins = tester.collect(n_episode=500, reset_before_collect=True).returns >= 1
    print(f"Won {wins.sum()} of the last {len(wins)} games.")
    common.save(asked, common.linear_layers(dqn.policy.model))


if __name__ == "__main__":
    main()
