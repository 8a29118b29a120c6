"""A BERT-family encoder as an ONNX graph with int8 weights.

The graph is written out, not traced, for two things that an export cannot give. Tokens are packed, so
only attention sees padding. And each token is quantised by its own scales, so a text's vector does not
depend on the other texts in its batch.
"""

import os
from collections.abc import Mapping
from typing import Any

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
_BLOCK = 128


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
        grids = [
            self.op("Gather", self.linear(hidden, f"{name}.attention.self.{part}"), "to_grid")
            for part in ("query", "key", "value")
        ]
        heads = self.base.settings["num_attention_heads"]
        attended = self.op("MultiHeadAttention", *grids, "", "mask", domain=_RUNTIME, num_heads=heads)
        attended = self.linear(self.op("GatherND", attended, "from_grid"), f"{name}.attention.output.dense")
        hidden = self.add_and_norm(attended, hidden, f"{name}.attention.output")
        widened = self.op("Gelu", self.linear(hidden, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self.add_and_norm(self.linear(widened, f"{name}.output.dense"), hidden, f"{name}.output")

    def linear(self, inputs: str, name: str) -> str:
        weight = self.weight(f"{name}.weight")
        if os.environ.get("Q") == "row":
            scales = np.abs(weight).max(1) / 127
            q = np.round(weight / scales[:, None]).astype(np.int8).T.copy()
            top = self.op("ReduceMax", self.op("Abs", inputs), np.array([1]), keepdims=0)
            s = self.op("Mul", top, np.array(1 / 127, np.float32))
            z = self.op("Expand", np.array(128, np.uint8), self.op("Shape", s))
            x = self.op("QuantizeLinear", inputs, s, z, axis=0)
            y = self.op(
                "MatMulIntegerToFloat",
                x,
                q,
                np.array(1, np.float32),
                scales,
                np.array(128, np.uint8),
                domain=_RUNTIME,
            )
            return self.op(
                "Add", self.op("Mul", y, self.op("Unsqueeze", s, np.array([1]))), self.weight(f"{name}.bias")
            )
        outputs, width = weight.shape
        block = int(os.environ.get("Q", _BLOCK))
        blocks = np.pad(weight, ((0, 0), (0, -width % block))).reshape(outputs, -1, block)
        scales = np.abs(blocks).max(-1, keepdims=True).clip(1e-12) / 127
        quantised = (np.round(blocks / scales) + 128).astype(np.uint8)
        return self.op(
            "MatMulNBits",
            *(inputs, quantised, scales[..., 0], "", "", self.weight(f"{name}.bias")),
            domain=_RUNTIME,
            K=width,
            N=outputs,
            bits=8,
            block_size=block,
            accuracy_level=4,  # int8 activations
        )

    def add_and_norm(self, first: str, second: str, name: str) -> str:
        scale, shift = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self.base.settings["layer_norm_eps"]
        return self.op(
            "SkipLayerNormalization", first, second, scale, shift, domain=_RUNTIME, epsilon=epsilon
        )

    def weight(self, name: str) -> NDArray[np.float32]:
        # Adapters are rounded as a bundle stores them, so that training and serving share one graph.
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
            described("mask", TensorProto.INT32, ["texts", "longest"]),
        ]
        outputs = [described(output, TensorProto.FLOAT, ["tokens", self.base.width])]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)]
        serialised: bytes = helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()
        return serialised
