import type { ReactNode } from "react";

interface Props {
  name: string;
  hint?: string;
  /** Shown under the row, such as what its button did. */
  outcome?: ReactNode;
  children: ReactNode;
}

export function Setting({ name, hint, outcome, children }: Props) {
  return (
    <div className="space-y-3 py-3">
      <div className="flex items-center justify-between gap-4">
        <div className="flex-1">
          <p className="font-medium">{name}</p>
          {hint && <p className="mt-0.5 text-[13px] text-muted">{hint}</p>}
        </div>
        {children}
      </div>
      {outcome}
    </div>
  );
}
