/** The one dialog that can be open over a conversation. */
import { create } from "zustand";
import type { Schemas } from "../api/client";

export type Panel =
  | { show: "source"; source: Schemas["Source"] }
  | { show: "receipt"; messageId: number }
  | { show: "attachment"; name: string; text: string }
  | { show: "remember"; text: string }
  | { show: "correction"; questions: string[]; answer: string }
  | { show: "settings" };

export const usePanel = create<{ panel?: Panel }>(() => ({}));

export const openPanel = (panel: Panel) => usePanel.setState({ panel });
export const closePanel = () => usePanel.setState({ panel: undefined });
