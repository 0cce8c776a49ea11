// The body of gr.HTML's js_on_load. An answer is unchecked from any edit until the server has judged that very edit.

let revision = 0;
let pause = null;

function check() {
  clearTimeout(pause);
  pause = setTimeout(() => trigger("input", { revision }), 20); // many fields may change at once
}

addEventListener("satquery:edited", () => {
  revision += 1;
  element.dataset.unchecked = "";
  check();
});

watch("view", () => {
  const judged = element.querySelector("[data-revision]").dataset;
  if (Number(judged.revision) !== revision) return;
  delete element.dataset.unchecked;
  dispatchEvent(new CustomEvent("satquery:judged", { detail: judged.fingerprint }));
});
