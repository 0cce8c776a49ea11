// The body of gr.HTML's js_on_load. It hands a click on any refusal's choice to choices.py.

let runs = false; // a choice under an answer runs the plan again

document.addEventListener("click", ({ target }) => {
  const button = target.closest?.(".choices button");
  if (!button) return;
  runs = Boolean(button.closest("#answer"));
  trigger("select", { offer: JSON.parse(button.dataset.offer) });
});

addEventListener("satquery:chosen", () => runs && setTimeout(() => dispatchEvent(new Event("satquery:run"))));
