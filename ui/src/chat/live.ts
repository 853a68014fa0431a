/** Follows an answer that runs on the server, and builds the message that it is so far. */
import { ApiError, api, type Schemas, serverEvents } from "../api/client";
import type { Message, Part } from "./tree";

type AnswerEvent = Schemas["AnswerEvent"];

export interface Live {
  message: Message;
  approvals: Schemas["Approval"][];
  /** What the step under way is doing, until the model starts to read. */
  doing?: string;
  /** It describes the model's reading too. */
  lasts?: boolean;
  reconnecting?: boolean;
}

const DRAW_MILLISECONDS = 40;
const RETRY_MILLISECONDS = 1500;

function withPart(parts: Part[], part: Part): Part[] {
  const last = parts.at(-1);
  if ((part.type === "text" || part.type === "reasoning") && last?.type === part.type) {
    return parts.with(-1, { ...part, text: last.text + part.text });
  }
  return [...parts, part];
}

function withEvent(live: Live, event: Exclude<AnswerEvent, { type: "ended" }>): Live {
  const { message, approvals } = live;
  const withAnswer = (change: Partial<Schemas["AnswerDetails"]>) => ({
    ...live,
    message: { ...message, answer: message.answer && { ...message.answer, ...change } },
  });
  switch (event.type) {
    case "progress":
      return { ...live, doing: event.doing, lasts: event.lasts };
    case "started": {
      const doing = live.lasts ? live.doing : undefined;
      return { ...withAnswer({ model: event.model, grounding: event.grounding }), doing };
    }
    case "regrounded":
      return withAnswer({ grounding: event.grounding });
    case "notice":
      return withAnswer({ notices: [...(message.answer?.notices ?? []), event] });
    case "approval":
      return { ...live, approvals: [...approvals, event] };
    case "decided":
      return { ...live, approvals: approvals.filter((asked) => asked.tool_call_id !== event.tool_call_id) };
    case "reasoning_found": {
      const thought: Part[] = event.reasoning ? [{ type: "reasoning", text: event.reasoning }] : [];
      return { ...live, message: { ...message, parts: message.parts.toSpliced(-1, 1, ...thought) } };
    }
    default: {
      const part = event.type === "tool_started" ? event.call : event;
      return { ...live, message: { ...message, parts: withPart(message.parts, part) } };
    }
  }
}

/** Resolves with the saved answer, or with null once `signal` aborts. A lost connection is made again. */
export async function follow(
  conversationId: string,
  message: Message,
  signal: AbortSignal,
  draw: (live: Live) => void,
): Promise<Message | null> {
  const params = { path: { conversation_id: conversationId, message_id: message.id } };
  // The server replays every event from the start, so each connection begins with an empty message.
  const empty = { ...message, parts: [], answer: message.answer && { ...message.answer, notices: [] } };
  let live: Live = { message, approvals: [] };
  let timer: number | undefined;
  let nextDraw = 0;

  function show(latest: Live) {
    live = latest;
    timer ??= window.setTimeout(() => {
      timer = undefined;
      nextDraw = performance.now() + DRAW_MILLISECONDS;
      if (!signal.aborted) draw(live);
    }, nextDraw - performance.now());
  }

  while (!signal.aborted) {
    try {
      let replayed: Live = { message: empty, approvals: [] };
      const call = api.GET("/api/conversations/{conversation_id}/messages/{message_id}/events", {
        params,
        signal,
        parseAs: "stream",
      });
      for await (const event of serverEvents<AnswerEvent>(call)) {
        if (event.type === "ended") return event.message;
        replayed = withEvent(replayed, event);
        show(replayed);
      }
    } catch (error) {
      if (error instanceof ApiError && error.status < 500) throw error;
    } finally {
      clearTimeout(timer);
      timer = undefined;
    }
    if (!signal.aborted) draw({ ...live, reconnecting: true });
    await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
  return null;
}
