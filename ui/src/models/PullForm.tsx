import { Download } from "lucide-react";
import { useState } from "react";
import { pull, usePull } from "./pulls";

const OLLAMA_SUGGESTIONS = [
  { model: "llama3.2:1b", note: "1.3 GB, quickest" },
  { model: "llama3.2", note: "2 GB, good all round" },
  { model: "gemma3:4b", note: "3.3 GB, sees images" },
];

interface PullFormProps {
  provider: string;
  label?: string;
  suggest?: boolean;
}

export function PullForm({ provider, label = "Model to download", suggest }: PullFormProps) {
  const failed = usePull(provider);
  const [model, setModel] = useState(failed?.error ? failed.model : suggest ? "llama3.2" : "");
  return (
    <form
      className="space-y-2"
      onSubmit={(event) => {
        event.preventDefault();
        pull(provider, model);
      }}
    >
      <div className="flex gap-2">
        <input
          className="input"
          aria-label={label}
          placeholder={label}
          required
          autoCapitalize="none"
          spellCheck={false}
          value={model}
          onChange={(event) => setModel(event.target.value)}
        />
        <button type="submit" className="button">
          <Download /> {provider === "builtin" ? "Add" : "Download"}
        </button>
      </div>
      {suggest && (
        <div className="flex flex-wrap gap-1.5">
          {OLLAMA_SUGGESTIONS.map((suggestion) => (
            <button
              key={suggestion.model}
              type="button"
              className="chip h-7 border text-xs"
              onClick={() => setModel(suggestion.model)}
            >
              <span className="text-ink">{suggestion.model}</span> {suggestion.note}
            </button>
          ))}
        </div>
      )}
    </form>
  );
}
