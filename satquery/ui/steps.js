// The body of gr.HTML's js_on_load. It asks for the preview of one date of a slot's series.

element.addEventListener("input", ({ target }) => trigger("select", { step: target.valueAsNumber }));
