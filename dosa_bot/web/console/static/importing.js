// Files dropped on any page wait in the dialog until the person has seen which server they go to.

import { byId, post, redraw } from "./talk.js";

const dialog = byId("importing");
const words = dialog.dataset;
let waiting = [];

function add(parent, tag, textContent = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent }));
}

/** Each file alone, except that a PageIndex tree takes the PDF that it was made from. */
function grouped(files) {
  const stem = (file) => file.name.normalize().toLowerCase().replace(/(_structure)?\.[^.]*$/, "");
  const pdfOf = (tree) => files.find((pdf) => /\.pdf$/i.test(pdf.name) && stem(pdf) === stem(tree));
  const pairs = files.filter((file) => /\.json$/i.test(file.name) && pdfOf(file)).map((tree) => [tree, pdfOf(tree)]);
  return [...pairs, ...files.filter((file) => !pairs.flat().includes(file)).map((file) => [file])];
}

function describe(row, files, tone, text) {
  row.className = `notice ${tone}`;
  row.replaceChildren();
  const line = add(row, "p");
  add(line, "b", files.map((file) => file.name).join(" + "));
  add(line, "span", text);
}

function offer(files) {
  for (const group of grouped([...files])) {
    const row = add(byId("imports"), "div");
    describe(row, group, "", "");
    waiting.push([row, group]);
  }
  if (!dialog.open) dialog.showModal();
  byId("import").disabled = !waiting.length;
  if (waiting.length) byId("import").focus();
}

async function upload(row, files, server, replace = "") {
  describe(row, files, "", words.reading);
  const sizes = files.flatMap((file) => [["file", file.name], ["size", file.size]]);
  // Dosa refuses by the stated size, so there is no need to send what no limit allows.
  const body = files.some((file) => file.size > words.largest) ? "" : new Blob(files);
  const reply = await post("/import", body, [["server", server], ["replace", replace], ...sizes]);
  if (reply.ok) {
    describe(row, files, "good", words.imported);
    add(row, "a", reply.name).href = reply.address;
    await redraw("shelf", ...(byId("documents") ? ["documents"] : []));
  } else if (reply.status === 409) {
    describe(row, files, "warning", reply.message);
    add(row, "button", words.replace).addEventListener("click", () => upload(row, files, server, "1"));
  } else {
    describe(row, files, "danger", reply.message);
  }
}

byId("import").addEventListener("click", async () => {
  const server = byId("import-server").value;
  byId("import").disabled = true;
  for (const [row, files] of waiting.splice(0)) await upload(row, files, server);
});

byId("files").addEventListener("change", (event) => {
  offer(event.target.files);
  event.target.value = "";
});

dialog.addEventListener("close", () => {
  waiting = [];
  byId("imports").replaceChildren();
});

addEventListener("click", (event) => event.target.closest("[data-import]") && offer([]));

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  offer(event.dataTransfer.files);
});
