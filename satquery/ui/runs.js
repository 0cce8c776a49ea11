// The body of gr.HTML's js_on_load. It starts and stops runs, and data-state tells the style sheet how the latest stands.

const UNFINISHED = "satquery unfinished";
let latest = 0;
let pause = null;
let again = false;

const running = () => element.dataset.state === "running";

function start() {
  clearTimeout(pause);
  again = false;
  if (running()) trigger("stop", { number: latest });
  element.dataset.state = "running";
  trigger("submit", { number: ++latest });
  dispatchEvent(new CustomEvent("satquery:started", { detail: latest }));
}

function startSoon() {
  clearTimeout(pause);
  pause = setTimeout(start, 300); // arrow keys pass through several values
}

function startAndShow() {
  start();
  // Now and never later: when the run ends, the visitor may be typing.
  document.getElementById("answer").scrollIntoView({ behavior: "smooth" });
}

document.addEventListener("click", ({ target }) => target.closest?.("#run") && startAndShow());
addEventListener("satquery:run", startAndShow);

// Unlike Gradio's events, the browser's own fires however a value was entered, and never when one is put back.
document.addEventListener("change", ({ target }) => target.closest("#settings") && startSoon());
document.addEventListener("keydown", ({ key, target }) => key === "Enter" && target.closest("#settings") && startSoon());

// After a mark. The run under way may be working out features that the next one needs, so it is left to finish.
addEventListener("satquery:run-again", () => (running() ? (again = true) : startSoon()));

element.addEventListener("click", ({ target }) => {
  if (!target.closest("#cancel")) return;
  clearTimeout(pause);
  again = false;
  element.dataset.state = "stopping";
  trigger("stop", { number: latest });
});

watch("view", () => {
  if (Number(element.querySelector("[data-number]").dataset.number) !== latest) return;
  element.dataset.state = "ended";
  if (again) start();
});
addEventListener("satquery:failed", () => (element.dataset.state = "interrupted"));
// A run's error is about the inputs that it had.
addEventListener("satquery:edited", () => element.dataset.state === "ended" && (element.dataset.state = ""));

try {
  if (sessionStorage.getItem(UNFINISHED)) element.dataset.state = "interrupted";
  addEventListener("pagehide", () => sessionStorage.setItem(UNFINISHED, running() || element.dataset.state === "interrupted" ? "yes" : ""));
} catch {} // storage may be denied to a framed page
