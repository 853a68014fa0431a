"""The chat template that a model runs with, and what it shows that the model can do."""

from agent_smith.providers.builtin.installed import InstalledModel

# SmolLM3's own template leaves its tool calls out of the history. The model then never sees what it
# called, and llama.cpp, which learns the form of a call from the template, leaves calls as text.
# Under a system prompt it also skips its thinking, unless the answer is begun with `<think>`.
# The fixed sentences are those that the model was trained on.
_SMOLLM3 = r"""
{%- set thinks = enable_thinking is not defined or enable_thinking -%}
{%- set answer = "<|im_start|>assistant\n" + ("" if thinks else "<think>\n\n</think>\n") -%}
{{- "<|im_start|>system\n## Metadata\n\nKnowledge Cutoff Date: June 2025\n" -}}
{{- "Today Date: " + strftime_now("%d %B %Y") + "\n" -}}
{{- "Reasoning Mode: " + ("/think" if thinks else "/no_think") + "\n\n## Custom Instructions\n\n" -}}
{{- messages[0].content if messages[0].role == "system" else "You are a helpful AI assistant." -}}
{{- "\n\n" -}}
{%- if tools -%}
  {{- "### Tools\n\nYou may call one or more functions to assist with the user query.\n" -}}
  {{- "You are provided with function signatures within <tools></tools> XML tags:\n\n<tools>\n" -}}
  {%- for tool in tools -%}{{- tool.function | tojson -}}{{- "\n" -}}{%- endfor -%}
  {{- "</tools>\n\nFor each function call, return a json object with function name and arguments " -}}
  {{- "within <tool_call></tool_call> XML tags:\n<tool_call>\n" -}}
  {{- '{"name": <function-name>, "arguments": <args-json-object>}\n</tool_call>\n\n<|im_end|>\n' -}}
{%- endif -%}
{%- for message in messages if message.role != "system" -%}
  {%- if message.role == "assistant" -%}
    {{- answer -}}
    {%- if thinks and message.reasoning_content -%}
      {{- "<think>\n" + message.reasoning_content + "\n</think>\n" -}}
    {%- endif -%}
    {{- message.content or "" -}}
    {%- for call in message.tool_calls or [] -%}
      {{- "" if loop.first else "\n" -}}
      {{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' -}}
      {{- call.function.arguments | tojson -}}
      {{- "}\n</tool_call>" -}}
    {%- endfor -%}
  {%- elif message.role == "tool" -%}
    {{- "<|im_start|>user\n<tool_response>\n" + message.content + "\n</tool_response>" -}}
  {%- else -%}
    {{- "<|im_start|>user\n" + message.content -}}
  {%- endif -%}
  {{- "<|im_end|>\n" -}}
{%- endfor -%}
{%- if add_generation_prompt -%}{{- answer + ("<think>\n" if thinks else "") -}}{%- endif -%}
"""


def template_of(model: InstalledModel) -> str:
    incomplete = model.architecture == "smollm3" and "tool_calls" not in model.template
    return _SMOLLM3 if incomplete else model.template


def takes_tools(model: InstalledModel) -> bool:
    return "tool_calls" in template_of(model)


def thinks(model: InstalledModel) -> bool:
    return any(sign in template_of(model) for sign in ("enable_thinking", "<think>", "reasoning_effort"))
