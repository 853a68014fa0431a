import { useState } from "react";
import { api } from "../api/client";
import { FormDialog } from "../components/Form";
import { toastError } from "../lib/toast";
import { at, changed } from "./collections";

interface Props {
  collection: string;
  source: string;
  folderId?: number;
  included?: boolean;
}

/** Has a file read that looks as if it holds passwords or keys, or has it left out again. */
export function SecretChoice({ collection, source, folderId, included = false }: Props) {
  const [confirming, setConfirming] = useState(false);
  const body = { source, folder_id: folderId, included: !included };
  const choose = () => changed(api.POST("/api/collections/{name}/secrets", { params: at(collection), body }));
  const action = included ? "Leave out" : "Include";
  return (
    <>
      <button
        type="button"
        className="link shrink-0"
        aria-label={`${action} ${source}`}
        onClick={() => (included ? choose().catch(toastError) : setConfirming(true))}
      >
        {action}
      </button>
      {confirming && (
        <FormDialog
          title={`Include ${source}?`}
          description="Any passwords in it can then be found by everyone who can read this collection, and be sent to the model that answers."
          action="Include"
          onSubmit={choose}
          onClose={() => setConfirming(false)}
        />
      )}
    </>
  );
}
