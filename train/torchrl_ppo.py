"""Masked PPO with TorchRL, on the native batch: pip install torchrl, then python train/torchrl_ppo.py"""

import common
import gymnasium as gym
import torch
from tensordict.nn import InteractionType, TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import ActionMask, Compose, DTypeCastTransform, GymWrapper, TransformedEnv
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE


def make_env(games, env_id, **options):
    # TorchRL resets finished games itself, and fixes the keys of `info` at the first reset.
    forms = {"autoreset_mode": "disabled", "dict_observation": True, "fixed_info": True}
    batch = gym.make_vec(env_id, games, on_illegal="raise", **forms, **options)
    casts = (
        DTypeCastTransform(torch.int8, torch.float32, in_keys=["obs"], in_keys_inv=[]),
        DTypeCastTransform(torch.int8, torch.bool, in_keys=["mask"], in_keys_inv=[]),
    )
    return TransformedEnv(
        GymWrapper(batch, categorical_action_encoding=True), Compose(*casts, ActionMask(mask_key="mask"))
    )


def main():
    parser = common.make_parser(__doc__)
    parser.add_argument("rounds", type=int, nargs="?", default=25, help="of 8,192 steps each")
    asked = common.prepare(parser, parser.parse_args())
    torch.manual_seed(asked.seed)
    env = make_env(256, asked.env_id, **asked.env_options)
    env.set_seed(asked.seed * 256)
    inputs, actions = (env.observation_spec[key].shape[-1] for key in ("obs", "mask"))

    def network(outputs):
        return nn.Sequential(nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, outputs))

    actor = ProbabilisticActor(
        TensorDictModule(network(actions), in_keys=["obs"], out_keys=["logits"]),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        default_interaction_type=InteractionType.RANDOM,
        return_log_prob=True,
    )
    critic = ValueOperator(network(1), in_keys=["obs"])
    advantage = GAE(gamma=0.99, lmbda=0.95, value_network=critic, average_gae=True)
    loss = ClipPPOLoss(actor, critic)
    optimizer = torch.optim.Adam(loss.parameters(), 3e-3)

    for steps in Collector(env, actor, frames_per_batch=8192, total_frames=asked.rounds * 8192):
        with torch.no_grad():
            flat = advantage(steps).reshape(-1)
        for _ in range(4):
            for part in torch.randperm(len(flat)).chunk(4):
                losses = loss(flat[part])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                optimizer.step()
    wins = steps["next", "reward"] >= 1  # progress alone pays less
    print(f"Won {wins.sum()} of the last {steps['next', 'done'].sum()} games.")
    common.save(asked, common.linear_layers(actor), activation="tanh")


if __name__ == "__main__":
    main()
