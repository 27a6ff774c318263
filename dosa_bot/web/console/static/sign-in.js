import { byId, post, showRefusal } from "./talk.js";

const form = byId("sign-in");
const { name, token } = form.elements;

const inAddress = () => new URLSearchParams(location.hash.slice(1)).get("ticket");

// The link's ticket leaves the address bar at once, and waits here through a change of language.
let ticket = inAddress() ?? history.state?.ticket ?? "";

function keepTicket() {
  history.replaceState({ ticket }, "", location.pathname + location.search);
  byId("token").hidden = token.disabled = Boolean(ticket);
}

if (token) {
  keepTicket();
  addEventListener("hashchange", () => {
    ticket = inAddress() ?? "";
    keepTicket();
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const reply = await post("/sign-in", JSON.stringify({ name: name.value, token: token.value, ticket }));
  if (reply.ok) return location.replace(form.dataset.onward);
  showRefusal(reply);
  if (reply.status === 403) {
    ticket = "";
    keepTicket();
    token.select();
  }
});
