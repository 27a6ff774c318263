// An unseen copy of the text lies under the textarea, an element a line. It gives the textarea its height,
// tints the headings, and tells where a wrapped line is. Typing itself stays the browser's own.

import { byId } from "./talk.js";

const textarea = byId("text");
const copy = byId("lines");
let lines = [];

/** Only the lines that differ are replaced, so a long note types as fast as a short one. */
export function layOut() {
  const wasOutgrown = textarea.scrollTop > 0; // As by a long paste
  const now = textarea.value.split("\n");
  const most = Math.min(lines.length, now.length);
  let start = 0;
  let end = 0;
  while (start < most && lines[start] === now[start]) start++;
  while (end < most - start && lines.at(-1 - end) === now.at(-1 - end)) end++;

  const old = Array.from({ length: lines.length - start - end }, (_, n) => copy.children[start + n]);
  const following = copy.children[lines.length - end] ?? null;
  const added = document.createDocumentFragment();
  now.slice(start, now.length - end).forEach((line, n) => {
    (old[n] ?? added.appendChild(document.createElement("div"))).textContent = line;
  });
  old.slice(now.length - start - end).forEach((element) => element.remove());
  copy.insertBefore(added, following);
  lines = now;
  if (wasOutgrown) {
    const caretLine = textarea.value.slice(0, textarea.selectionEnd).split("\n").length;
    copy.children[caretLine - 1].scrollIntoView({ block: "nearest" });
  }
}

export function markHeadings(numbers) {
  copy.querySelectorAll(".heading").forEach((element) => element.classList.remove("heading"));
  for (const number of numbers) copy.children[number - 1]?.classList.add("heading");
}

export function goToLine(number) {
  const at = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  textarea.setSelectionRange(at, at);
  textarea.focus({ preventScroll: true });
  copy.children[number - 1]?.scrollIntoView({ block: "start" });
}
