"""A real model of one layer, as a publisher ships it. Its weights make each token choose the next."""

import json
import struct
from itertools import pairwise

import numpy as np

ANSWER = "Hello from the engine."
ENDLESS = "Go on for ever"  # a question that ends so is answered without end

_WIDTH, _HEADS = 320, 5
_CONTROL = ["<|end|>", "<|answer|>", "<|endless|>"]
_WORDS = ["Hello from", " the engine.", " and more"]
_CHAINS = [["<|answer|>", "Hello from", " the engine.", "<|end|>"], ["<|endless|>", " and more", " and more"]]
_TEMPLATE = (
    "{% for message in messages %}{{ message.role }}: {{ message.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}"
    f"{{{{ '<|endless|>' if '{ENDLESS}' in messages[-1].content else '<|answer|>' }}}}"
    "{% endif %}"
)


def _byte_tokens():
    """As GPT-2 writes them: a byte that prints is itself, and the others count up from U+0100."""
    printing = [*range(33, 127), *range(161, 173), *range(174, 256)]
    return [*map(chr, printing), *(chr(256 + n) for n in range(256 - len(printing)))]


def write_safetensors(folder, **changes):
    folder.mkdir(parents=True)
    tokens = [*_byte_tokens(), "ĠĠ", *_CONTROL, *_WORDS]
    number = {token: n for n, token in enumerate(tokens)}
    following = np.zeros((len(tokens), _WIDTH))
    for token, after in (pair for chain in _CHAINS for pair in pairwise(chain)):
        following[number[after], number[token]] = 4
    random = np.random.default_rng(0)
    square = (_WIDTH, _WIDTH)
    layer = {
        **{f"self_attn.{name}_proj": random.normal(size=square) / 20 for name in "qkv"},
        **{f"mlp.{name}_proj": np.zeros(square) for name in ("gate", "up", "down")},
        "self_attn.o_proj": np.zeros(square),
        "input_layernorm": np.ones(_WIDTH),
        "post_attention_layernorm": np.ones(_WIDTH),
    }
    tensors = {
        "model.embed_tokens": np.eye(len(tokens), _WIDTH),
        "model.norm": np.ones(_WIDTH),
        "lm_head": following,
        **{f"model.layers.0.{name}": values for name, values in layer.items()},
    }
    header, data = {}, b""
    for name, values in tensors.items():
        stored = (values.astype("<f4").view("<u4") >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[f"{name}.weight"] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += stored
    listed = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(listed)) + listed + data)
    added = [
        {"id": number[token], "content": token, "special": token in _CONTROL} for token in _CONTROL + _WORDS
    ]
    settings = {
        "config.json": {
            "architectures": ["SmolLM3ForCausalLM"],
            "hidden_size": _WIDTH,
            "intermediate_size": _WIDTH,
            "num_hidden_layers": 1,
            "num_attention_heads": _HEADS,
            "num_key_value_heads": _HEADS,
            "max_position_embeddings": 1 << 20,
            "rope_theta": 10_000.0,
            "rms_norm_eps": 1e-6,
            "vocab_size": len(tokens),
            "eos_token_id": number["<|end|>"],
            **changes,
        },
        "tokenizer.json": {
            "added_tokens": added,
            "model": {"type": "BPE", "vocab": dict(list(number.items())[:257]), "merges": ["Ġ Ġ"]},
        },
        # The comment keeps this template from being replaced as SmolLM3's own is.
        "tokenizer_config.json": {"add_bos_token": False, "chat_template": _TEMPLATE + "{# tool_calls #}"},
    }
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content))
    return tensors


def write_gguf(file):
    from agent_smith.providers.builtin.convert import convert

    write_safetensors(file.with_suffix(".weights"))
    convert(file.with_suffix(".weights"), file, lambda *_: None)
    return file


def install(file):
    from agent_smith.providers.builtin.pull import plan_pull

    return plan_pull(str(write_gguf(file)), offline=True).run(lambda _: None)
