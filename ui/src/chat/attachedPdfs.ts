/** An attached PDF is kept with its message once that is sent, so that a citation can show its page. */
import { api, upload } from "../api/client";
import type { FilePart, UserPart } from "./tree";

export type DraftFile = FilePart & { original?: File };

const originals = new WeakMap<UserPart, File>();

export function asPart({ original, ...part }: DraftFile): FilePart {
  if (original) originals.set(part, original);
  return part;
}

/** If one cannot be kept, its citations show the text that was read. */
export function keepOriginals(conversation_id: string, message_id: number, parts: UserPart[]) {
  for (const [part, sent] of parts.entries()) {
    const original = originals.get(sent);
    if (!original) continue;
    const params = { path: { conversation_id, message_id, part } };
    api
      .POST("/api/conversations/{conversation_id}/messages/{message_id}/parts/{part}/upload", {
        params,
        ...upload(original),
      })
      .catch(console.warn);
  }
}
