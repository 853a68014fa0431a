import type { ReactNode } from "react";

/** Content that scrolls inside its own box, by keyboard too. */
export function ScrollBox({
  label,
  className,
  dir,
  children,
}: {
  label: string;
  className: string;
  dir?: string;
  children: ReactNode;
}) {
  return (
    // biome-ignore lint/a11y/useSemanticElements: a fieldset is for form controls
    <div
      role="group"
      aria-label={label}
      dir={dir}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keyboard only what can take focus
      tabIndex={0}
      className={`relative overflow-auto ${className}`}
    >
      {children}
    </div>
  );
}
