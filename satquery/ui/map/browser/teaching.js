// Marks that teach the map. They are this control's value (see marks.py), so they last as the page's other inputs do.

const MOST_MARKS = 2000;
const MARK_COLOURS = { true: "#16a34a", false: "#dc2626" };
let marksLayer = null;
let marking = true; // the label of the next mark: true, false, or a cover's name
const steps = new Map(); // for each question on each ground, what was done to its marks: { added, removed }

const allMarks = () => JSON.parse(props.value || "{}").marks ?? [];
const isCover = ({ label }) => typeof label === "string";
const belongs = (mark) => mark.ground === sheet.marking.ground && (isCover(mark) || mark.about === sheet.marking.about);
const ownMarks = () => allMarks().filter(belongs);
const placed = (mark) => ({ ...mark, ground: sheet.marking.ground, about: isCover(mark) ? "" : sheet.marking.about });
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const middleOf = ({ row, column }) => L.latLng(row + 0.5, column + 0.5);
const markKey = ({ column, row, label, on }) => JSON.stringify([column, row, label, on]);
const pixelKey = ({ column, row, on }) => `${column} ${row} ${on}`;

function without(marks, others, key = markKey) {
  const gone = new Set(others.map(key));
  return marks.filter((mark) => !gone.has(key(mark)));
}

function ownSteps() {
  const scope = `${sheet.marking.ground} ${sheet.marking.about}`;
  return steps.get(scope) ?? steps.set(scope, []).get(scope);
}

// Those of other images and questions stay, for when the visitor returns to them.
function holdMarks(own, held) {
  const marks = [...allMarks().filter((mark) => !belongs(mark)), ...own];
  if (marks.length > MOST_MARKS) return complain(`The page holds at most ${counted(MOST_MARKS, "mark")}; clear some first.`);
  held();
  $(".left-out").textContent = "";
  props.value = marks.length ? JSON.stringify({ version: 1, marks }) : "";
  showMarks();
  if (sheet.marking.answered) dispatchEvent(new Event("satquery:run-again"));
}

function setMarks(own) {
  const step = { added: without(own, ownMarks()), removed: without(ownMarks(), own) };
  holdMarks(own, () => ownSteps().push(step));
}

// Only that step is taken back. Marks of covers are shared, and another question may have added some since.
function undo() {
  const { added, removed } = ownSteps().at(-1);
  const rest = without(ownMarks(), added);
  holdMarks([...rest, ...without(removed, rest, pixelKey)], () => ownSteps().pop());
}

function showMarks() {
  if (!marksLayer || !sheet) return;
  const [own, open] = [ownMarks(), openPanel === "teaching"];
  marksLayer.clearLayers();
  for (const mark of open ? own : []) {
    const dot = label(middleOf(mark), isCover(mark) ? mark.label : mark.label ? "✓" : "✗", "mark", "sketch").addTo(marksLayer);
    dot.getElement().firstChild.style.background = MARK_COLOURS[isCover(mark) ? "" : mark.label] ?? "#7c3aed";
  }
  const aside = allMarks().length - own.length;
  $("[name=teaching]").textContent = own.length ? `Teach (${own.length})` : "Teach";
  $(".teaching .count").textContent = `${counted(own.length, "mark")}${aside ? `, and ${aside} kept for other images or questions` : ""}`;
  $("[name=undo]").disabled = !ownSteps().length;
  $("[name=clear]").disabled = $("[name=save]").disabled = !own.length;
}

// A cover mark teaches one image of a pair: the one on show.
function markedDate() {
  if (sheet.pictures.length < 2) return "";
  return pictureMode() === "swipe" ? " on their side of the swipe" : ` in the “${sheet.pictures[pictureMode()]}” image`;
}

function markAs(next) {
  marking = next;
  $("[name=yes]").ariaPressed = next === true;
  $("[name=no]").ariaPressed = next === false;
  if (typeof next !== "string") $("[name=cover]").value = "";
  const { subject } = sheet.marking;
  const what = typeof next === "string" ? `show ${next}${markedDate()}` : `${next ? "" : "do not "}show ${subject}`;
  $(".teaching .how").textContent =
    next === "" ? "Name a cover, one of your own too, then click places that show it." : `Click places that ${what}, above all where the map is wrong. Click a mark to remove it.`;
}

function markAt(point) {
  const spot = map.latLngToContainerPoint(point);
  const own = ownMarks();
  const hit = own.findLast((mark) => map.latLngToContainerPoint(middleOf(mark)).distanceTo(spot) < NEAR);
  if (hit) return setMarks(own.filter((mark) => mark !== hit));
  const [column, row] = [Math.floor(point.lng), Math.floor(point.lat)];
  if (column < 0 || row < 0 || column >= sheet.width || row >= sheet.height) return nudge("That is off the image");
  if (marking === "") return nudge("Name a cover first");
  const picture = pictureMode() === "swipe" ? Number(spot.x > map.getSize().x * divide) : Number(pictureMode());
  const on = typeof marking === "string" ? sheet.marking.images[picture] : null;
  const others = own.filter((mark) => mark.column !== column || mark.row !== row || mark.on !== on);
  setMarks([...others, placed({ column, row, label: marking, on })]);
}

async function saveMarks() {
  const text = await ask("marks_file", { marks: ownMarks().map(({ column, row, label, on }) => ({ column, row, label, on })) }, true);
  if (!text) return;
  const href = URL.createObjectURL(new Blob([text], { type: "application/geo+json" }));
  made("a", { href, download: "marks.geojson" }).click();
  URL.revokeObjectURL(href);
}

async function loadMarks({ target }) {
  const [file] = target.files;
  const sent = await upload(file).catch(() => null);
  target.value = ""; // so that the same file can be chosen again
  if (!sent) return complain(`${file.name} did not reach the server; check the connection, and try again.`);
  const found = await ask("marks_in", { path: sent.path }, true);
  if (!found) return;
  if (found.marks.length) setMarks([...without(ownMarks(), found.marks, pixelKey), ...found.marks.map(placed)]);
  $(".left-out").textContent = found.left_out; // not a complaint, which the answer that these marks bring would clear
}

panels.teaching = (open) => {
  if (open) useTool({ click: markAt, stop() {} });
  showMarks();
};

watch("value", showMarks);

parts.push({
  start() {
    marksLayer = L.layerGroup().addTo(map);
    $("[name=yes]").onclick = () => markAs(true);
    $("[name=no]").onclick = () => markAs(false);
    $("[name=cover]").oninput = ({ target }) => markAs(target.value.trim());
    $(".dates").addEventListener("change", () => markAs(marking));
    $("[name=undo]").onclick = undo;
    $("[name=clear]").onclick = () => setMarks([]);
    $("[name=save]").onclick = saveMarks;
    $("[name=load]").onclick = () => $(".teaching [type=file]").click();
    $(".teaching [type=file]").onchange = loadMarks;
    $(".canvas").addEventListener("keydown", ({ key }) => {
      if (openPanel === "teaching" && sheet.marking.about && ["y", "n"].includes(key)) markAs(key === "y");
    });
  },
  show(last) {
    const { about, covers, ground } = sheet.marking;
    if (last?.marking.about !== about || last.marking.ground !== ground) $(".left-out").textContent = "";
    $("[name=yes]").hidden = $("[name=no]").hidden = !about;
    $("#covers").replaceChildren(...covers.map((value) => made("option", { value })));
    markAs(!about ? $("[name=cover]").value.trim() : last?.marking.about ? marking : marking || true);
    showMarks();
  },
});
