// The body of gr.HTML's js_on_load. A first look is shown only for the run that asked for it, and dims as an answer does.

let latest = 0;
let pageState = null; // its fingerprint, when the server last judged it

function judge() {
  const look = element.querySelector(".first-look");
  const madeFrom = look.querySelector("[data-made-from]")?.dataset.madeFrom;
  element.toggleAttribute("data-current", Number(look.dataset.number) === latest && Boolean(madeFrom));
  element.toggleAttribute("data-overtaken", madeFrom !== pageState);
}

addEventListener("satquery:started", ({ detail }) => {
  delete element.dataset.current;
  trigger("submit", { number: (latest = detail) });
});
addEventListener("satquery:judged", ({ detail }) => {
  pageState = detail;
  judge();
});
watch("view", judge);
