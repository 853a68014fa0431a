"""Turns a publisher's safetensors into a quantised GGUF, a few rows at a time."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quantization
from gguf.utility import SafetensorsLocal
from numpy.typing import NDArray

from agent_smith.errors import InvalidRequestError

SETTINGS_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
)
# llama.cpp's architecture, and its name for the tokenizer's rule for splitting words.
_ARCHITECTURES = {
    "GraniteMoeHybridForCausalLM": (gguf.MODEL_ARCH.GRANITE, "dbrx"),
    "SmolLM3ForCausalLM": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe"),
}
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_FOUR_BITS_FROM = 2_000_000_000  # weights; a smaller model loses too much at four bits
_WEIGHTS_AT_ONCE = 1 << 21


@dataclass(frozen=True, slots=True)
class _Tensor:
    name: str
    stored: NDArray[Any]  # mapped from the file
    row_order: NDArray[np.intp]

    def quantized(self, kind: Quantization) -> Iterator[NDArray[Any]]:
        step = max(1, _WEIGHTS_AT_ONCE // self.stored[0].size)
        for start in range(0, len(self.row_order), step):
            rows = self.stored[self.row_order[start : start + step]]
            if rows.dtype == np.uint16:  # bfloat16 is the upper half of a float32
                rows = (rows.astype(np.uint32) << 16).view(np.float32)
            yield gguf.quantize(rows.astype(np.float32, copy=False), kind)


def check_convertible(config: dict[str, Any], source: str) -> None:
    name = str((config.get("architectures") or ["an unnamed architecture"])[0])
    if name in _ARCHITECTURES:
        if config.get("num_local_experts") or "mamba" in (config.get("layer_types") or ()):
            name += " with Mamba layers or experts"
        elif config.get("rope_scaling") or config.get("quantization_config"):
            name += " with scaled positions or quantised weights"
        else:
            return
    raise InvalidRequestError(
        f"{source} is {name} in safetensors, and only dense Granite 4 and SmolLM3 are converted. "
        "Pull a GGUF of it instead: such repositories' names usually end in -GGUF.",
        code="unsupported_architecture",
    )


def convert(folder: Path, target: Path, report: Callable[[int, int], None]) -> None:
    config = _json(folder / "config.json")
    architecture, word_rule = _ARCHITECTURES[config["architectures"][0]]
    tensors = list(_tensors(folder, config, architecture))
    total = sum(tensor.stored.size for tensor in tensors)
    four_bits = total >= _FOUR_BITS_FROM

    def kind_of(tensor: _Tensor) -> Quantization:
        if tensor.stored.ndim == 1:
            return Quantization.F32
        # The embeddings also choose the next token, where four bits cost most.
        return Quantization.Q4_0 if four_bits and tensor.name.startswith("blk.") else Quantization.Q8_0

    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    try:
        writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0 if four_bits else gguf.LlamaFileType.MOSTLY_Q8_0)
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config, word_rule)
        _add_sampling(writer, folder / "generation_config.json")
        for tensor in tensors:
            shape = gguf.quant_shape_to_byte_shape(
                (len(tensor.row_order), *tensor.stored.shape[1:]), kind_of(tensor)
            )
            writer.add_tensor_info(tensor.name, shape, np.dtype(np.uint8), math.prod(shape), kind_of(tensor))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = 0
        for tensor in tensors:
            report(done, total)
            writer.write_tensor_data(np.concatenate(list(tensor.quantized(kind_of(tensor)))))
            done += tensor.stored.size
    finally:
        writer.close()


def _tensors(folder: Path, config: dict[str, Any], architecture: gguf.MODEL_ARCH) -> Iterator[_Tensor]:
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for file in sorted(folder.glob("model*.safetensors")):
        for name, entry in SafetensorsLocal(file).tensors.items():
            stored = np.asarray(entry.mmap_bytes()).view(_STORED_AS[entry.dtype]).reshape(entry.shape)
            parts = {name.replace("shared_mlp.output_linear", "mlp.down_proj"): stored}
            if "shared_mlp.input_linear" in name:  # Granite keeps two matrices in one
                halves = (
                    name.replace("shared_mlp.input_linear", f"mlp.{half}_proj") for half in ("gate", "up")
                )
                parts = dict(zip(halves, np.split(stored, 2), strict=True))
            for part, rows in parts.items():
                order = np.arange(len(rows))
                # Rotary positions pair a head's two halves in transformers, and neighbours in llama.cpp.
                if count := heads.get(part.split(".")[-2]):
                    order = order.reshape(count, 2, -1).swapaxes(1, 2).ravel()
                if (renamed := names.get_name(part, try_suffixes=(".weight", ".bias"))) is None:
                    raise KeyError(name)
                yield _Tensor(renamed, rows, order)


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base((config.get("rope_parameters") or config)["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    if writer.arch == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])
        writer.add_rope_scaling_finetuned(config["position_embedding_type"] == "rope")  # read as "uses rope"


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], word_rule: str) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        control = added["special"] or added["content"].startswith("<|")
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if control else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(word_rule)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _add_sampling(writer: gguf.GGUFWriter, file: Path) -> None:
    advised = _json(file) if file.exists() else {}
    if "temperature" in advised:
        writer.add_sampling_temp(advised["temperature"])
    if "top_p" in advised:
        writer.add_sampling_top_p(advised["top_p"])


def _json(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes()))
