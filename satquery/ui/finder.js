// The body of gr.HTML's js_on_load. It opens the form, and asks for one search or download at a time.

const panel = element.closest("#finder");
let latest = 0;
let choosing = false;

const reveal = (part) => part.scrollIntoView({ behavior: "smooth", block: "nearest" });

function start(job) {
  if ("working" in panel.dataset) return;
  panel.dataset.working = "";
  choosing = Boolean(job.key);
  reveal(panel);
  trigger("submit", { number: ++latest, key: "", ...job });
}

const stop = () => "working" in panel.dataset && trigger("stop", { number: latest });

document.addEventListener("click", ({ target }) => {
  if (target.closest?.(".find-imagery") && !("working" in panel.dataset)) trigger("input", { slot: target.dataset.slot ?? "" });
});

watch("view", () => {
  panel.dataset.open = "";
  reveal(panel);
  [...panel.querySelectorAll("input[type=text]")].find((field) => field.offsetParent)?.focus({ preventScroll: true });
});

panel.addEventListener("submit", (event) => {
  event.preventDefault();
  start({ form: Object.fromEntries(new FormData(event.target)) });
});

panel.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.matches(".candidate")) start(button.dataset);
  if (button?.matches(".save")) trigger("select", { ...button.dataset });
  if (button?.matches(".stop, .close")) stop();
  if (button?.matches(".close")) delete panel.dataset.open;
});

addEventListener("satquery:searched", () => {
  delete panel.dataset.working;
  const unchosen = () => panel.querySelector("[role=alert], section:not(:has([aria-pressed=true]))");
  // With every slot filled, the next step is to run the plan.
  setTimeout(() => reveal(choosing && !unchosen() ? document.getElementById("stages") : panel), 200);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest?.("#run") && !("working" in panel.dataset)) delete panel.dataset.open;
}, true);
