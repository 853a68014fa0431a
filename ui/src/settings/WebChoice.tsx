/** Whether the web is searched without asking. It is kept for the profile. */
import useSWR from "swr";
import { api, dataOf, type Schemas } from "../api/client";
import { useStatus } from "../api/queries";
import { useProfile } from "../lib/preferences";
import { toastError } from "../lib/toast";
import { Setting } from "./Setting";

type Choice = Schemas["WebSettings"]["choice"];

const HINTS: Record<Choice, string> = {
  ask: "With a local model, you see each query and decide whether it is sent.",
  always: "With a local model, queries are sent unasked, unless a chat touches your own files or memories.",
  never: "No search is made or offered, unless you switch it on in a chat.",
};

export function useWebChoice() {
  const { data, mutate } = useSWR(["web", useProfile()], () => dataOf(api.GET("/api/web")));
  const choose = (choice: Choice) =>
    mutate(dataOf(api.PATCH("/api/web", { body: { choice } })), { revalidate: false }).catch(toastError);
  return { choice: data?.choice, choose };
}

export function WebChoice() {
  const { choice, choose } = useWebChoice();
  if (!useStatus()?.web_allowed || !choice) return null;
  return (
    <Setting name="Search the web" hint={HINTS[choice]}>
      <select
        aria-label="Search the web"
        className="input w-auto"
        value={choice}
        onChange={(event) => choose(event.target.value as Choice)}
      >
        <option value="ask">Ask first</option>
        <option value="always">Always</option>
        <option value="never">Never</option>
      </select>
    </Setting>
  );
}
