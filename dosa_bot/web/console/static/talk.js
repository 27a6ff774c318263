// How a page speaks to Dosa, and shows what went wrong.

export const byId = (id) => document.getElementById(id);

/** Never throws. The reply has `ok` and `status`, and `message` when it is not ok. */
export async function post(path, body, query = {}) {
  try {
    const response = await fetch(`${path}?${new URLSearchParams(query)}`, {
      method: "POST",
      headers: { "X-Dosa-Console": "1" },
      redirect: "manual", // A proxy whose session has ended redirects to its sign-in page.
      body,
    });
    const status = response.type === "opaqueredirect" ? 401 : response.status;
    const reply = await response.json().catch(() => null);
    const message = `${document.body.dataset.unreachable} (HTTP ${status})`; // Where a proxy answered
    return { message, ...reply, status, ok: response.ok && !!reply };
  } catch {
    return { message: document.body.dataset.unreachable, status: 0, ok: false };
  }
}

/** With no reply, clears the last one. */
export function showRefusal(reply) {
  const refusal = byId("refusal");
  refusal.hidden = !reply;
  if (!reply) return;
  refusal.querySelector("p").textContent = reply.message;
  const signIn = refusal.querySelector("a");
  signIn.hidden = reply.status !== 401;
  signIn.search = new URLSearchParams({ next: location.pathname + location.search });
  refusal.scrollIntoView({ block: "nearest" });
}

/** Draw these parts of the page again, leaving the rest, and the caret, where they are. */
export async function redraw(...ids) {
  const html = await fetch(location.href).then((response) => response.text(), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (!fresh.getElementById("shelf")) return; // Signed out, or unreachable
  document.title = fresh.title;
  for (const id of ids) byId(id).replaceChildren(...fresh.getElementById(id).childNodes);
}

/** Ctrl or ⌘ with a letter. Under a Korean layout `key` is a jamo or "Process", so the key's place counts. */
export function onShortcut(letter, action) {
  addEventListener("keydown", (event) => {
    const pressed = /^[a-z]$/i.test(event.key) ? `Key${event.key.toUpperCase()}` : event.code;
    if ((event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey && pressed === `Key${letter}`) {
      event.preventDefault();
      action();
    }
  });
}
