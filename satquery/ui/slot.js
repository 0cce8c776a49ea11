// The body of gr.HTML's js_on_load. It does all of a slot's uploading, and Gradio's box only lists the files.
// The slot changes once the new files have arrived, and one that holds an image only if they can be opened.

const slot = element.closest(".slot");
const chooser = () => element.querySelector("input");
const boxChooser = () => slot.querySelector(".slot-files input[type=file]");
const { number, mostMb, sidecars } = chooser().dataset;
const isSidecar = (name) => JSON.parse(sidecars).some((ending) => name.toLowerCase().endsWith(ending));
const pathsOf = (files) => (files ?? []).map(({ path }) => path);
const NOTE = `satquery slot ${number}`;

let held = []; // the paths in the slot
let removed = null; // the one whose × was just pressed
let typed = ""; // the corrections
let added = []; // since they were typed, so they are not about these
let note = null;
let replacements = 0; // an upload that ends after a later Replace began is dropped

function show(text, tone = "bad") {
  element.querySelector(".slot-note")?.remove();
  if (!text) return null;
  const line = Object.assign(document.createElement("p"), { className: `callout ${tone} slot-note`, textContent: text });
  line.setAttribute("role", tone === "bad" ? "alert" : "status");
  element.querySelector(".slot-tools").after(line);
  return line;
}

// Gradio reloads the page after a lost connection, and the note must outlast that.
function keep(text) {
  note = text ? { text, held: String(held) } : null;
  try {
    sessionStorage.setItem(NOTE, JSON.stringify(note));
  } catch {} // storage may be denied to a framed page
}

function tell(text) {
  keep(text);
  show(text);
}

const refusalOf = (cause) => `Image ${number}${held.length ? " is unchanged" : ""}: ${cause}`;
const lost = ({ name }) => refusalOf(`${name} did not reach the server; check the connection, and choose it again.`);

async function send(files, adding) {
  if (!files.length) return;
  const replaces = !adding && held.length > 0 && !files.every(({ name }) => isSidecar(name));
  const turn = adding ? replacements : ++replacements;
  const working = (text) => show(text, "info").append(document.createElement("progress"));
  const large = files.find(({ size }) => size > mostMb * 2 ** 20);
  if (large) return tell(refusalOf(`${large.name} is over ${mostMb} MB (limits.max_upload_mb); crop it, or compress it.`));
  const paths = [];
  for (const file of files) {
    keep(lost(file)); // until it is known to have arrived
    working(`Sending ${file.name}${files.length > 1 ? ` (${paths.length + 1} of ${files.length})` : ""}`);
    const sent = await upload(file).catch(() => null);
    if (turn !== replacements) return;
    if (!sent) return tell(lost(file));
    paths.push(sent.path);
  }
  if (replaces) {
    working(`Opening ${files[0].name}`);
    const verdict = await server.verdict(paths).catch(() => null);
    if (turn !== replacements) return;
    if (verdict?.refusal !== "") return tell(verdict?.refusal ? refusalOf(verdict.refusal) : lost(files[0]));
  }
  added = held.length && !replaces ? [...added, ...paths.filter((path) => !held.includes(path))] : [];
  tell("");
  trigger("submit", { paths, replaces });
}

// slot.py calls these two with the values of the slot's fields.
slot.follow = (files, ...corrections) => {
  if (typed !== String(corrections)) [typed, added] = [String(corrections), []];
  if (String(held) === String(pathsOf(files))) return;
  held = pathsOf(files);
  if (note?.held !== String(held) && !element.querySelector("progress")) tell("");
};

slot.correctionsLeft = (files, ...corrections) => {
  slot.follow(files, ...corrections);
  const gone = removed;
  removed = null;
  if (!gone || added.includes(gone) || isSidecar(gone) || !corrections.some(Boolean)) {
    return corrections.map(() => ({ __type__: "update" })); // as they are
  }
  show(`The corrections were removed with ${gone.split(/[\\/]/).pop()}.`, "info");
  return corrections.map(() => "");
};

function clicked({ target }) {
  const place = [...slot.querySelectorAll("[aria-label='Remove this file']")].indexOf(target.closest("button"));
  if (place >= 0) removed = held[place];
}

slot.addEventListener("click", clicked, true);

element.addEventListener("click", ({ target }) => {
  if (target.matches(".replace")) chooser().click();
  if (target.matches(".add-files")) boxChooser().click();
});

function chosen(event) {
  if (event.target.type !== "file") return;
  event.stopPropagation();
  send([...event.target.files], event.target !== chooser());
  event.target.value = ""; // so that the same file can be chosen again
}

function dragged(event) {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  event.stopPropagation();
  slot.toggleAttribute("data-dragging", ["dragenter", "dragover"].includes(event.type));
  if (event.type === "drop") droppedFiles(event.dataTransfer).then((files) => send(files, false));
}

slot.addEventListener("change", chosen, true);
for (const type of ["dragenter", "dragover", "dragleave", "drop"]) slot.addEventListener(type, dragged, true);

try {
  note = JSON.parse(sessionStorage.getItem(NOTE));
  show(note?.text);
} catch {}
