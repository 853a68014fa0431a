import { type ComponentProps, useState } from "react";
import type { Schemas } from "../api/client";
import { Dialog } from "../components/Dialog";
import { Field, type Fields, FormDialog, STAY_OPEN } from "../components/Form";
import { useProfile } from "../lib/preferences";
import { toast, toastError } from "../lib/toast";
import { correct, edit, KINDS, type Memory, remember, replace } from "./memories";

type Saved = Schemas["SavedMemory"];

interface Closable {
  onClose: () => void;
}

type SavingProps = Omit<ComponentProps<typeof FormDialog>, "onSubmit" | "action"> & {
  save: (field: Fields) => Promise<Saved>;
};

/** Saves a memory, and then offers to replace any older one that it resembles. */
function SavingDialog({ save, onClose, ...form }: SavingProps) {
  const [saved, setSaved] = useState<Saved>();
  if (saved) return <ReplaceDialog {...saved} onClose={onClose} />;

  async function submit(field: Fields) {
    const result = await save(field);
    if (result.similar.length) {
      setSaved(result);
      return STAY_OPEN;
    }
    toast("Saved to memory");
  }

  return <FormDialog {...form} action="Save" onSubmit={submit} onClose={onClose} />;
}

export function ReplaceDialog({ chunk, similar, onClose }: Saved & Closable) {
  return (
    <Dialog title="Saved. Does it replace an older memory?" description={chunk.text} onClose={onClose}>
      <ul className="card divide-y">
        {similar.map((old) => (
          <li key={old.id} className="flex items-center gap-3 p-3">
            <span className="flex-1 wrap-anywhere">{old.text}</span>
            <button
              type="button"
              className="button"
              onClick={() => replace(old, chunk).then(onClose, toastError)}
            >
              Replace
            </button>
          </li>
        ))}
      </ul>
      <button type="button" className="button ms-auto mt-4 flex" onClick={onClose}>
        {similar.length > 1 ? "Keep all" : "Keep both"}
      </button>
    </Dialog>
  );
}

export function RememberDialog({ text, onClose }: { text: string } & Closable) {
  const profile = useProfile();
  return (
    <SavingDialog
      title="Remember"
      description={`Later conversations in the profile “${profile}” can draw on this.`}
      save={(field) => remember(field("text"))}
      onClose={onClose}
    >
      <Field label="What to remember" hint="One short fact, preference or decision works best.">
        <textarea name="text" rows={4} defaultValue={text} required />
      </Field>
    </SavingDialog>
  );
}

/** `questions` ends with the one that was answered wrongly. A follow-up gets its subject from the others. */
export function CorrectionDialog({
  questions,
  answer,
  onClose,
}: { questions: string[]; answer: string } & Closable) {
  return (
    <SavingDialog
      title="This was wrong"
      description="When the question comes back, your answer outranks documents and the web."
      save={(field) =>
        correct({
          question: field("question"),
          earlier_questions: questions.slice(0, -1),
          wrong_answer: answer,
          correct_answer: field("text"),
        })
      }
      onClose={onClose}
    >
      <Field label="The right answer">
        <textarea name="text" rows={4} required />
      </Field>
      <Field label="To the question" hint="A follow-up is saved together with the question that it follows.">
        <textarea name="question" rows={2} defaultValue={questions.at(-1)} required />
      </Field>
    </SavingDialog>
  );
}

export function EditDialog({ memory, onClose }: { memory: Memory } & Closable) {
  const save = (field: Fields) =>
    edit(memory, {
      text: field("text"),
      ...(memory.question ? { question: field("question") } : { kind: field("kind") as Memory["kind"] }),
    });
  return (
    <FormDialog title="Edit memory" action="Save" onSubmit={save} onClose={onClose}>
      <Field label={memory.question ? "The right answer" : "Text"}>
        <textarea name="text" rows={4} defaultValue={memory.text} required />
      </Field>
      {memory.question ? (
        <Field label="To the question">
          <textarea name="question" rows={2} defaultValue={memory.question} required />
        </Field>
      ) : (
        <Field
          label="Kind"
          hint="A preference applies to every answer. The others apply when they are relevant."
        >
          <select name="kind" defaultValue={memory.kind}>
            {Object.entries(KINDS).map(([kind, label]) => (
              <option key={kind} value={kind}>
                {label}
              </option>
            ))}
          </select>
        </Field>
      )}
    </FormDialog>
  );
}
