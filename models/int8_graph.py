"""A BERT-family encoder as an ONNX graph with int8 weights.

The graph is written out, not traced, for two things that an export cannot give. Tokens are packed, so
only attention sees padding. And each token is quantised by its own scale, so a text's vector does not
depend on the other texts in its batch.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper
from torch import Tensor

from models.adapters import merged
from models.base import BaseEncoder
from models.errors import ModelError

_RUNTIME = "com.microsoft"
_ZERO = np.array(128, np.uint8)


class _Quantised(NamedTuple):
    values: str
    scales: str


def build_graph(base: BaseEncoder, adapters: Mapping[str, Tensor]) -> bytes:
    if base.settings["hidden_act"] != "gelu":
        raise ModelError(f"the base encoder's activation must be gelu, not {base.settings['hidden_act']}")
    graph = _Graph(base, adapters)
    hidden = graph.embeddings()
    for layer in range(base.settings["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}")
    return graph.serialise(hidden)


class _Graph:
    def __init__(self, base: BaseEncoder, adapters: Mapping[str, Tensor]) -> None:
        # A mapping of its own: the pages that are read here leave memory when the graph is built.
        self.base, self.weights, self.adapters = base, base.read_weights(), adapters
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def embeddings(self) -> str:
        # RoBERTa counts positions from just after its padding token's id.
        first = 0 if self.base.family == "bert" else self.base.settings["pad_token_id"] + 1
        places = self.weight("embeddings.position_embeddings.weight")[first:]
        places = places + self.weight("embeddings.token_type_embeddings.weight")[0]
        return self.add_and_norm("tokens", self.op("Gather", places, "positions"), "embeddings")

    def layer(self, hidden: str, name: str) -> str:
        shared = self.quantise(hidden)
        query, keys, values = (
            self.linear(shared, f"{name}.attention.self.{part}") for part in ("query", "key", "value")
        )
        attended = self.attend(query, keys, values)
        attended = self.linear(self.quantise(attended), f"{name}.attention.output.dense")
        hidden = self.add_and_norm(attended, hidden, f"{name}.attention.output")
        widened = self.linear(self.quantise(hidden), f"{name}.intermediate.dense")
        narrowed = self.linear(
            self.quantise(self.op("Gelu", widened, domain=_RUNTIME)), f"{name}.output.dense"
        )
        return self.add_and_norm(narrowed, hidden, f"{name}.output")

    def attend(self, query: str, keys: str, values: str) -> str:
        """Packed tokens in and out. Plain products beat the runtime's MultiHeadAttention with a mask."""
        heads = self.base.settings["num_attention_heads"]

        def grid(tokens: str, order: list[int]) -> str:
            by_head = self.op("Reshape", self.op("Gather", tokens, "to_grid"), np.array([0, 0, heads, -1]))
            return self.op("Transpose", by_head, perm=order)

        scores = self.op("MatMul", grid(query, [0, 2, 1, 3]), grid(keys, [0, 2, 3, 1]))
        scores = self.op("Mul", scores, np.array((self.base.width / heads) ** -0.5, np.float32))
        weights = self.op("Softmax", self.op("Add", scores, "padding"))
        attended = self.op(
            "Transpose", self.op("MatMul", weights, grid(values, [0, 2, 1, 3])), perm=[0, 2, 1, 3]
        )
        return self.op("GatherND", self.op("Reshape", attended, np.array([0, 0, -1])), "from_grid")

    def quantise(self, tokens: str) -> _Quantised:
        """To bytes around 128, each token by its own largest magnitude."""
        across = np.array([1])
        highest, lowest = (self.op(kind, tokens, across, keepdims=0) for kind in ("ReduceMax", "ReduceMin"))
        largest = self.op("Max", highest, self.op("Neg", lowest), np.array(1e-6, np.float32))
        scales = self.op("Div", largest, np.array(127, np.float32))
        zeros = self.op("Expand", _ZERO, self.op("Shape", scales))
        values = self.op("QuantizeLinear", tokens, scales, zeros, axis=0)
        return _Quantised(values, self.op("Unsqueeze", scales, across))

    def linear(self, inputs: _Quantised, name: str) -> str:
        weight = self.weight(f"{name}.weight").T
        scales = np.abs(weight).max(0).clip(1e-12) / 127
        values = np.round(weight / scales).astype(np.int8)
        one = np.array(1, np.float32)
        product = self.op("MatMulIntegerToFloat", inputs.values, values, one, scales, _ZERO, domain=_RUNTIME)
        return self.op("Add", self.op("Mul", product, inputs.scales), self.weight(f"{name}.bias"))

    def add_and_norm(self, first: str, second: str, name: str) -> str:
        scale, shift = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self.base.settings["layer_norm_eps"]
        # Not the runtime's fused SkipLayerNormalization, whose CPU kernel is several times slower.
        return self.op("LayerNormalization", self.op("Add", first, second), scale, shift, epsilon=epsilon)

    def weight(self, name: str) -> NDArray[np.float32]:
        return merged(name, self.weights[name].to(torch.float32), self.adapters).detach().numpy()

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        output = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, values: NDArray[Any]) -> str:
        self.constants.append(onnx.numpy_helper.from_array(values, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def serialise(self, output: str) -> bytes:
        described = helper.make_tensor_value_info
        inputs = [
            described("tokens", TensorProto.FLOAT, ["tokens", self.base.width]),
            described("positions", TensorProto.INT64, ["tokens"]),
            described("to_grid", TensorProto.INT64, ["texts", "longest"]),
            described("from_grid", TensorProto.INT64, ["tokens", 2]),
            described("padding", TensorProto.FLOAT, ["texts", 1, 1, "longest"]),
        ]
        outputs = [described(output, TensorProto.FLOAT, ["tokens", self.base.width])]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)]
        serialised: bytes = helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
        return serialised
