"""Train a small stock MaskablePPO on Healing Mountain: python agents/make_stock_zip.py model.zip [STEPS]"""

import argparse
import io
import zipfile

from sb3_contrib import MaskablePPO

import hm_envs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("out")
parser.add_argument("steps", type=int, nargs="?", default=100_000)
asked = parser.parse_args()

envs = hm_envs.make_sb3_vec_env("mountain", 64)
settings = {"n_steps": 32, "batch_size": 512, "n_epochs": 4, "learning_rate": 3e-3, "policy_kwargs": {"net_arch": [32]}}
model = MaskablePPO("MlpPolicy", envs, seed=0, device="cpu", **settings).learn(asked.steps)

# `model.save(asked.out)` would do. This also leaves out SB3's description of the machine, since the zip is published.
model.save(saved := io.BytesIO())
with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(asked.out, "x", zipfile.ZIP_DEFLATED) as published:
    for name in whole.namelist():
        if name != "system_info.txt":
            published.writestr(name, whole.read(name))
