#!/bin/sh
# Runs agent-smith in the image. A server that has no access key yet gets one first.
set -eu

if [ "${1:-}" = --serve ] && [ -z "${AGENT_SMITH_API_KEY:-}" ]; then
    keys=$(agent-smith keys list)
    # Of replicas that start together, only the first can create it.
    if [ -z "$keys" ] && key=$(agent-smith keys create operator --operator); then
        printf '\nSign in with this access key. It is shown only once:\n\n    %s\n\n' "$key"
    fi
fi
exec agent-smith "$@"
