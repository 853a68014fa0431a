/** What an answer's surroundings add to its markdown: sources to open and claims to doubt. */
import { createContext, Fragment, useContext } from "react";

export interface Annotations {
  /** Source number to its name. */
  sources?: ReadonlyMap<number, string>;
  openSource?: (number: number) => void;
  /** Has one capturing group, around the whole match. */
  unsupported?: RegExp;
}

export const AnnotationsContext = createContext<Annotations>({});

export function patternOf(claims: string[]) {
  if (!claims.length) return undefined;
  const choices = claims
    .toSorted((a, b) => b.length - a.length)
    .map((claim) => claim.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(?<!\\w|\\d[.,])(${choices.join("|")})(?!\\w|[.,]\\d)`);
}

export function CheckedText({ text }: { text: string }) {
  const { unsupported } = useContext(AnnotationsContext);
  if (!unsupported) return text;
  return text.split(unsupported).map((piece, index) =>
    index % 2 ? (
      <mark key={index} className="unsupported" title="Not found in your sources">
        {piece}
      </mark>
    ) : (
      piece
    ),
  );
}

export function Citation({ numbers, raw }: { numbers: number[]; raw: string }) {
  const { sources, openSource } = useContext(AnnotationsContext);
  if (!numbers.every((number) => sources?.has(number))) return raw;
  const marks = numbers.map((number, index) => (
    <Fragment key={index}>
      {index > 0 && ", "}
      <button
        type="button"
        className="citation"
        title={sources?.get(number)}
        aria-label={`Source ${number}: ${sources?.get(number)}`}
        onClick={() => openSource?.(number)}
      >
        {number}
      </button>
    </Fragment>
  ));
  // [1, 2] may be a list as well as a citation, so it keeps its brackets.
  return numbers.length > 1 ? <bdi dir="ltr">[{marks}]</bdi> : marks;
}
