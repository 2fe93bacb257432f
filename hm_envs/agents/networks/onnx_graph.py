"""A policy as an ONNX graph, which plays as `Policy` does."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from onnx import ModelProto, TensorProto, helper, numpy_helper

from hm_envs.agents.interface import ADVICE_LEFT, PROPOSAL, SEATS_AWAY, TALK
from hm_envs.agents.networks.onnx_agent import ACTION, FORMAT, KEY, MASK, OBSERVATION
from hm_envs.agents.networks.policy import Policy

_OPSET, _IR = 17, 8  # old enough for any onnxruntime since 1.13, in a browser too


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. Each input is another's name, or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [name := f"{operator}_{len(self.nodes)}"], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        value = np.asarray(value)
        kind = np.float32 if value.dtype.kind == "f" else np.int64
        self.constants.append(numpy_helper.from_array(value.astype(kind), name := f"constant_{len(self.constants)}"))
        return name


def to_onnx(policy: Policy, advice: bool) -> bytes:
    game, node = policy.game, _Graph()
    seen, legal = node("Cast", OBSERVATION, to=TensorProto.FLOAT), node("Cast", MASK, to=TensorProto.BOOL)
    action = _advised(node, policy, seen, legal) if advice else _best(node, _scores(node, policy, seen, heads=1), legal)
    node.nodes.append(helper.make_node("Identity", [action], [ACTION]))

    widths = {OBSERVATION: len(game.fields) + TALK * advice, MASK: len(game.action_names)}
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT8, ["batch", width]) for name, width in widths.items()]
    outputs = [helper.make_tensor_value_info(ACTION, TensorProto.INT64, ["batch"])]
    graph = helper.make_graph(node.nodes, game.name, inputs, outputs, node.constants)
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=_IR, producer_name="hm-envs"
    )
    about = {"format": FORMAT, "game": game.name, "encoding": game.encoding, "rules": policy.network.about.rules}
    about |= {"observation": list(game.observation_names), "actions": list(game.action_names)}
    helper.set_model_props(model, {KEY: json.dumps(about)})
    return model.SerializeToString()  # type: ignore[no-any-return]


def exported_for(path: Path) -> str | None:
    """The game of a file that `to_onnx` wrote."""
    try:
        described = {each.key: each.value for each in ModelProto.FromString(path.read_bytes()).metadata_props}
    except DecodeError:
        return None
    return str(json.loads(described[KEY])["game"]) if KEY in described else None


def _scores(node: _Graph, policy: Policy, seen: str, heads: int) -> str:
    """Of the first `heads` heads, side by side."""
    steps = policy.network.steps
    values = node("Gather", seen, np.arange(len(policy.game.fields)) if steps is None else steps[:, 0], axis=1)
    if steps is not None:
        values = node("Cast", node("GreaterOrEqual", values, steps[:, 1].astype(float)), to=TensorProto.FLOAT)
    for i, (weight, bias) in enumerate(policy.layers(list(range(heads)))):
        if i:
            values = node(policy.network.about.activation.title(), values)
        values = node("Add", node("MatMul", values, weight), bias)
    return values


def _best(node: _Graph, scores: str, legal: str) -> str:
    """Not even an overflow gives an illegal action."""
    lowest = np.finfo(np.float32).min
    usable = node("Where", node("Greater", scores, lowest), scores, lowest)
    return node("ArgMax", node("Where", legal, usable, -np.inf), axis=1, keepdims=0)


def _advised(node: _Graph, policy: Policy, seen: str, legal: str) -> str:
    heads = policy.network.about.advice
    assert heads
    whole = node("Cast", seen, to=TensorProto.INT64)
    proposed, left, away = (node("Gather", whole, place, axis=1) for place in (PROPOSAL, ADVICE_LEFT, SEATS_AWAY))
    proposal, asked = node("Sub", proposed, 1), node("Greater", node("Mul", proposed, away), 0)
    seat = node("Min", node("Where", asked, away, 0), heads.seats - 1)
    by_seat_and_left = heads.index(np.arange(heads.seats)[:, None], np.arange(heads.budget + 1)).ravel()
    place = node("Add", node("Mul", seat, heads.budget + 1), node("Min", left, heads.budget))
    head = node("Unsqueeze", node("Gather", by_seat_and_left, place), [1])

    all_scores = node("Reshape", _scores(node, policy, seen, len(heads)), [0, len(heads), -1])
    scores = node("GatherND", all_scores, head, batch_dims=1)
    its_score = node("GatherND", scores, node("Unsqueeze", node("Max", proposal, 0), [1]), batch_dims=1)
    objects = node("And", node("Greater", left, 0), node("Less", its_score, 0.0))
    return node("Where", node("And", asked, node("Not", objects)), proposal, _best(node, scores, legal))
