import { useCallback, useLayoutEffect, useRef, useState } from "react";
import { useEvent } from "../lib/hooks";

const NEAR_END = 24;

/** Keeps a growing list scrolled to its end, until the reader scrolls up. */
export function useFollow() {
  const viewport = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const pinned = useRef<Element>(null);
  const [away, setAway] = useState(false);

  const follow = useCallback(() => {
    following.current = true;
    pinned.current = null;
    setAway(false);
    viewport.current?.scrollTo({ top: viewport.current.scrollHeight });
  }, []);

  /** Holds an element in sight until the reader acts: those around it get their real height only now. */
  const show = useCallback((element: Element) => {
    following.current = false;
    pinned.current = element;
    element.scrollIntoView();
  }, []);
  const unpin = () => {
    pinned.current = null;
  };
  useEvent("wheel", unpin);
  useEvent("pointerdown", unpin);
  useEvent("keydown", unpin);

  useLayoutEffect(() => {
    const box = viewport.current;
    if (!box || !content.current) return;
    let lastTop = box.scrollTop;

    const read = () => {
      const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight;
      // Content that shrinks also lowers scrollTop, but it leaves the view at the very end.
      if (box.scrollTop < lastTop && atEnd > 2) following.current = false;
      else if (box.scrollTop > lastTop ? atEnd < NEAR_END : atEnd <= 2) following.current = true;
      lastTop = box.scrollTop;
      setAway(!following.current);
    };
    const resized = new ResizeObserver(() => {
      read(); // the reader's scroll event may not have arrived yet
      if (pinned.current) pinned.current.scrollIntoView();
      else if (following.current) box.scrollTop = box.scrollHeight;
      lastTop = box.scrollTop;
    });

    resized.observe(content.current);
    resized.observe(box);
    box.addEventListener("scroll", read, { passive: true });
    return () => {
      resized.disconnect();
      box.removeEventListener("scroll", read);
    };
  }, []);

  return { viewport, content, away, follow, show };
}
