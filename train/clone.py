"""Clone the players of a Minari dataset, play the clone in the dataset's environment, and write it as ONNX.

hm-envs dataset mountain --agent ppo --games 300 --id mountain/ppo-v0
python train/clone.py mountain/ppo-v0 clone.onnx
"""

import argparse
import warnings

import minari
import numpy as np
import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("dataset")
parser.add_argument("out", help="an .onnx file, which is an agent spec")
parser.add_argument("--steps", type=int, default=2000)
asked = parser.parse_args()

dataset = minari.load_dataset(asked.dataset)
# An episode ends with a position in which nobody moves. `infos["person"]` would pick out the moves of people.
moves = [(game.observations[:-1], game.infos["action_mask"][:-1], game.actions) for game in dataset]
seen, masks, actions = (torch.as_tensor(np.concatenate(each)) for each in zip(*moves, strict=True))


class Clone(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(seen.shape[1], 128), nn.GELU(), nn.Linear(128, masks.shape[1]))

    def scores(self, observation, action_mask):
        return self.layers(observation.float()).masked_fill(action_mask == 0, -1e9)

    def forward(self, observation, action_mask):
        return self.scores(observation, action_mask).argmax(dim=1)


torch.manual_seed(0)
clone = Clone()
optimizer = torch.optim.Adam(clone.parameters(), 3e-3)
for batch in torch.randint(len(actions), (asked.steps, 256)):
    optimizer.zero_grad()
    nn.functional.cross_entropy(clone.scores(seen[batch], masks[batch]), actions[batch]).backward()
    optimizer.step()

names = {"input_names": ["observation", "action_mask"], "output_names": ["action"]}
axes = {name: {0: "batch"} for name in ("observation", "action_mask", "action")}
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the newer exporter needs onnxscript
    torch.onnx.export(clone.eval(), (seen[:2], masks[:2]), asked.out, dynamic_axes=axes, dynamo=False, **names)

env, wins = dataset.recover_environment(), 0
for seed in range(10**6, 10**6 + 200):
    (observation, info), over = env.reset(seed=seed), False
    while not over:
        action = clone(torch.as_tensor(observation)[None], torch.as_tensor(info["action_mask"])[None])
        observation, _, over, _, info = env.step(action.item())
    wins += info["is_success"]
print(f"Won {wins} of the last 200 games.")
