import { X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { dismiss, type Toast, toastError, useToasts } from "../lib/toast";

// For Undo, as long as the server keeps a deleted conversation.
const SECONDS = { plain: 4, failed: 12, undo: 60 };

/** The newest is on top. `children` are notices that stay until their owner removes them. */
export function Toasts({ children }: { children: ReactNode }) {
  const { toasts } = useToasts();
  return (
    <section
      aria-label="Notifications"
      aria-live="polite"
      className="pointer-events-none fixed inset-x-0 top-12 z-60 flex max-h-[45dvh] flex-col items-center gap-2 overflow-y-auto px-3 pt-4 pb-8"
    >
      {children}
      {toasts.toReversed().map((toast) => (
        <TimedToast key={toast.id} {...toast} />
      ))}
    </section>
  );
}

function TimedToast({ id, message, failed, undo }: Toast) {
  const [touched, setTouched] = useState(false);
  const [undoing, setUndoing] = useState(false);
  const held = touched && !undo; // holding an Undo would not make the server wait
  useEffect(() => {
    if (held) return;
    const timer = setTimeout(() => dismiss(id), SECONDS[undo ? "undo" : failed ? "failed" : "plain"] * 1000);
    return () => clearTimeout(timer);
  }, [id, held, undo, failed]);
  return (
    <ToastCard
      failed={failed}
      onDismiss={() => dismiss(id)}
      onPointerEnter={() => setTouched(true)}
      onPointerLeave={() => setTouched(false)}
      onFocus={() => setTouched(true)}
      onBlur={() => setTouched(false)}
    >
      <span className="wrap-anywhere">{message}</span>
      {undo && (
        <button
          type="button"
          className="font-semibold underline underline-offset-2"
          disabled={undoing}
          onClick={async () => {
            setUndoing(true);
            await undo().then(() => dismiss(id), toastError);
            setUndoing(false);
          }}
        >
          Undo
        </button>
      )}
    </ToastCard>
  );
}

type CardProps = ComponentProps<"output"> & { failed?: boolean; onDismiss: () => void };

export function ToastCard({ failed, onDismiss, children, ...events }: CardProps) {
  return (
    <output
      className={`pointer-events-auto flex max-w-lg items-center gap-3 rounded-xl py-2.5 ps-4 pe-3 text-page shadow-float ${failed ? "bg-danger" : "bg-ink"}`}
      {...events}
    >
      {children}
      <button type="button" aria-label="Dismiss" className="p-1" onClick={onDismiss}>
        <X />
      </button>
    </output>
  );
}
