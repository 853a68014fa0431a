import type { Schemas } from "../api/client";
import { count } from "../lib/format";

/** False for what answers in a model's place: quotations, and the memory commands. */
export const isLanguageModel = (id: string) => id !== "builtin/quote" && id !== "builtin/memory";

export function abilities({ id, window, tools, vision, thinking }: Schemas["Model"]) {
  if (!isLanguageModel(id)) return "Quotes the best passages, with no language model";
  return [count(window, "token"), tools && "tools", vision && "images", thinking && "thinking"]
    .filter(Boolean)
    .join(" · ");
}
