import { useEffect } from "react";
import { ApiError, api, dataOf } from "../api/client";
import { Failure } from "../components/Banner";
import { Field, useSubmit } from "../components/Form";
import { Logo } from "../components/Logo";
import { useTitle } from "../lib/hooks";
import { usePreferences } from "../lib/preferences";
import { signOut } from "./signOut";

const WRONG_KEY = "That is not this server's access key.";

async function unlock(accessKey: string) {
  if (!/^[ -~]+$/.test(accessKey)) throw new Error(WRONG_KEY); // a header could not carry it
  const headers = { Authorization: `Bearer ${accessKey}` };
  const { profile } = await dataOf(api.GET("/api/status", { headers })).catch((error) => {
    throw error instanceof ApiError && error.status === 401 ? new Error(WRONG_KEY) : error;
  });
  usePreferences.setState({ accessKey, ...(profile && { profile }) });
  location.reload();
}

const focus = (field: HTMLInputElement | null) => field?.focus();

export function Unlock() {
  const form = useSubmit((field) => unlock(field("key")));
  useTitle();
  useEffect(() => {
    if (usePreferences.getState().accessKey) signOut(); // the server no longer takes it
  }, []);
  return (
    <main className="flex h-dvh items-center justify-center p-4">
      <form className="w-full max-w-xs space-y-4" onSubmit={form.onSubmit}>
        <Logo className="mx-auto w-20" />
        <h1 className="pb-2 text-center text-2xl font-medium tracking-tight">This server is locked</h1>
        <Field
          label="Access key"
          hint="Whoever runs the server makes one with “agent-smith keys create”. This browser remembers it."
        >
          <input ref={focus} name="key" type="password" autoComplete="current-password" required />
        </Field>
        <Failure error={form.error} />
        <button type="submit" className="button primary w-full" aria-busy={form.busy}>
          Unlock
        </button>
      </form>
    </main>
  );
}
