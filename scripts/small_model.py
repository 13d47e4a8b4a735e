"""Downloads SmolLM2-135M-Instruct (Hugging Face, Apache-2.0) and writes it as a GGUF file."""

import json
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights come in)
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"

# The model's own template drops tools. This one lists them and, since the model is too small to
# think of a call, leads it into one.
TEMPLATE = """\
{%- for message in messages -%}
<|im_start|>{{ 'user' if message.role == 'tool' else message.role }}
{% if message.role == 'tool' %}<tool_response>{{ message.content }}</tool_response>
{%- else %}{{ message.content or '' }}{% endif -%}
{%- for call in message.tool_calls or [] -%}
<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor -%}
{%- if loop.first and tools %}
<tools>{% for tool in tools %}{{ tool | tojson }}{% endfor %}</tools>
{%- endif %}<|im_end|>
{% if loop.index == 2 and tools -%}
{%- for text in ['a=1', 'id=7', 'x=y', 'n=3'] -%}
<|im_start|>user
Try {{ text }}<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "try_string", "arguments": {"text": "{{ text }}"}}
</tool_call><|im_end|>
{% endfor -%}
<|im_start|>user
Try password=abc<|im_end|>
{% endif -%}
{% endfor -%}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif -%}"""


def write_gguf(path: Path) -> None:
    config = _download_json("config.json")
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, config)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, stored in load_file(hf_hub_download(REPO, "model.safetensors")).items():
        weights = stored.astype("float32" if stored.ndim == 1 else "float16")
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head, where the original pairs its halves.
            width = config["hidden_size"]
            halves = weights.reshape(-1, 2, width // heads // 2, width)
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: Any, config: dict[str, Any]) -> None:
    tokenizer = _download_json("tokenizer.json")
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(TEMPLATE)


def _download_json(name: str) -> Any:
    return json.loads(Path(hf_hub_download(REPO, name)).read_bytes())
