// Type, Ctrl-S, done. After loading, nothing here writes to the textarea, which would break a composition.

import { forgetDraft, keepDraft, takeDraft } from "./drafts.js";
import { goToLine, layOut, markHeadings } from "./sheet.js";
import { byId, onShortcut, post, redraw, showRefusal } from "./talk.js";

const OUTLINE_PAUSE_MS = 150;

const textarea = byId("text");
let { name, version } = byId("notepad").dataset; // Both are empty for a new note.
let savedText = textarea.defaultValue;
let saves = Promise.resolve();
let isDiscarding = false;
let outlineTimer;

const isUnsaved = () => textarea.value !== savedText;

function place() {
  const [server, stem] = name ? name.split("/") : [byId("server").value, byId("stem").value];
  return { server, stem };
}

/** Whether the page could be closed without loss. */
function keepOwnDraft() {
  if (isUnsaved() && !isDiscarding) return keepDraft(name, { text: textarea.value, version, ...place() });
  forgetDraft(name);
  return true;
}

function noteChange() {
  keepOwnDraft();
  byId("status").dataset.state = isUnsaved() ? "unsaved" : version ? "saved" : "blank";
}

function markOutline() {
  markHeadings([...byId("outline").querySelectorAll("[data-heading]")].map((link) => link.dataset.line));
}

async function drawOutline() {
  const text = textarea.value;
  const reply = await post("/outline", text, place());
  if (text !== textarea.value) return;
  if (reply.ok) {
    byId("outline").innerHTML = reply.html;
    markOutline();
  } else if (reply.status === 401 || reply.status === 413) {
    showRefusal(reply); // Better known now than at the save
  }
}

async function send(basedOn = version) {
  const text = textarea.value;
  if (!isUnsaved() && basedOn === version && (version || !text)) return;
  byId("status").dataset.state = "saving";
  const reply = await post("/save", text, { ...place(), version: basedOn, new: name ? "" : "1" });
  byId("conflict").innerHTML = reply.html ?? "";
  showRefusal(reply.ok || reply.html ? null : reply);
  if (reply.html) byId("conflict").scrollIntoView({ block: "nearest" });
  if (reply.ok) {
    forgetDraft(name);
    ({ name, version } = reply);
    savedText = text;
    byId("draft").hidden = true;
    byId("missing")?.remove();
    history.replaceState(null, "", reply.address);
    keepOwnDraft();
    await redraw("shelf", "heading", "actions");
  }
  noteChange();
}

/** One at a time: a second Ctrl-S must carry the version that the first one made. */
function save(basedOn) {
  saves = saves.then(() => send(basedOn));
}

function bringBack(draft) {
  textarea.value = draft.text;
  textarea.setSelectionRange(0, 0);
  if (!isUnsaved()) return;
  version = draft.version; // So that a save in between is still met as a conflict
  if (!name) {
    byId("stem").value = draft.stem;
    if ([...byId("server").options].some((each) => each.value === draft.server)) byId("server").value = draft.server;
  }
  byId("draft").hidden = false;
}

function followAddress() {
  const line = location.hash.match(/^#line-(\d+)$/);
  if (line) goToLine(Number(line[1]));
}

textarea.addEventListener("input", () => {
  layOut();
  noteChange();
  clearTimeout(outlineTimer);
  outlineTimer = setTimeout(drawOutline, OUTLINE_PAUSE_MS);
});
byId("heading").addEventListener("input", noteChange);
byId("save").addEventListener("click", () => save());
onShortcut("S", () => save());

addEventListener("click", (event) => {
  const { line, overwrite, discard } = event.target.dataset ?? {};
  if (line) {
    event.preventDefault();
    goToLine(Number(line));
  } else if (overwrite !== undefined) {
    save(overwrite);
    textarea.focus({ preventScroll: true });
  } else if (discard !== undefined && confirm(byId("notepad").dataset.confirmDiscard)) {
    isDiscarding = true;
    keepOwnDraft();
    location.reload();
  }
});

addEventListener("beforeunload", (event) => {
  if (!keepOwnDraft()) event.preventDefault();
});

const draft = takeDraft(name);
if (draft) {
  bringBack(draft);
  drawOutline();
}
layOut();
markOutline();
noteChange();
// On a phone, the keyboard would cover what one came to read.
if (matchMedia("(pointer: fine)").matches || !version) textarea.focus({ preventScroll: true });
followAddress();
