import { FileText, X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../components/IconButton";
import { openPanel } from "./panel";
import type { FilePart } from "./tree";

interface RemovableProps {
  name: string;
  onRemove?: () => void;
  children: ReactNode;
}

export function Removable({ name, onRemove, children }: RemovableProps) {
  return (
    <div className="card flex max-w-full min-w-0 items-center overflow-hidden bg-raised">
      {children}
      {onRemove && <IconButton icon={X} label={`Remove ${name}`} className="mx-1" onClick={onRemove} />}
    </div>
  );
}

export function FileChip({ file, onRemove }: { file: FilePart; onRemove?: () => void }) {
  if (file.type === "image") {
    return (
      <Removable name="image" onRemove={onRemove}>
        <img
          src={`data:${file.media_type};base64,${file.data}`}
          alt="Attached by you"
          className={onRemove ? "size-11 object-cover" : "max-h-64"}
        />
      </Removable>
    );
  }
  return (
    <Removable name={file.name} onRemove={onRemove}>
      <button
        type="button"
        className="flex h-11 min-w-0 items-center gap-2 rounded-xl px-3 -outline-offset-2"
        onClick={() => openPanel({ show: "attachment", name: file.name, text: file.text })}
      >
        <FileText className="text-muted" />
        <span className="truncate">{file.name}</span>
      </button>
    </Removable>
  );
}
