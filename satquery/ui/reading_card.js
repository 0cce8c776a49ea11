// The body of gr.HTML's js_on_load. The server draws the card; this only keeps the draft (see draft.py) in props.value.

const editor = () => element.querySelector("#understood");
const asRead = () => JSON.parse(editor().dataset.words);
const WORDS_DECIDE = { base: [], edits: [], origin: "words", file: null };
let typing = null; // the field whose text has not been sent yet
let typed = ""; // that text, which a redraw would overwrite
let refocus = null; // where the keyboard should be once the card is redrawn
let factsOpen = false;
let saving = null; // which query to save once the card has caught up

function draft() {
  const held = JSON.parse(props.value || "{}");
  const { question } = asRead();
  return held.question === question ? held : { question, revision: 0, ...WORDS_DECIDE };
}

const caughtUp = () => Number(editor().dataset.revision) === draft().revision;
const saveLinks = () => [...element.querySelectorAll("a[download]")];

// `moves`: the chips will change places, so the paths on them are out of date until the card is redrawn.
function amend(fields, moves = true) {
  const now = draft();
  if (moves) element.dataset.waiting = "";
  props.value = JSON.stringify({ ...now, load_error: null, ...fields, revision: now.revision + 1 });
}

function edit(action, control) {
  const now = caughtUp() && !editor().matches(".edited") ? WORDS_DECIDE : draft();
  const path = JSON.parse(control.dataset.path);
  let edits = now.edits;
  // Arrow keys pass through the measures one by one, and those on the way must not drop anything.
  if (path.at(-1) === "measure" && String(edits.at(-1)?.path) === String(path)) edits = edits.slice(0, -1);
  const base = now.base.length ? now.base : asRead().queries;
  amend({ base, edits: [...edits, { action, path, value: control.value }] }, action !== "set");
}

function sendTyping() {
  const field = typing;
  typing = null;
  if (field) edit("set", field);
}

const ACTIONS = {
  add(button) {
    button.closest("details").open = false;
    const { path } = button.dataset;
    refocus = () => element.querySelector(`summary[data-path='${path}']`);
    edit("add", button);
  },
  set(button) {
    const menu = button.closest("details");
    const { path } = menu.querySelector("summary").dataset;
    menu.open = false;
    refocus = () => element.querySelector(`summary[data-path='${path}']`);
    edit("set", button);
  },
  remove(button) {
    const [request] = JSON.parse(button.dataset.path);
    refocus = () => element.querySelector(`summary[data-path='[${request}, "where"]']`);
    edit("remove", button);
  },
  undo: (button) => amend({ edits: draft().edits.slice(0, Number(button.value)) }),
  reset: () => amend({ ...WORDS_DECIDE, task: null }),
  alone: (button) => amend({ ...WORDS_DECIDE, task: null, alone: Boolean(button.value) }),
  task(button) {
    amend({ ...WORDS_DECIDE, task: draft().task === button.value ? null : button.value });
    trigger("select");
  },
  pick(button) {
    const query = JSON.parse(button.value);
    const picked = query && { base: [query, ...asRead().queries.slice(1)], origin: "pick" };
    amend({ ...WORDS_DECIDE, task: null, ...picked });
  },
  load: () => element.querySelector("input[type=file]").click(),
};

function closeMenus(except) {
  for (const menu of element.querySelectorAll(".add[open]")) if (menu !== except) menu.open = false;
}

element.addEventListener("click", ({ target }) => {
  if (target.closest(".how > summary")) {
    factsOpen = !target.closest(".how").open;
    trigger(factsOpen ? "expand" : "collapse");
  }
  const button = target.closest("button[data-action]");
  if (!button || "waiting" in element.dataset) return;
  if (button.dataset.action !== "load") refocus = () => (button.isConnected ? button : null);
  ACTIONS[button.dataset.action](button);
});

// A link holds the query as the server last drew it, which is without an edit that is still on its way.
element.addEventListener("click", (event) => {
  if (!event.target.matches("a[download]")) return;
  sendTyping();
  if (caughtUp()) return;
  event.preventDefault();
  saving = saveLinks().indexOf(event.target);
});
document.addEventListener("click", ({ target }) => closeMenus(target.closest?.(".add")));

// The Dispatch card's button. That card may still be showing the question before.
document.addEventListener("click", ({ target }) => {
  const offer = JSON.parse(target.closest?.("#nearest")?.dataset.offer ?? "null");
  if (offer?.question !== asRead().question) return;
  amend({ ...WORDS_DECIDE, task: null, base: offer.queries, origin: "nearest" });
  setTimeout(() => dispatchEvent(new Event("satquery:run"))); // once Gradio holds the new draft
});

element.addEventListener("input", ({ target }) => {
  if (target.type !== "text") return;
  [typing, typed] = [target, target.value];
  target.style.setProperty("--letters", target.value.length || target.placeholder.length);
});
element.addEventListener("focusout", sendTyping);
element.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter") sendTyping();
  if (key !== "Escape") return;
  if (typing) [typing.value, typing] = [typing.defaultValue, null];
  target.closest(".add")?.querySelector("summary").focus();
  closeMenus();
});

element.addEventListener("change", async ({ target }) => {
  if (target.matches("select") && !("waiting" in element.dataset)) edit("set", target);
  if (target.type !== "file" || !target.files.length) return;
  try {
    trigger("upload", { path: (await upload(target.files[0])).path });
  } finally {
    target.value = ""; // so that the same file can be chosen again
  }
});

// Gradio patches attributes, which a control ignores once it has been used.
watch("view", () => {
  const facts = element.querySelector(".how");
  if (facts) facts.open = factsOpen;
  if (typing) typing.value = typed;
  if (!caughtUp()) return;
  if (saving !== null && !element.querySelector(".refusal")) saveLinks()[saving]?.click();
  saving = null;
  delete element.dataset.waiting;
  for (const select of element.querySelectorAll("select")) select.value = select.querySelector("[selected]")?.value;
  for (const field of element.querySelectorAll("input[type=text]")) {
    if (field !== typing) field.value = field.defaultValue;
  }
  if (refocus && (document.activeElement === document.body || element.contains(document.activeElement))) {
    (refocus() ?? element.querySelector("select, button"))?.focus({ preventScroll: true });
  }
  refocus = null;
});
