import { Cloud, Laptop, Network } from "lucide-react";
import type { Schemas } from "../api/client";

export type Provider = Schemas["ProviderState"];

/** Where a provider runs, or one of its models: a local Ollama forwards its cloud models. */
export function Whereabouts({
  provider,
  remote = provider.remote,
}: {
  provider: Provider;
  remote?: boolean;
}) {
  const [Icon, label, colours] = remote
    ? [Cloud, "Remote", "bg-warn-soft text-warn"]
    : provider.loopback
      ? [Laptop, "On this machine", "[&>svg]:text-accent"]
      : [Network, "On your network", ""];
  return (
    <span className={`badge ${colours}`}>
      <Icon /> {label}
    </span>
  );
}
