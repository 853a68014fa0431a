/** Right-to-left text, and the left-to-right words inside it. */
import { createContext, useContext } from "react";
import { CheckedText } from "./annotations";

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;
const NOT_PROSE = /`[^`]*`|\\\(.*?\\\)|\$[^$\n]*\$|https?:\S+/g;
// Signs at the edge of a Latin word would go to its other side: --force, /etc/hosts, C++, run().
const SIGNED_WORD =
  /((?<![\w/.-])[-/.~$@#]+[A-Za-z](?:[!-~]*[\w/])?|\b[A-Za-z][\w./-]*(?:[+#/]+|\(\))(?!\w))/;

/** The browser's `auto` goes by the first letter alone, and by none at all in a quote of paragraphs. */
export function directionOf(markdown: string) {
  if (!RIGHT_TO_LEFT.test(markdown)) return "ltr";
  const words = markdown.replace(NOT_PROSE, " ").match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  const share = words.filter((word) => RIGHT_TO_LEFT.test(word)).length / words.length;
  return share > (RIGHT_TO_LEFT.test(words[0] ?? "") ? 0.2 : 0.5) ? "rtl" : "ltr";
}

/** True inside a block that holds any right-to-left text. */
export const MixedDirections = createContext(false);
export const hasRightToLeft = (text: string) => RIGHT_TO_LEFT.test(text);

export function Prose({ text }: { text: string }) {
  if (!useContext(MixedDirections)) return <CheckedText text={text} />;
  return text.split(SIGNED_WORD).map((piece, index) =>
    index % 2 ? (
      <bdi key={index} dir="ltr">
        <CheckedText text={piece} />
      </bdi>
    ) : (
      <CheckedText key={index} text={piece} />
    ),
  );
}
