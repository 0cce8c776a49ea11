// The body of gr.HTML's js_on_load. An answer is unchecked from any edit until the server has judged that very edit.

let revision = 0;
let pause = null;
let question = "";
let urgent = false; // more than the question has changed, such as the answer itself

// The answer is dimmed meanwhile, so typing is judged only when it pauses. Other fields may change several at once.
function check() {
  const typed = document.querySelector("#question textarea").value;
  urgent ||= typed === question;
  question = typed;
  clearTimeout(pause);
  pause = setTimeout(judge, urgent ? 20 : 300);
}

function judge() {
  urgent = false;
  trigger("input", { revision });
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
