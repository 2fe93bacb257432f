"""Our own PPO works out its gradients by hand. Here autograd does, from the loss as the PPO paper states it."""

from itertools import pairwise

import numpy as np
import pytest
import torch

import hm_envs
from hm_envs.agents.networks.policy_file import About, Network, save
from hm_envs.training import native_ppo, ppo_kernels

CLIP, ENTROPY = 0.2, 0.05
SETTINGS = {"envs": 16, "rollout_steps": 8, "batch_size": 128, "steps": 128, "epochs": 1, "exact": False}


def ppo_loss(weights, rollout, advantages, activation):
    *hidden, last, last_bias = weights
    inputs, masks, talk, actions, old_log_chances, old_values = (
        torch.tensor(part[:-1]).flatten(0, 1) for part in rollout[:6]
    )
    top, each = inputs.double(), torch.arange(len(inputs))
    for weight, bias in zip(hidden[::2], hidden[1::2], strict=True):
        top = activation(top @ weight + bias)
    # Every head but the first is added to the first.
    heads, proposals = talk.T
    by_head = torch.einsum("ij,hoj->iho", top, last) + last_bias
    outputs = by_head[:, 0] + by_head[each, heads] * (heads > 0)[:, None]
    scores, values = outputs[:, : masks.shape[1]], outputs[each, masks.shape[1] + 1 + proposals]

    others = (masks != 0) & (torch.arange(masks.shape[1]) != proposals[:, None])
    log_moves = scores.masked_fill(~others, -1e9).log_softmax(dim=1)
    entropy = -(log_moves.exp() * log_moves * others).sum(dim=1)
    silence = torch.where(others.any(dim=1), scores[each, proposals].sigmoid(), 1) * (proposals >= 0)
    chances = torch.where(actions == proposals, silence, (1 - silence) * log_moves[each, actions].exp())
    # Where it may stay silent, the entropy is that of speaking or not, and then that of the advice if it speaks.
    # The second is not a reason to speak, so its weight counts as fixed.
    doubt = silence.clamp(1e-12, 1 - 1e-12)
    entropy = (1 - silence.detach()) * entropy - doubt * doubt.log() - (1 - doubt) * (1 - doubt).log()

    ratios, advantages = chances / old_log_chances.exp(), torch.tensor(advantages[:-1]).flatten().double()
    returns, advantages = advantages + old_values, (advantages - advantages.mean()) / advantages.std(correction=0)
    gains = torch.minimum(advantages * ratios, advantages * ratios.clamp(1 - CLIP, 1 + CLIP))
    clipped = (gains != advantages * ratios).double().mean()
    assert 0.05 < clipped < 0.95, "both sides of the clip should be tried"
    return (0.5 * (values - returns) ** 2 - gains - ENTROPY * entropy).mean()


@pytest.mark.parametrize(("activation", "advice"), [("relu", 0), ("tanh", 0), ("relu", 2)])
def test_the_gradients_are_autograds(tmp_path, monkeypatch, activation, advice):
    game, random = hm_envs.make_game("bridge", 2), np.random.default_rng(0)
    widths = len(game.fields), 12, 8, len(game.action_names)
    layers = [(random.normal(0, 0.2, (b, a)), random.normal(0, 0.2, b)) for a, b in pairwise(widths)]
    save(Network(About.of(game, activation=activation), layers), tmp_path / "start.safetensors")
    settings = SETTINGS | {"game": '"bridge"', "advice": advice, "clip_range": CLIP, "entropy": ENTROPY}
    text = "".join(f"{key} = {str(value).lower()}\n" for key, value in settings.items())
    (tmp_path / "run.toml").write_text(text + 'start_from = "start.safetensors"\npartners = "random"\n')
    update, compared = native_ppo.NativeLearner._update, []

    def checked(learner, rollout, rate, generator):
        # The weights move on from those that played, as they have by a later batch, so that some ratios are clipped.
        learner._flat[0] += random.normal(0, 0.1, learner._flat.shape[1])
        rollout.rewards[:] = random.normal(size=rollout.rewards.shape)
        assert (rollout.talk[..., 1] >= 0).any() == bool(advice)
        weights = [torch.tensor(each, dtype=torch.float64, requires_grad=True) for each in learner._weights]
        metrics = update(learner, rollout, rate, generator)
        advantages, own = np.zeros_like(rollout.values), learner._run.settings
        ppo_kernels.advantages(rollout.rewards, rollout.values, rollout.ended, own.gamma, own.gae_lambda, advantages)
        ppo_loss(weights, rollout, advantages, getattr(torch, activation)).backward()
        compared.extend(zip(learner._gradients, weights, strict=True))
        return metrics

    monkeypatch.setattr(native_ppo.NativeLearner, "_update", checked)
    monkeypatch.setattr("hm_envs.training.loop.draw_curve", lambda *_: None)  # it takes longer than the run
    monkeypatch.chdir(tmp_path)
    hm_envs.train("run.toml", out="run")
    assert len(compared) == 6
    for ours, weight in compared:
        assert weight.grad.abs().max() > 1e-3
        np.testing.assert_allclose(ours, weight.grad, rtol=1e-3, atol=1e-5)
