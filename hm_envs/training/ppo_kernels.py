"""The native PPO's inner loops.

On its own turn, the policy is a softmax of the legal actions' scores. Asked about a proposal, it is silent with the
logistic of that move's score, and otherwise draws its advice from a softmax of the others.
"""

import numpy as np

from hm_envs.engine.core import Array, inner, loose_kernel

METRICS = tuple(
    f"train/{name}"
    for name in ("loss", "policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")
)
_VALUE_WEIGHT, _LONGEST_GRADIENT = 0.5, 0.5
_DECAY, _SQUARES_DECAY, _EPSILON = 0.9, 0.999, 1e-5
_FAR = 30.0  # log-odds beyond this would only slow the processor down
_ZERO, _ONE = np.float32(0), np.float32(1)


def room(actions: int) -> tuple[Array, Array]:
    """For one decision's choices, and their log-probabilities and probabilities."""
    return np.empty(actions, np.int64), np.empty((2, actions), np.float32)


@loose_kernel
def through_activation(values: Array, is_relu: bool, gradients: Array, bias_gradients: Array) -> None:
    for i in range(len(values)):
        for j in range(values.shape[1]):
            gradients[i, j] *= (_ONE if values[i, j] > 0 else _ZERO) if is_relu else _ONE - values[i, j] * values[i, j]
            bias_gradients[j] += gradients[i, j]


@loose_kernel
def _output(top: Array, weight: Array, bias: Array, i: int, head: int, output: int) -> float:
    total = bias[head, output]
    for j in range(top.shape[1]):
        total += top[i, j] * weight[head, output, j]
    return total  # type: ignore[no-any-return]


@loose_kernel
def _push(
    slope: float, top: Array, weight: Array, i: int, head: int, output: int, back: Array, weights: Array, biases: Array
) -> None:
    """Pass the loss's slope in one output on to the layer's weights and its input."""
    scale = np.float32(slope / len(top))
    biases[head, output] += scale
    for j in range(top.shape[1]):
        back[i, j] += scale * weight[head, output, j]
    for j in range(top.shape[1]):
        weights[head, output, j] += scale * top[i, j]


@inner
def _softmax(
    top: Array, weight: Array, bias: Array, i: int, head: int, mask: Array, proposal: int, choices: Array, odds: Array
) -> int:
    """Over the legal actions other than the proposal. Returns how many they are."""
    count, highest, total = 0, np.float32(-np.inf), _ZERO
    for action in range(len(mask)):
        choices[count] = action
        count += mask[action] != 0 and action != proposal
    for k in range(count):
        odds[0, k] = _output(top, weight, bias, i, head, choices[k])
        highest = max(highest, odds[0, k])
    for k in range(count):
        odds[0, k] = max(odds[0, k] - highest, -_FAR)
        odds[1, k] = np.exp(odds[0, k])
        total += odds[1, k]
    shift = np.log(total)
    for k in range(count):
        odds[0, k] -= shift
        odds[1, k] /= total
    return count


@inner
def _silence(top: Array, weight: Array, bias: Array, i: int, head: int, proposal: int, others: int) -> float:
    if proposal < 0 or others == 0:
        return 1.0 if proposal >= 0 else 0.0
    return float(1 / (1 + np.exp(-min(max(float(_output(top, weight, bias, i, head, proposal)), -_FAR), _FAR))))


@loose_kernel
def act(
    top: Array,
    weight: Array,
    bias: Array,
    masks: Array,
    talk: Array,
    drawn: Array,
    choices: Array,
    odds: Array,
    actions: Array,
    log_chances: Array,
    values: Array,
) -> None:
    for i in range(len(top)):
        head, proposal = talk[i, 0], talk[i, 1]
        count = _softmax(top, weight, bias, i, head, masks[i], proposal, choices, odds)
        values[i] = _output(top, weight, bias, i, head, masks.shape[1] + 1 + proposal)
        silence = _silence(top, weight, bias, i, head, proposal, count)
        if drawn[i, 0] < silence:
            actions[i], log_chances[i] = proposal, np.log(silence)
            continue
        k, left = 0, drawn[i, 1] - odds[1, 0]
        while left >= 0 and k < count - 1:
            k += 1
            left -= odds[1, k]
        actions[i], log_chances[i] = choices[k], np.log1p(-silence) + odds[0, k]


@loose_kernel
def learn(
    top: Array,
    weight: Array,
    bias: Array,
    batch: Array,
    advantages: Array,
    masks: Array,
    talk: Array,
    actions: Array,
    log_chances: Array,
    returns: Array,
    clip: float,
    bonus: float,
    choices: Array,
    odds: Array,
    back: Array,
    weights: Array,
    biases: Array,
    totals: Array,
) -> None:
    """The gradients of PPO's clipped loss in the last layer's input, weights and biases. `totals` gains METRICS."""
    for i in range(len(top)):
        n = batch[i]
        head, proposal, action = talk[n, 0], talk[n, 1], actions[n]
        count = _softmax(top, weight, bias, i, head, masks[n], proposal, choices, odds)
        silence = _silence(top, weight, bias, i, head, proposal, count)
        log_chance = np.log(silence) if action == proposal else np.log1p(-silence) if proposal >= 0 else 0.0
        entropy = 0.0
        for k in range(count):
            log_chance += odds[0, k] * (choices[k] == action)
            entropy -= odds[1, k] * odds[0, k]
        moved = log_chance - log_chances[n]
        ratio = np.exp(min(moved, _FAR))
        gain = min(advantages[i] * ratio, advantages[i] * min(max(ratio, 1 - clip), 1 + clip))
        pull = gain if gain == advantages[i] * ratio else 0.0  # its slope in the log-probability
        for k in range(count if count > 1 else 0):
            slope = bonus * (1 - silence) * odds[1, k] * (odds[0, k] + entropy)
            slope += pull * (odds[1, k] - (choices[k] == action)) * (action != proposal)
            if abs(slope) > 1e-5:
                _push(slope, top, weight, i, head, choices[k], back, weights, biases)
        if 0 < silence < 1:
            slope = pull * (silence - (action == proposal))
            slope += bonus * silence * (1 - silence) * np.log(silence / (1 - silence))
            _push(slope, top, weight, i, head, proposal, back, weights, biases)
        error = _output(top, weight, bias, i, head, masks.shape[1] + 1 + proposal) - returns[n]
        _push(2 * _VALUE_WEIGHT * error, top, weight, i, head, masks.shape[1] + 1 + proposal, back, weights, biases)
        totals[0] += _VALUE_WEIGHT * error * error - gain - bonus * entropy
        totals[1] -= gain
        totals[2] += error * error
        totals[3] -= entropy
        totals[4] += ratio - 1 - moved
        totals[5] += abs(ratio - 1) > clip


@loose_kernel
def advantages(rewards: Array, values: Array, ended: Array, gamma: float, trace: float, found: Array) -> None:
    for t in range(len(found) - 2, -1, -1):
        for i in range(found.shape[1]):
            later = gamma * (1 - ended[t, i]) * (values[t + 1, i] + trace * found[t + 1, i])
            found[t, i] = rewards[t, i] + later - values[t, i]


@loose_kernel
def adam(flat: Array, rate: float, updates: int) -> None:
    """`flat` has the weights, their gradients and the two moments."""
    length = _ZERO
    for j in range(flat.shape[1]):
        length += flat[1, j] * flat[1, j]
    scale = np.float32(min(1.0, _LONGEST_GRADIENT / (np.sqrt(length) + 1e-6)))
    step, unbias = np.float32(rate / (1 - _DECAY**updates)), np.float32(1 / (1 - _SQUARES_DECAY**updates))
    for j in range(flat.shape[1]):
        gradient = scale * flat[1, j] + np.float32(1e-15)  # or a dead unit's moments would fade into slow subnormals
        flat[2, j] += np.float32(1 - _DECAY) * (gradient - flat[2, j])
        flat[3, j] += np.float32(1 - _SQUARES_DECAY) * (gradient * gradient - flat[3, j])
        flat[0, j] -= step * flat[2, j] / (np.sqrt(flat[3, j] * unbias) + np.float32(_EPSILON))
