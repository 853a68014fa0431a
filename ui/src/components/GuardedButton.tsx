import { type ReactNode, useEffect, useRef, useState } from "react";
import { useEvent } from "../lib/hooks";

const IN_SIGHT_MILLISECONDS = 750;

interface Props {
  className: string;
  disabled?: boolean;
  onClick: () => void;
  children: ReactNode;
}

/**
 * For a choice that appears by itself, perhaps under a pointer or a key that is busy with something else.
 * It takes only a press that began after it had been in sight, and left alone, for a moment.
 */
export function GuardedButton({ className, disabled, onClick, children }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const timer = useRef<number>(undefined);
  const onScreen = useRef(false);
  const pressedEarly = useRef(false);
  const [ready, setReady] = useState(false);

  const [startWaiting] = useState(() => () => {
    setReady(false);
    clearTimeout(timer.current);
    if (onScreen.current && !document.hidden)
      timer.current = window.setTimeout(() => setReady(true), IN_SIGHT_MILLISECONDS);
  });
  useEvent("visibilitychange" as keyof WindowEventMap, startWaiting);
  useEffect(() => {
    const observer = new IntersectionObserver((changes) => {
      onScreen.current = changes.at(-1)?.isIntersecting ?? false;
      startWaiting();
    });
    if (button.current) observer.observe(button.current);
    return () => {
      observer.disconnect();
      clearTimeout(timer.current);
    };
  }, [startWaiting]);

  function press(repeated: boolean) {
    pressedEarly.current = repeated || !ready;
    if (pressedEarly.current) startWaiting();
  }

  return (
    <button
      ref={button}
      type="button"
      disabled={disabled}
      aria-disabled={!ready}
      className={`${className} aria-disabled:opacity-45`}
      onPointerDown={() => press(false)}
      onKeyDown={({ key, repeat }) => (key === "Enter" || key === " ") && press(repeat)}
      onClick={({ detail: clicks }) => {
        if (ready && !pressedEarly.current && clicks < 2) onClick();
        pressedEarly.current = false;
      }}
    >
      {children}
    </button>
  );
}
