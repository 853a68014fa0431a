# Every key is optional. See docs/configuration.md.

default_provider: ollama

providers:
  ollama:
    base_url: http://127.0.0.1:11434
    model: llama3.2
    # context_length: 16384
    # think: true
  # builtin: # the models of `agent-smith models pull`
  #   model: smollm3-3b
  # openai:
  #   api_key: ${OPENAI_API_KEY}
  #   model: gpt-4o-mini
  # anthropic:
  #   api_key: ${ANTHROPIC_API_KEY}
  #   model: claude-sonnet-4-6
  # lab: # vLLM, llama.cpp, LM Studio, OpenRouter
  #   kind: openai
  #   base_url: http://127.0.0.1:8000/v1

agent:
  # system_prompt: Answer in British English.
  max_iterations: 10

server:
  api_key: ${AGENT_SMITH_API_KEY}
  allowed_hosts: []
  cors_origins: []
  requests_per_key: 32

logging:
  level: info
  format: text

web:
  backend: duckduckgo

tools:
  # workspace: [~/code/app]
  shell: false

mcp_servers:
  # notes:
  #   command: notes-mcp
  #   args: []
