/** A conversation is a tree. Ids count from 1 and parents come before their children. */
import type { Schemas } from "../api/client";

export type Message = Schemas["SavedMessage"];
export type Part = Message["parts"][number];
export type UserPart = Schemas["NewMessage"]["parts"][number];
export type FilePart = Exclude<UserPart, { type: "text" }>;

export const textOf = (parts: Part[]) =>
  parts.map((part) => (part.type === "text" ? part.text : "")).join("");

export function pathTo(messages: Message[], leafId: number | null) {
  const path: Message[] = [];
  for (let at = messages[(leafId ?? 0) - 1]; at; at = messages[(at.parent_id ?? 0) - 1]) path.push(at);
  return path.reverse();
}

export function childrenByParent(messages: Message[]) {
  const children = new Map<number | null, number[]>();
  for (const { id, parent_id } of messages) children.set(parent_id, [...(children.get(parent_id) ?? []), id]);
  return children;
}

/** The end of the branch that was last written under a message. */
export function newestLeafUnder(messages: Message[], id: number) {
  const below = new Set([id]);
  for (const message of messages) {
    if (message.parent_id !== null && below.has(message.parent_id)) below.add(message.id);
  }
  return [...below].at(-1) ?? id;
}
