// The Ask page. Dosa draws every answer; this sends questions and puts the drawn parts in place.

import { byId, post, showRefusal } from "./talk.js";

const thread = new URLSearchParams(location.search).get("thread");
const [turns, box, send, stop] = ["turns", "question", "send", "stop"].map(byId);
const draftKey = `dosa.question.${byId("shelf").querySelector(".user span").textContent}.${thread}`;
const running = () => [...turns.querySelectorAll("[aria-busy]")];
let isSending = false;

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// The page follows a growing answer until the reader scrolls, or its question reaches the top.
const scroller = () => (getComputedStyle(byId("main")).overflowY === "auto" ? byId("main") : document.scrollingElement);
let isFollowing = true;
let lastTop = 0;

function keepUp() {
  if (!isFollowing || !turns.lastElementChild) return;
  turns.lastElementChild.scrollIntoView({ block: "start" });
  lastTop = scroller().scrollTop;
}

function onScroll() {
  const { scrollTop, scrollHeight, clientHeight } = scroller();
  const hasShrunk = scrollTop < lastTop && scrollTop + clientHeight > scrollHeight - 4;
  if (Math.abs(scrollTop - lastTop) > 4 && !hasShrunk) isFollowing = false;
}
addEventListener("scroll", onScroll, { capture: true, passive: true });
new ResizeObserver(keepUp).observe(turns);

// The steps stay in view, just above the box.
new ResizeObserver(([{ target }]) => {
  turns.style.setProperty("--asking-height", `${target.offsetHeight}px`);
}).observe(byId("asking"));

function showControls() {
  const isBusy = running().length > 0;
  const hadFocus = [send, stop].includes(document.activeElement);
  send.hidden = isBusy;
  stop.hidden = !isBusy;
  // A question back can be answered only while it is the last thing said.
  for (const option of turns.querySelectorAll("[data-ask]")) {
    option.disabled = option.closest(".turn") !== turns.lastElementChild;
  }
  if (hadFocus) (isBusy ? stop : send).focus({ preventScroll: true });
}

function change(turn, { unchanged, html, ending }) {
  const fresh = parse(html);
  const [parts, footer] = [".parts", "footer"].map((each) => turn.querySelector(each));
  const [freshParts, freshFooter] = [".parts", "footer"].map((each) => fresh.querySelector(each));
  for (const part of [...parts.children].slice(unchanged)) part.remove();
  parts.append(...freshParts.children);
  parts.lang = freshParts.lang;
  if (!footer.isEqualNode(freshFooter)) footer.replaceWith(freshFooter);
  if (!ending) return;
  turn.removeAttribute("aria-busy");
  byId("announcer").textContent = turn.querySelector("[data-said]").textContent;
  showControls();
}

function follow(turn) {
  const events = new EventSource(`/ask/events?${new URLSearchParams({ thread, answer: turn.dataset.answer })}`);
  events.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.ending) events.close();
    if (turn.dataset.lost) showRefusal(null);
    delete turn.dataset.lost;
    change(turn, message);
  };
  // The browser would give up at a proxy's error page, which a restart brings.
  events.onerror = () => {
    events.close();
    if (turn.dataset.lost) showRefusal({ message: document.body.dataset.unreachable });
    turn.dataset.lost = "yes";
    setTimeout(follow, 1000, turn);
  };
}

async function ask(text) {
  if (!text.trim() || isSending || running().length) return false;
  isSending = true;
  const reply = await post("/ask", text, { thread });
  isSending = false;
  showRefusal(reply.ok ? null : reply);
  if (!reply.ok) return false;
  byId("announcer").textContent = "";
  turns.append(parse(reply.html));
  isFollowing = true;
  follow(turns.lastElementChild);
  showControls();
  return true;
}

async function stopAll() {
  for (const turn of running()) {
    const reply = await post("/ask/stop", "", { thread, answer: turn.dataset.answer });
    if (!reply.ok) showRefusal(reply);
  }
}

function onTyping() {
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
  if (box.value) sessionStorage.setItem(draftKey, box.value);
  else sessionStorage.removeItem(draftKey);
}

byId("asking").addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = box.value;
  if (!(await ask(text))) return;
  if (box.value.startsWith(text)) box.value = box.value.slice(text.length); // They may have typed on.
  onTyping();
});

// Safari ends a composition before the key's event, and then only the key code tells.
const isComposing = (event) => event.isComposing || event.keyCode === 229;

box.addEventListener("input", onTyping);
box.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
  event.preventDefault();
  box.form.requestSubmit();
});

stop.addEventListener("click", stopAll);
addEventListener("keydown", (event) => {
  const closesSomething = document.querySelector("dialog[open], :popover-open") || event.target.id === "search";
  if (event.key === "Escape" && !isComposing(event) && !closesSomething) stopAll();
});

byId("main").addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (button?.matches("[data-ask], [data-again]")) {
    const isSent = await ask(button.dataset.ask ?? button.closest(".turn").querySelector("h2").textContent);
    // On a phone, that would raise the keyboard over the answer.
    if (isSent && matchMedia("(pointer: fine)").matches) box.focus({ preventScroll: true });
  } else if (button?.dataset.copied) {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code); // Over plain HTTP there is no clipboard, and this is the help.
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(code.textContent);
    button.dataset.copy ??= button.textContent;
    button.textContent = button.dataset.copied;
    setTimeout(() => (button.textContent = button.dataset.copy), 1500);
  }
});

box.value ||= sessionStorage.getItem(draftKey) ?? "";
onTyping();
running().forEach(follow);
showControls();
