import type { ReactNode } from "react";
import { Banner, Failure } from "../components/Banner";
import { count } from "../lib/format";
import type { Collection } from "./collections";
import { cancelUploads, dismissUnsent, keepBoth, uploadFiles, useUploads } from "./uploads";

/** What became of the files that this tab was asked to upload. */
export function UploadStatus({ collection }: { collection: Collection }) {
  const { queue, refusals, unsent, namesakes } = useUploads(collection.id);
  // Of several new files of one name, only one can take the earlier one's place.
  const replacements = [...new Map(namesakes.map(({ earlier, file }) => [earlier, file])).values()];
  return (
    <>
      <Failure error={refusals.join("\n")} />
      {queue.length > 0 && (
        <Note tone="info" actions={{ Cancel: () => cancelUploads(collection) }}>
          Uploading {count(queue.length, "file")}…
        </Note>
      )}
      {unsent.length > 0 && (
        <Note tone="warn" actions={{ Dismiss: () => dismissUnsent(collection) }}>
          The upload of {count(unsent.length, "file")} did not finish: <bdi>{unsent.join(", ")}</bdi>
        </Note>
      )}
      {namesakes.length > 0 && (
        <Note
          tone="info"
          actions={{
            "Keep both": () => keepBoth(collection),
            Replace: () => {
              uploadFiles(collection, replacements, true);
              keepBoth(collection);
            },
          }}
        >
          {namesakes.map(({ source, earlier }) => (
            <p key={source}>
              There was a different <bdi>{earlier}</bdi> already, so the new file is <bdi>{source}</bdi>.
            </p>
          ))}
        </Note>
      )}
    </>
  );
}

interface NoteProps {
  tone: "info" | "warn";
  actions: Record<string, () => void>;
  children: ReactNode;
}

function Note({ tone, actions, children }: NoteProps) {
  return (
    <Banner tone={tone}>
      <div className="flex flex-wrap items-start gap-x-4 gap-y-1">
        <div className="max-h-40 min-w-48 flex-1 overflow-y-auto">{children}</div>
        {Object.entries(actions).map(([label, act]) => (
          <button key={label} type="button" className="font-medium underline" onClick={act}>
            {label}
          </button>
        ))}
      </div>
    </Banner>
  );
}
