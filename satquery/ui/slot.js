// The body of gr.HTML's js_on_load. Gradio's box does the uploading, but once filled it only adds, and takes no drops.

const slot = element.closest(".slot");
const box = () => slot.querySelector(".slot-files");
const filled = () => Boolean(box().querySelector(".file-preview"));
const chooser = () => element.querySelector("input");

function add(files) {
  const input = box().querySelector("input[type=file]");
  const list = new DataTransfer();
  for (const file of files) list.items.add(file);
  input.files = list.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

async function replace(files) {
  if (!files.length) return;
  const endings = JSON.parse(chooser().dataset.sidecars);
  const onlySidecars = files.every(({ name }) => endings.some((ending) => name.toLowerCase().endsWith(ending)));
  if (filled() && !onlySidecars) {
    box().querySelector(".icon-button-wrapper > button:last-of-type").click(); // Clear, which drops the corrections too
    while (filled()) await new Promise((next) => setTimeout(next));
  }
  add(files);
}

element.addEventListener("click", ({ target }) => {
  if (target.matches(".replace")) chooser().click();
  if (target.matches(".add-files")) box().querySelector("input[type=file]").click();
});

element.addEventListener("change", ({ target }) => {
  replace([...target.files]);
  target.value = ""; // so that the same file can be chosen again
});

for (const type of ["dragover", "dragleave", "drop"]) {
  const dragged = (event) => {
    const folder = type === "drop" && [...event.dataTransfer.items].some(droppedFolder);
    if (!(filled() || folder) || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    slot.toggleAttribute("data-dragging", type === "dragover");
    if (type === "drop") droppedFiles(event.dataTransfer).then(replace);
  };
  slot.addEventListener(type, dragged, true);
}
