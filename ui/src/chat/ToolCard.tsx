import { Wrench } from "lucide-react";
import type { Schemas } from "../api/client";
import { Disclosure } from "../components/Disclosure";
import { GuardedButton } from "../components/GuardedButton";
import { ScrollBox } from "../components/ScrollBox";
import { focusComposer } from "./Composer";
import type { Live } from "./live";
import { decide } from "./session";

interface Props {
  call: Omit<Schemas["ToolCall"], "type">;
  result?: Schemas["ToolResult"];
  live: Live | null;
}

/** Results that the server writes for a call that never ran. */
const NOT_RUN = new Map([
  ["The user did not allow this.", "Denied"],
  ["Not run: the answer ended before the user allowed this.", "Not run"],
]);

export function ToolCard({ call, result, live }: Props) {
  const approval = result ? undefined : live?.approvals.find((asked) => asked.tool_call_id === call.id);
  const unfinished = approval ? "Needs your approval" : live ? "Running…" : "Did not finish";
  const notRun = result?.is_error ? NOT_RUN.get(result.content) : undefined;
  const failed = result?.is_error && !notRun;
  const outcome = notRun ?? (failed ? "Failed" : "Done");

  function answer(allow: boolean) {
    if (live) decide(live.message.id, { tool_call_id: call.id, allow });
    focusComposer();
  }

  return (
    <section aria-label={`Tool ${call.name}`} className={`card px-3 py-1.5 ${approval ? "border-edge" : ""}`}>
      <Disclosure
        summary={
          <>
            <Wrench />
            <span className="truncate font-mono text-[13px] text-ink">{call.name}</span>
            <span className={`ms-auto shrink-0 text-xs ${failed ? "text-danger" : ""}`}>
              {result ? outcome : unfinished}
            </span>
          </>
        }
      >
        <Excerpt label="Arguments" text={call.arguments} />
        {result && <Excerpt label="Result" text={result.content} />}
      </Disclosure>
      {approval && (
        <div key={call.id} role="alert" className="space-y-3 py-2">
          {/* Never clipped or scrolled: what is approved is all in sight. */}
          <p className="plain-text rounded-lg bg-panel p-3" dir="ltr">
            {approval.detail}
          </p>
          <div className="flex justify-end gap-2">
            <GuardedButton className="button" onClick={() => answer(false)}>
              Deny
            </GuardedButton>
            <GuardedButton className="button primary" onClick={() => answer(true)}>
              Allow once
            </GuardedButton>
          </div>
        </div>
      )}
    </section>
  );
}

function Excerpt({ label, text }: { label: string; text: string }) {
  return (
    <div className="mb-2 space-y-1">
      <p className="caption">{label}</p>
      <ScrollBox label={label} className="plain-text max-h-64 rounded-lg bg-panel p-3">
        {text}
      </ScrollBox>
    </div>
  );
}
