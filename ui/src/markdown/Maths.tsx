import { useLayoutEffect, useRef } from "react";
import useSWRImmutable from "swr/immutable";

export function Maths({ tex, display }: { tex: string; display: boolean }) {
  const { data: katex } = useSWRImmutable("katex", () => import("./katex"));
  const element = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (!element.current) return;
    element.current.textContent = tex;
    // To TeX a bare % begins a comment, which would hide the rest of the line.
    katex?.render(tex.replace(/(?<!\\)%/g, "\\%"), element.current, {
      displayMode: display,
      throwOnError: false,
      errorColor: "currentColor",
      strict: false,
      maxSize: 20,
    });
  }, [katex, tex, display]);
  return (
    <span
      ref={element}
      dir="ltr"
      className={display ? "relative block overflow-x-auto overflow-y-hidden" : "relative"}
    />
  );
}
