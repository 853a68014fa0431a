import { navigate } from "../lib/route";
import { toast } from "../lib/toast";
import { useWebSwitch } from "./ComposerOptions";
import { openModelPicker } from "./ModelPicker";
import { openPanel } from "./panel";
import { send, useSession } from "./session";

interface Command {
  name: string;
  purpose: string;
  /** None for a command that takes text. The server carries those out, as it does for any client. */
  run?: () => void;
}

function showLastReceipt() {
  const { messages, leafId } = useSession.getState();
  const last = messages[(leafId ?? 0) - 1];
  if (last?.answer?.has_receipt) openPanel({ show: "receipt", messageId: last.id });
  else toast("There is no finished answer to explain yet.");
}

/** The commands that start with what has been typed. */
export function useCommands(text: string): Command[] {
  const web = useWebSwitch();
  if (!/^\/[a-z]*$/.test(text)) return [];
  return [
    { name: "/remember", purpose: "Save a fact, a preference or a decision" },
    { name: "/correct", purpose: "Save the right answer to the last question" },
    {
      name: "/memories",
      purpose: "List what is remembered",
      run: () => send([{ type: "text", text: "/memories" }]),
    },
    { name: "/why", purpose: "Show what the last answer rests on", run: showLastReceipt },
    ...(web.allowed
      ? [{ name: "/web", purpose: `Turn web grounding ${web.on ? "off" : "on"}`, run: web.toggle }]
      : []),
    { name: "/model", purpose: "Choose another model", run: openModelPicker },
    {
      name: "/system",
      purpose: "Set the system prompt and temperature",
      run: () => openPanel({ show: "settings" }),
    },
    { name: "/new", purpose: "Start a new chat", run: () => navigate() },
    { name: "/temporary", purpose: "Start a chat that is not saved", run: () => navigate("temporary") },
  ].filter(({ name }) => name.startsWith(text));
}
