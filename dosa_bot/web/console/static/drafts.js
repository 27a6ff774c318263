// Unsaved text, kept in the browser. Each open page writes under a key of its own, so that two tabs on one
// note never overwrite each other. A page that opens takes over its tab's draft, or else any that is left.

const PAGE = crypto.getRandomValues(new Uint32Array(2)).join("");

const prefixOf = (name) => `dosa-draft-1|${name}|`;

/** Storage may be full or forbidden. */
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

export function takeDraft(name) {
  return attempt(() => {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefixOf(name)));
    const key = keys.find((each) => each === sessionStorage.getItem(prefixOf(name))) ?? keys[0];
    if (!key) return null;
    const draft = JSON.parse(localStorage.getItem(key));
    if (keepDraft(name, draft)) localStorage.removeItem(key);
    return draft;
  });
}

/** Whether it could be kept. */
export function keepDraft(name, draft) {
  return attempt(() => {
    localStorage.setItem(prefixOf(name) + PAGE, JSON.stringify(draft));
    sessionStorage.setItem(prefixOf(name), prefixOf(name) + PAGE);
    return true;
  });
}

export function forgetDraft(name) {
  attempt(() => localStorage.removeItem(prefixOf(name) + PAGE));
}
