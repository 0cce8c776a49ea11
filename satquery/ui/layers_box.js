// The body of gr.HTML's js_on_load. Its value is the JSON of layers_box.py's rows. Drawn zones arrive here as a file.

const DRAWN = "Drawn zones.geojson";
const tell = (name, detail) => document.dispatchEvent(new CustomEvent(`satquery:${name}`, { detail }));
const rows = () => JSON.parse(props.value || "[]");
const fileOf = (row) => row.path.split(/[\\/]/).pop();
const isDrawn = (row) => fileOf(row) === DRAWN;
const rowAt = (target) => rows().find(({ path }) => path === target.closest(".row-of-file")?.dataset.path);

let drawings = 0; // one whose upload ends after a later action is dropped
let zones = null; // the row's path, as last seen

// The map keeps no zones of its own. It is told whenever they change, as when an answer is reopened.
function tellZones(drawing = false) {
  const row = rows().find(({ role }) => role === "zones");
  if (!drawing && zones === (row?.path ?? null)) return;
  zones = row?.path ?? null;
  if (!drawing) drawings += 1;
  tell("zones-held", { path: row && isDrawn(row) ? zones : null, drawing });
}

function set(next, { drawing = false } = {}) {
  element.querySelector(".not-sent")?.remove();
  props.value = next.length ? JSON.stringify(next) : "";
  tellZones(drawing);
}

// There is one set of zones and one reference map. A file that had the role stays, as a layer.
function put(row, old) {
  const yields = (each) => each.path !== row.path && each.role === row.role && row.role !== "layer";
  const next = old ? rows().map((each) => (each.path === old.path ? row : each)) : [...rows(), row];
  set(next.filter((each) => !(yields(each) && isDrawn(each))).map((each) => (yields(each) ? { ...each, role: "layer", choice: "" } : each)));
}

function notSent(file) {
  const textContent = `${file.name} did not reach the server; check the connection, and try again.`;
  const note = Object.assign(document.createElement("p"), { className: "callout bad not-sent", role: "alert", textContent });
  element.querySelector(".adding").after(note);
}

async function add(file) {
  const { path } = (await upload(file).catch(() => null)) ?? {};
  const likely = path && (await server.role_of(path).catch(() => null));
  if (!likely) return notSent(file);
  const old = rows().find((each) => fileOf(each) === fileOf({ path })); // a newer copy takes its place
  const taken = rows().some((each) => each.role === likely && !isDrawn(each));
  put(old ? { ...old, path } : { path, role: taken ? "layer" : likely }, old);
}

element.addEventListener("click", ({ target }) => {
  if (target.matches(".attach")) element.querySelector("[type=file]").click();
  if (target.matches(".draw")) tell("draw-zones");
  if (!target.matches(".remove")) return;
  const gone = rowAt(target);
  set(rows().filter(({ path }) => path !== gone?.path));
  element.querySelector(".attach").focus();
});

element.addEventListener("change", async ({ target }) => {
  if (target.type === "file") {
    const files = [...target.files];
    target.value = ""; // so that the same file can be chosen again
    element.classList.add("sending");
    for (const file of files) await add(file);
    return element.classList.remove("sending");
  }
  const row = rowAt(target);
  if (row) put({ ...row, ...(target.name === "role" && { choice: "" }), [target.name]: target.value }, row);
});

document.addEventListener("satquery:zones-drawn", async ({ detail: { geojson } }) => {
  const turn = ++drawings;
  if (!geojson) return set(rows().filter((row) => !isDrawn(row)), { drawing: true });
  const file = new File([JSON.stringify(geojson)], DRAWN, { type: "application/geo+json" });
  const sent = await upload(file).catch(() => null);
  if (turn !== drawings) return;
  if (!sent) return notSent(file);
  const others = rows().filter((row) => row.role !== "zones" && !isDrawn(row));
  set([...others, { path: sent.path, role: "zones" }], { drawing: true });
});

watch("value", () => tellZones());

// Gradio patches attributes, which a field ignores once it has been changed by hand.
watch("view", () => {
  for (const field of element.querySelectorAll("[type=text]")) if (field !== document.activeElement) field.value = field.defaultValue;
  for (const option of element.querySelectorAll("option")) if (option.defaultSelected) option.selected = true;
});
