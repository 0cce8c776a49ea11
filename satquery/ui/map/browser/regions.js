// The regions' numbers and table, and the one that is selected in both.

let numberLayer = null;
let outlineLayer = null;
let [numbering, picking] = [0, 0]; // only the latest reply counts

async function showNumbers() {
  const turn = ++numbering;
  const found = sheet?.regions.length && $("[name=numbers]").checked ? await ask("numbers", { box: viewBox() }) : [];
  if (turn !== numbering) return;
  numberLayer.clearLayers();
  const shown = uncrowded(found ?? [], ({ id }) => 20 + 7 * String(id).length, 24).slice(0, 30);
  for (const { at, id } of shown) label(at, id, "number", "numbers").addTo(numberLayer);
  clearNames();
}

function regionRow({ id, label, area }) {
  const button = made("button", { type: "button", value: id, ariaLabel: `Region ${id}`, ariaPressed: "false" }, id);
  return made("tr", {}, made("td", {}, button), made("td", {}, label), made("td", { className: "figure" }, area));
}

function select(region, otherwise = "") {
  outlineLayer.clearLayers();
  $(".regions .beyond")?.remove();
  $(".regions [aria-pressed=true]")?.setAttribute("aria-pressed", "false");
  $(".picked").textContent = region ? `Region ${region.id}: ${region.label}, ${region.area}` : otherwise;
  if (!region) return;
  for (const [color, weight] of [["#0f172a", 5], ["#ffffff", 2.5]]) {
    L.polyline(region.rings, { color, weight, pane: "sketch", className: "selected", interactive: false }).addTo(outlineLayer);
  }
  const button = () => $(`.regions button[value="${region.id}"]`);
  if (!button()) $(".regions tbody").append(Object.assign(regionRow(region), { className: "beyond" }));
  button().setAttribute("aria-pressed", "true");
  // Not scrollIntoView, which would move the page too.
  const [list, row] = [$(".regions .scroll"), button().closest("tr")];
  const above = row.offsetTop - list.scrollTop;
  if (above < 0 || above + row.offsetHeight > list.clientHeight) list.scrollTop = row.offsetTop - list.clientHeight / 2;
}

async function pickAt(point) {
  const turn = ++picking;
  const [column, row] = [Math.floor(point.lng), Math.floor(point.lat)];
  const inside = column >= 0 && row >= 0 && column < sheet.width && row < sheet.height;
  const found = inside ? await ask("pick", { column, row }) : null;
  if (turn === picking) select(found?.region, [found?.label, zoneAt(point)].filter(Boolean).join(" · "));
}

function goTo(bounds) {
  map.fitBounds(bounds.pad(0.3), { maxZoom: 3, animate: false });
  $(".frame").scrollIntoView({ block: "nearest" });
}

async function pickNumber(number) {
  const turn = ++picking;
  const region = await ask("region", { number });
  if (!region || turn !== picking) return;
  select(region);
  goTo(outlineLayer.getBounds());
}

parts.push({
  start() {
    [numberLayer, outlineLayer] = [L.layerGroup().addTo(map), L.featureGroup().addTo(map)];
    map.on("moveend", showNumbers);
    $("[name=numbers]").onchange = showNumbers;
    $(".regions tbody").onclick = ({ target }) => pickNumber(Number(target.closest("tr").querySelector("button").value));
    root.addEventListener("keydown", ({ key }) => key === "Escape" && select(null));
  },
  show() {
    const [count, listed] = [sheet.region_count, sheet.regions.length];
    $(".regions").hidden = $("label.numbers").hidden = !listed;
    $(".regions h3").textContent = `${count.toLocaleString("en")} region${count > 1 ? "s" : ""}${count > listed ? `, the largest ${listed} listed` : ""}`;
    $(".regions tbody").replaceChildren(...sheet.regions.map(regionRow));
    $(".regions .scroll").scrollTop = 0;
    numberLayer.clearLayers();
    select(null);
    showNumbers();
  },
});
