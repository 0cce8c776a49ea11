// The body of gr.HTML's js_on_load. The server draws the list; the value is the lines that are left out of the report.

const unticked = () => (props.value || "").split(" ").filter(Boolean);
const boxes = () => [...element.querySelectorAll("input[type=checkbox]")];

function tick() {
  for (const box of boxes()) box.checked = !unticked().includes(box.value);
  element.querySelector(".combine")?.toggleAttribute("disabled", !boxes().some((box) => box.checked));
}

element.addEventListener("change", () => {
  props.value = boxes().flatMap((box) => (box.checked ? [] : box.value)).join(" ");
  tick();
});

element.addEventListener("click", ({ target }) => {
  const keys = boxes().flatMap((box) => (box.checked ? box.nextElementSibling.value : []));
  if (target.closest(".combine")) trigger("submit", { keys });
  const button = target.closest(".reopen");
  if (!button) return;
  trigger("select", { key: button.value });
  document.getElementById("answer").scrollIntoView({ behavior: "smooth" });
});

watch("view", tick);
watch("value", tick);
