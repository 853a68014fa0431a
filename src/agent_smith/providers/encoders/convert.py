"""Turns a BERT or XLM-RoBERTa checkpoint into what `Encoder` runs: an int8 graph and a table of words.

It runs as a program of its own, so that the memory it needs goes back when it ends.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - teaches numpy bfloat16
import numpy as np
import onnx
import orjson
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from agent_smith.providers.encoders.files import GRAPH, PIECES, WORDS

_RUNTIME = "com.microsoft"  # ONNX Runtime's fused operators
_WEIGHT_PEAK = 63  # seven bits: on processors without VNNI, sums of eight-bit products overflow
_ROWS_AT_ONCE = 10_000

Floats = NDArray[np.float32]


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.config = orjson.loads((folder / "config.json").read_bytes())
        file: Any = safe_open(folder / "model.safetensors", "numpy")
        self._tensors = {name.removeprefix("bert."): file.get_slice(name) for name in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def read(self, name: str, rows: slice = slice(None)) -> Floats:
        return np.asarray(self._tensors[name][rows], np.float32)


class GraphBuilder:
    """Each method adds a step to the graph, and returns the name of the step's result."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._config = checkpoint.config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self) -> onnx.ModelProto:
        """Gives the first token's final state or, if the checkpoint has a classifier, its logits."""
        states = self._embeddings()
        count = self._config["num_hidden_layers"]
        for number in range(count):
            # Nothing reads the other tokens after the last layer, so that one works out only the first.
            wanted = self._first_token(states) if number == count - 1 else states
            states = self._layer(f"encoder.layer.{number}", wanted, states)
        if "classifier.weight" in self._checkpoint:
            states = self._dense("classifier", self._step("Tanh", self._dense("pooler.dense", states)))
        describe, width = helper.make_tensor_value_info, self._config["hidden_size"]
        inputs = [
            describe("words", TensorProto.FLOAT, [1, "tokens", width]),
            describe("types", TensorProto.INT64, [1, "tokens"]),
            describe("positions", TensorProto.INT64, [1, "tokens"]),
        ]
        outputs = [describe(states, TensorProto.FLOAT, [1, 1, "size"])]
        return helper.make_model(
            helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
            ir_version=8,
        )

    def _embeddings(self) -> str:
        first = self._config["pad_token_id"] + 1 if self._config["model_type"] == "xlm-roberta" else 0
        positions = self._checkpoint.read("embeddings.position_embeddings.weight")[first:]
        types = self._checkpoint.read("embeddings.token_type_embeddings.weight")
        places = self._step(
            "Add", self._step("Gather", positions, "positions"), self._step("Gather", types, "types")
        )
        return self._add_and_norm("embeddings.LayerNorm", "words", places)

    def _layer(self, name: str, wanted: str, states: str) -> str:
        attended = self._step(
            "MultiHeadAttention",
            self._int8_dense(f"{name}.attention.self.query", wanted),
            self._int8_dense(f"{name}.attention.self.key", states),
            self._int8_dense(f"{name}.attention.self.value", states),
            domain=_RUNTIME,
            num_heads=self._config["num_attention_heads"],
        )
        mixed = self._int8_dense(f"{name}.attention.output.dense", attended)
        norm = f"{name}.attention.output.LayerNorm"
        states = self._add_and_norm(norm, mixed, wanted)
        # This norm makes a few channels far larger than the rest, which int8 would then round away.
        # So half of each channel's gain moves from the states into the weights.
        gains = np.sqrt(np.maximum(np.abs(self._checkpoint.read(f"{norm}.weight")), 1e-3))
        wide = self._int8_dense(f"{name}.intermediate.dense", self._step("Div", states, gains), gains)
        wide = self._step("Gelu", wide, domain=_RUNTIME)
        narrow = self._int8_dense(f"{name}.output.dense", wide)
        return self._add_and_norm(f"{name}.output.LayerNorm", narrow, states)

    def _first_token(self, states: str) -> str:
        return self._step("Gather", states, np.zeros(1, np.int64), axis=1)

    def _add_and_norm(self, name: str, first: str, second: str) -> str:
        options = {"domain": _RUNTIME, "epsilon": self._config["layer_norm_eps"]}
        return self._step("SkipLayerNormalization", first, second, *self._parameters(name), **options)

    def _dense(self, name: str, states: str) -> str:
        weight, bias = self._parameters(name)
        return self._step("Add", self._step("MatMul", states, weight.T), bias)

    def _int8_dense(self, name: str, states: str, gains: Floats | float = 1.0) -> str:
        weight, bias = self._parameters(name)
        rounded, scales = _round_rows(np.asarray(weight * gains, np.float32), _WEIGHT_PEAK)
        return self._step("DynamicQuantizeMatMul", states, rounded.T, scales, "", bias, domain=_RUNTIME)

    def _parameters(self, name: str) -> tuple[Floats, Floats]:
        return self._checkpoint.read(f"{name}.weight"), self._checkpoint.read(f"{name}.bias")

    def _step(self, operator: str, *inputs: str | NDArray[Any], **options: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        result = f"step{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **options))
        return result

    def _constant(self, array: NDArray[Any]) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name


def _round_rows(matrix: Floats, peak: int) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / peak
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


def _word_table(checkpoint: Checkpoint) -> NDArray[np.void]:
    size, width = checkpoint.config["vocab_size"], checkpoint.config["hidden_size"]
    table = np.empty(size, [("scale", "<f4"), ("vector", "i1", width)])
    for start in range(0, size, _ROWS_AT_ONCE):
        rows = slice(start, min(start + _ROWS_AT_ONCE, size))
        vectors = checkpoint.read("embeddings.word_embeddings.weight", rows)
        table["vector"][rows], table["scale"][rows] = _round_rows(vectors, 127)
    return table


def _pieces(tokenizer: dict[str, Any]) -> dict[str, Any]:
    """What `UnigramTokenizer` reads. Markers such as <s> are left out, so a text cannot contain one."""
    markers = {token["id"] for token in tokenizer["added_tokens"]}
    vocabulary = enumerate(tokenizer["model"]["vocab"])
    pieces, ids, scores = zip(
        *sorted((text, at, score) for at, (text, score) in vocabulary if at not in markers), strict=True
    )
    return {
        "pieces": np.frombuffer("\n".join(pieces).encode(), np.uint8),
        "ids": np.array(ids, np.int32),
        "scores": np.array(scores, np.float32),
    }


def convert(source: Path, target: Path) -> None:
    checkpoint = Checkpoint(source)
    np.save(target / WORDS, _word_table(checkpoint))
    onnx.save(GraphBuilder(checkpoint).build(), target / GRAPH)
    tokenizer = orjson.loads((source / "tokenizer.json").read_bytes())
    if tokenizer["model"]["type"] == "Unigram":
        np.savez(target / PIECES, **_pieces(tokenizer))
    else:
        shutil.copy(source / "tokenizer.json", target)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
