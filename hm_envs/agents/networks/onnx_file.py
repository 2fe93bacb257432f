"""What an ONNX file holds, read without running it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import onnx

from hm_envs.errors import AgentError

# The standard's operators that draw lots, and onnxruntime's own.
_RANDOM = {"Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike"}
_RANDOM |= {"Sampling", "BiasDropout", "BitmaskDropout", "BitmaskBiasDropout"}
_TRAINING_MODE = 2  # the place of that input of a Dropout


def as_one_file(path: Path) -> bytes:
    """The model with its weights inside. PyTorch writes them to a second file, `NAME.onnx.data`."""
    return _load(path, with_weights=True).SerializeToString()  # type: ignore[no-any-return]


def random_operators(path: Path) -> list[str]:
    """Those that draw lots. No number of trials would find one that seldom changes a move."""
    model = _load(path, with_weights=False)
    nodes = list(_nested([*model.graph.node, *(node for function in model.functions for node in function.node)]))
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    constants |= {node.output[0]: node.attribute[0].t for node in nodes if node.op_type == "Constant"}

    def drops(node: Any) -> bool:
        if node.op_type != "Dropout" or len(node.input) <= _TRAINING_MODE or not node.input[_TRAINING_MODE]:
            return False
        mode = constants.get(node.input[_TRAINING_MODE])
        return mode is None or any(mode.raw_data) or any(mode.int32_data)

    return sorted({node.op_type for node in nodes if node.op_type in _RANDOM or drops(node)})


def _nested(nodes: Iterable[Any]) -> Iterator[Any]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            for graph in (attribute.g, *attribute.graphs):
                yield from _nested(graph.node)


def _load(path: Path, with_weights: bool) -> Any:
    if not path.is_file():
        raise AgentError(f"there is no file {path}")
    try:
        return onnx.load(path, format="protobuf", load_external_data=with_weights)
    except Exception as error:  # protobuf's and onnx's have no common base
        raise AgentError(f"{path} is damaged, or lacks its file of weights: {one_line(error)}") from None


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:400]
