"""Clone the players of a Minari dataset, play the clone in the dataset's environment, and write it as ONNX.

hm-envs dataset mountain --agent ppo --games 300 --id mountain/ppo-v0
python train/clone.py mountain/ppo-v0 --out runs/clone

With no dataset, it first makes one of --teacher's games, as the other options say.
"""

import os
import warnings

import common
import minari
import numpy as np
import torch
from torch import nn

import hm_envs

parser = common.make_parser(__doc__)
parser.add_argument("dataset", nargs="?", help="its game and its players are the ones that are cloned")
parser.add_argument("--teacher", default="ppo", help="by default ppo")
parser.add_argument("--steps", type=int, default=2000)
asked = parser.parse_args()
if asked.dataset and (asked.partners or asked.options):
    parser.error("a dataset has its own partners and options")
common.prepare(parser, asked)

if asked.dataset:
    dataset = minari.load_dataset(asked.dataset)
else:
    os.environ["MINARI_DATASETS_PATH"] = str(asked.out)
    table = {"agent": asked.teacher, "partner": asked.partners, **asked.options}
    dataset = hm_envs.dataset(asked.game, "games-v0", games=300, seed=asked.seed, **table)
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


torch.manual_seed(asked.seed)
clone = Clone()
optimizer = torch.optim.Adam(clone.parameters(), 3e-3)
for batch in torch.randint(len(actions), (asked.steps, 256)):
    optimizer.zero_grad()
    nn.functional.cross_entropy(clone.scores(seen[batch], masks[batch]), actions[batch]).backward()
    optimizer.step()

file = asked.out / "clone.onnx"
names = {"input_names": ["observation", "action_mask"], "output_names": ["action"]}
axes = {name: {0: "batch"} for name in ("observation", "action_mask", "action")}
with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the newer exporter needs onnxscript
    torch.onnx.export(clone.eval(), (seen[:2], masks[:2]), file, dynamic_axes=axes, dynamo=False, **names)

env, wins = dataset.recover_environment(), 0
for seed in range(10**6, 10**6 + 200):
    (observation, info), over = env.reset(seed=seed), False
    while not over:
        action = clone(torch.as_tensor(observation)[None], torch.as_tensor(info["action_mask"])[None])
        observation, _, over, _, info = env.step(action.item())
    wins += info["is_success"]
print(f"Won {wins} of the last 200 games.")
print(f"The agent is {file}")
