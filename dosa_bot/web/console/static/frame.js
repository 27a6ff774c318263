// What every page has: language, theme, search, and forms that post.

import { byId, onShortcut, post, showRefusal } from "./talk.js";

function remember(name, value) {
  document.cookie = `${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

byId("language").addEventListener("click", (event) => {
  remember("dosa_language", event.currentTarget.value);
  location.reload();
});

byId("theme").addEventListener("click", () => {
  const chosen = document.documentElement.dataset;
  const isDark = chosen.theme ? chosen.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  chosen.theme = isDark ? "light" : "dark";
  remember("dosa_theme", chosen.theme);
});

if (byId("search")) {
  onShortcut("K", () => byId("search").select());
  byId("shelf").querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
}

if (navigator.platform.startsWith("Mac")) {
  for (const key of document.querySelectorAll("kbd")) key.textContent = key.textContent.replace("Ctrl", "⌘");
}

addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.dataset.post) return;
  event.preventDefault();
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  const reply = await post(form.dataset.post, JSON.stringify(Object.fromEntries(new FormData(form))));
  if (reply.ok) location.assign(reply.go);
  else showRefusal(reply);
});
