import { MessageCircleDashed, SlidersHorizontal } from "lucide-react";
import { useLayoutEffect } from "react";
import { useProviders } from "../api/queries";
import { Failure } from "../components/Banner";
import { DropArea } from "../components/files";
import { IconButton } from "../components/IconButton";
import { Logo } from "../components/Logo";
import { useEvent, useTitle } from "../lib/hooks";
import { href, navigate } from "../lib/route";
import { isLanguageModel } from "../models/abilities";
import { FirstRun } from "../models/FirstRun";
import { ConversationMenu } from "../sidebar/ConversationMenu";
import { useConversations } from "../sidebar/conversations";
import { TopBar } from "../sidebar/TopBar";
import { Composer, focusComposer } from "./Composer";
import { ComposerNote } from "./ComposerNote";
import { attach } from "./draft";
import { ModelPicker } from "./ModelPicker";
import { Panels } from "./Panels";
import { closePanel, openPanel } from "./panel";
import { enter, leave, type Place, refresh, useSession } from "./session";
import { OtherBranchNote, Thread } from "./Thread";

export function Chat({ id, temporary, soughtId }: Place & { soughtId?: number }) {
  useLayoutEffect(() => {
    if (id && id === useSession.getState().id) return; // a new chat has just been given its address
    closePanel();
    enter({ id, temporary });
    focusComposer();
  }, [id, temporary]);
  useLayoutEffect(() => leave, []);
  useEvent("focus", refresh);
  useEvent("pagehide", () => temporary && enter({ temporary }));

  const openId = useSession((session) => session.id);
  const started = useSession((session) => session.messages.length > 0);
  const loading = useSession((session) => session.loading);
  const error = useSession((session) => session.error);
  const opened = useSession((session) => session.summary);
  const summary = useConversations((list) => list.items?.find((item) => item.id === id)) ?? opened;
  const empty = !started && !loading;
  useTitle(temporary ? "Temporary chat" : summary?.title);

  return (
    <DropArea
      hint="Drop files to attach them"
      className="flex h-full flex-col"
      onFiles={(files) => files.forEach(attach)}
    >
      <TopBar>
        <ModelPicker />
        <div className="ms-auto flex items-center gap-0.5">
          {(temporary || empty) && <TemporarySwitch on={temporary} />}
          <IconButton
            icon={SlidersHorizontal}
            label="Conversation settings"
            onClick={() => openPanel({ show: "settings" })}
          />
          {summary && !temporary && <ConversationMenu conversation={summary} label="Conversation options" />}
        </div>
      </TopBar>
      {!empty && <h1 className="sr-only">{summary?.title ?? "Conversation"}</h1>}
      <OtherBranchNote />
      {started ? (
        <Thread key={openId} soughtId={soughtId} />
      ) : empty ? (
        <Welcome temporary={temporary} />
      ) : (
        <Unopened error={error} />
      )}
      <div className={`mx-auto w-full max-w-3xl shrink-0 px-3 ${error ? "hidden" : ""}`}>
        <Composer />
        <ComposerNote />
      </div>
      {empty && <div className="sm:grow-[1.3]" />}
      <Announcer />
      <Panels />
    </DropArea>
  );
}

function TemporarySwitch({ on }: { on: boolean }) {
  return (
    <button
      type="button"
      role="switch"
      aria-checked={on}
      title="A temporary chat is not saved"
      className="chip shrink-0 rounded-lg px-2"
      onClick={() => (on ? navigate() : navigate("temporary"))}
    >
      <MessageCircleDashed />
      <span className="max-sm:sr-only">Temporary</span>
    </button>
  );
}

function Welcome({ temporary }: { temporary: boolean }) {
  const { data, error } = useProviders();
  const usable = data?.providers.some(
    ({ models, state }) => models.some(({ id }) => isLanguageModel(id)) || state === "checking",
  );
  return (
    <div className="flex min-h-0 grow flex-col overflow-y-auto px-3">
      <div className="mx-auto my-auto flex w-full max-w-186 flex-col items-center gap-3 py-7 text-center sm:mb-0">
        <Logo className="mb-2 w-20" />
        {temporary ? (
          <>
            <h1 className="text-2xl font-medium tracking-tight">Temporary chat</h1>
            <p className="text-muted">Nothing here is saved. It is gone as soon as you leave.</p>
          </>
        ) : data && !usable ? (
          <FirstRun />
        ) : (
          <h1 className={`text-2xl font-medium tracking-tight ${data || error ? "" : "invisible"}`}>
            What would you like to know?
          </h1>
        )}
      </div>
    </div>
  );
}

function Unopened({ error }: { error: unknown }) {
  return (
    <div className="flex flex-1 flex-col items-center justify-center gap-4 p-4">
      <Failure error={error} />
      {error !== undefined && (
        <a className="button" href={href()}>
          Start a new chat
        </a>
      )}
    </div>
  );
}

/** A screen reader hears that an answer began and ended, and not every word as it comes. */
function Announcer() {
  const state = useSession(({ live, messages }) =>
    live ? "Answering" : messages.length ? "The answer has ended" : "",
  );
  return <output className="sr-only">{state}</output>;
}
