import { Globe } from "lucide-react";
import { useState } from "react";
import { GuardedButton } from "../components/GuardedButton";
import { useWebChoice } from "../settings/WebChoice";
import { regenerate } from "./session";

const MAX_CHARACTERS = 160;

/** The query that would help this answer. Nothing is sent until the user agrees. */
export function WebOffer({ answerId, offered }: { answerId: number; offered: string }) {
  const [query, setQuery] = useState(offered);
  const { choice, choose } = useWebChoice();
  if (!choice || choice === "never") return null;
  const search = () => regenerate(answerId, { web_query: query.trim(), more_evidence: false });
  return (
    <form
      aria-label="Search the web"
      className="card space-y-2 p-3 text-[13px]"
      onSubmit={(event) => {
        event.preventDefault();
        if (query.trim()) search();
      }}
    >
      <p className="flex gap-1.5 text-muted">
        <Globe className="mt-px" />
        {choice === "always"
          ? "This chat may be private, so nothing was sent. Search the web for this?"
          : "The web may know more. Only this query would leave your machine."}
      </p>
      <div className="flex flex-wrap gap-2">
        <input
          aria-label="Query"
          dir="auto"
          className="input w-auto min-w-48 flex-1"
          maxLength={MAX_CHARACTERS}
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
        <GuardedButton className="button primary" disabled={!query.trim()} onClick={search}>
          Search once
        </GuardedButton>
        {choice === "ask" && (
          <GuardedButton
            className="button"
            disabled={!query.trim()}
            onClick={() => choose("always").then(search)}
          >
            Always
          </GuardedButton>
        )}
        <button type="button" className="button" onClick={() => choose("never")}>
          Never
        </button>
      </div>
    </form>
  );
}
