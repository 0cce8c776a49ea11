// The body of gr.HTML's js_on_load. A date is chosen from the list, or by a click on the curve.

const listening = new WeakSet();

function show(date) {
  const list = element.querySelector("select");
  list.value = date;
  trigger("select", { ...list.dataset, date });
}

element.addEventListener("change", ({ target }) => show(target.value));

// Gradio passes on none of Plotly's events, and makes the plot's element when it likes.
document.addEventListener("pointerover", ({ target }) => {
  const plot = target.closest?.("#curve .js-plotly-plot");
  if (!plot?.on || listening.has(plot)) return;
  listening.add(plot);
  plot.on("plotly_click", ({ points: [point] }) => show(point.data.x[point.pointIndex]));
});

// Gradio patches attributes, which a list ignores once it has been used.
watch("view", () => {
  const list = element.querySelector("select");
  if (list) list.value = list.querySelector("[selected]").value;
});
