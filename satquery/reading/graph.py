"""The encoder and its heads as one ONNX graph.

The graph is assembled here, not exported, for two reasons. It needs no torch. And ONNX Runtime's own int8 quantiser
takes one scale for a whole batch, so a reading would depend on its neighbours; here each token has its own scale.
There is no attention mask: a batch holds questions of one length.
"""

from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from satquery.reading.artifact import Artifact

Tensors = dict[str, np.ndarray]
FUSED = "com.microsoft"


class _Builder:
    def __init__(self, weights: Tensors, int8: bool, epsilon: float) -> None:
        self.weights, self.int8, self.epsilon = weights, int8, epsilon
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def op(self, kind: str, *inputs: str | np.ndarray | np.generic, out: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        out = out or f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [out], **attributes))
        return out

    def _constant(self, value: np.ndarray | np.generic) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def layer(self, *names: str) -> tuple[np.ndarray, np.ndarray]:
        """The weight and bias of the named layers, stacked."""
        weight, bias = (np.concatenate([self.weights[f"{n}.{part}"] for n in names]) for part in ("weight", "bias"))
        return weight, bias

    def linear(self, x: str, *names: str, out: str = "") -> str:
        weight, bias = self.layer(*names)
        return self.op("Add", self.op("MatMul", x, weight.T), bias, out=out)

    def product(self, x: str, weight: np.ndarray) -> str:
        """x @ weight.T, in int8 when asked."""
        if not self.int8:
            return self.op("MatMul", x, weight.T)
        last = np.array([-1])
        high, low = self.op("ReduceMax", x, last), self.op("ReduceMin", x, last)
        peak = self.op("Max", high, self.op("Neg", low), np.float32(1e-9))
        step, zero = np.float32(1 / 127), np.uint8(128)
        rows = self.op("QuantizeLinear", self.op("Div", x, peak), step, zero)
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-9) / 127
        columns = np.round(weight.T / scales).astype(np.int8)
        return self.op("Mul", self.op("MatMulIntegerToFloat", rows, columns, step, scales, zero, domain=FUSED), peak)

    def residual(self, x: str, skip: str, name: str) -> str:
        weight, bias = self.layer(f"{name}.dense")
        summed = self.op("Add", self.op("Add", self.product(x, weight), bias), skip)
        return self.op("LayerNormalization", summed, *self.layer(f"{name}.LayerNorm"), epsilon=self.epsilon)

    def embed(self, ids: str) -> str:
        words = self.weights["embeddings.word_embeddings.weight"]
        x = self.op("Gather", words.astype(np.float16) if self.int8 else words, ids)
        places = self.weights["embeddings.position_embeddings.weight"]
        places = places + self.weights["embeddings.token_type_embeddings.weight"][0]
        used = self.op("Slice", places, np.array([0]), self.op("Shape", ids, start=1), np.array([0]))
        x = self.op("Add", self.op("Cast", x, to=TensorProto.FLOAT), used)
        return self.op("LayerNormalization", x, *self.layer("embeddings.LayerNorm"), epsilon=self.epsilon)

    def block(self, x: str, name: str, heads: int) -> str:
        weight, bias = self.layer(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        parts = [f"{name}.{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [self.product(x, weight)], parts, axis=-1, num_outputs=3))
        attended = self.op("MultiHeadAttention", *parts, bias, num_heads=heads, domain=FUSED)
        x = self.residual(attended, x, f"{name}.attention.output")
        weight, bias = self.layer(f"{name}.intermediate.dense")
        return self.residual(self.op("BiasGelu", self.product(x, weight), bias, domain=FUSED), x, f"{name}.output")


def build_graph(base: Tensors, bert: dict[str, Any], artifact: Artifact, *, int8: bool) -> ModelProto:
    """ids (batch, tokens) → embedding, the heads' logits side by side, and any logits on each token."""
    build = _Builder(_merge_weights(base, artifact), int8, bert["layer_norm_eps"])
    x = build.embed("ids")
    for index in range(bert["num_hidden_layers"]):
        x = build.block(x, f"encoder.layer.{index}", bert["num_attention_heads"])

    pooled = build.op("LpNormalization", build.op("ReduceMean", x, np.array([1]), keepdims=0), out="embedding")
    normed = build.op("LayerNormalization", pooled, *build.layer("norm"), epsilon=1e-5)
    hidden = build.op("Gelu", build.linear(normed, "hidden"), domain=FUSED)
    outputs = [pooled, build.linear(hidden, *(f"heads.{name}" for name in artifact.spec.heads), out="logits")]
    if "tokens.weight" in artifact.tensors:
        outputs.append(build.linear(x, "tokens", out="token_logits"))
    if "query.weight" in artifact.tensors:
        outputs.append(build.linear(x, "query", out="query_logits"))

    graph = helper.make_graph(
        build.nodes,
        "satquery",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        build.constants,
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid(FUSED, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def _merge_weights(base: Tensors, artifact: Artifact) -> Tensors:
    """The base weights with the low-rank delta added, and the heads."""
    weights = {name: tensor.astype(np.float32) for name, tensor in (base | artifact.tensors).items()}
    for layer in {name[len("lora.") : -len(".down")] for name in weights if name.endswith(".down")}:
        weights[f"{layer}.weight"] += weights[f"lora.{layer}.up"] @ weights[f"lora.{layer}.down"]
    return weights
