// The start of a one-line control that holds a file. Its value is empty, or the upload's path and on a second line a choice.

let latest = 0; // an upload that ends after a later action is dropped

const path = () => (props.value || "").split("\n")[0];

function set(value) {
  latest += 1;
  element.querySelector(".not-sent")?.remove();
  props.value = value;
}

async function attach(file) {
  const turn = ++latest;
  const sent = await upload(file).catch(() => null);
  if (turn !== latest) return false;
  set(sent ? sent.path : props.value);
  if (sent) return true;
  const textContent = `${file.name} did not reach the server; check the connection, and try again.`;
  const note = Object.assign(document.createElement("p"), { className: "callout bad not-sent", role: "alert", textContent });
  element.querySelector(".attachment").after(note);
  return false;
}

element.addEventListener("click", ({ target }) => {
  if (target.matches(".attach")) element.querySelector("[type=file]").click();
  if (!target.matches(".remove")) return;
  set("");
  element.dispatchEvent(new Event("replaced"));
  element.querySelector(".attach").focus();
});

element.addEventListener("change", async ({ target }) => {
  if (target.matches(".choice")) return set(`${path()}\n${target.value}`);
  if (!target.files.length) return;
  if (await attach(target.files[0])) element.dispatchEvent(new Event("replaced"));
  target.value = ""; // so that the same file can be chosen again
});

// Gradio patches attributes, which a field ignores once it has been typed in.
watch("view", () => {
  const field = element.querySelector("input.choice");
  if (field && field !== document.activeElement) field.value = field.defaultValue;
});
