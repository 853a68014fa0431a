import { create } from "zustand";
import { messageOf } from "./format";

export interface Toast {
  id: number;
  message: string;
  failed?: boolean;
  undo?: () => Promise<unknown>;
}

const MOST_PLAIN = 3;

export const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));

let lastId = 0;

/** A newer toast may push out an older one, but never one that offers Undo. */
export function toast(message: string, options: Pick<Toast, "failed" | "undo"> = {}) {
  useToasts.setState(({ toasts }) => {
    const plain = toasts.filter((shown) => !shown.undo && shown.message !== message).slice(1 - MOST_PLAIN);
    const kept = toasts.filter((shown) => shown.undo || plain.includes(shown));
    return { toasts: [...kept, { id: ++lastId, message, ...options }] };
  });
}

export function dismiss(id: number) {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((shown) => shown.id !== id) }));
}

export const toastError = (error: unknown) => toast(messageOf(error), { failed: true });
