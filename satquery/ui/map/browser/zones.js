// The zones' outlines and names, shaded by their figures.

const [GAINS, LOSSES] = ["168 85 247", "249 115 22"];
let zoneLayer = null;
let nameLayer = null;
let zoneShapes = [];

const shade = (value, most) => `rgb(${value < 0 ? LOSSES : GAINS} / ${most ? (0.45 * Math.abs(value)) / most : 0})`;
const zoneText = ({ name, text }, joint) => (text === null ? name : `${name}${joint}${text}`);

function zoneAt({ lat: y, lng: x }) {
  const crosses = (ring) => ring.slice(1).filter(([y1, x1], index) => {
    const [y0, x0] = ring[index];
    return y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0);
  }).length;
  const zone = $("[name=zones]").checked && sheet.zones.find(({ rings }) => rings.reduce((sum, ring) => sum + crosses(ring), 0) % 2);
  return zone ? zoneText(zone, `: ${sheet.shading} `) : "";
}

function showZoneNames() {
  nameLayer.clearLayers();
  const view = map.getBounds();
  const inView = zoneShapes.filter(({ at }) => view.contains(at));
  for (const zone of uncrowded(inView, ({ name }) => Math.min(150, 30 + 7 * name.length), 44).slice(0, 60)) {
    label(zone.at, zoneText(zone, "\n"), "name", "names").addTo(nameLayer);
  }
  clearNames();
}

// A number must stay on its region, so a name steps aside for it. Where a name has no room, the number gives way.
function clearNames() {
  const boxOf = (span) => span.getBoundingClientRect();
  const meet = (one, other) => one.left < other.right && other.left < one.right && one.top < other.bottom && other.top < one.bottom;
  const [numbers, names] = [".number span", ".name span"].map((kind) => [...root.querySelectorAll(kind)]);
  for (const span of numbers) span.hidden = false;
  for (const span of names) span.style.marginTop = "";
  const [frame, numbered, named] = [boxOf($(".frame")), numbers.map(boxOf), names.map(boxOf)];
  names.forEach((span, index) => {
    const own = named[index];
    const moved = (down) => new DOMRect(own.x, own.y + down, own.width, own.height);
    const others = [...numbered, ...named.filter((box) => box !== own)];
    const isFree = (box) => box.top >= frame.top && box.bottom <= frame.bottom && !others.some((other) => meet(box, other));
    const down = [0, -10, 10, -20, 20, -30, 30].find((step) => isFree(moved(step))) ?? 0;
    span.style.marginTop = `${down}px`;
    named[index] = moved(down);
  });
  numbers.forEach((span, index) => (span.hidden = named.some((box) => meet(box, numbered[index]))));
}

function showShading(most) {
  const valued = sheet.zones.filter(({ value }) => value !== null).sort((one, other) => one.value - other.value);
  $(".shading").hidden = !valued.length;
  if (!valued.length) return;
  const [title, low, ramp, high] = root.querySelectorAll(".shading :is(span, small, i)");
  const [least, greatest] = [valued[0], valued.at(-1)];
  [title.textContent, low.textContent, high.textContent] = [`Zones by ${sheet.shading.replace(/^./, (first) => first.toLowerCase())}:`, least.text, greatest.text];
  const stops = Array.from({ length: 11 }, (_, step) => shade(least.value + ((greatest.value - least.value) * step) / 10, most));
  ramp.style.background = `linear-gradient(to right, ${stops})`;
}

parts.push({
  start() {
    [zoneLayer, nameLayer] = [L.layerGroup().addTo(map), L.layerGroup().addTo(map)];
    map.on("moveend", showZoneNames);
    $("[name=zones]").onchange = ({ target }) => {
      for (const pane of ["shapes", "names"]) map.getPane(pane).hidden = !target.checked;
      clearNames();
    };
    document.addEventListener("click", ({ target }) => {
      const zone = sheet && zoneShapes.find(({ name }) => name === target.closest?.("[data-zone]")?.dataset.zone);
      if (!zone) return;
      select(null, zoneText(zone, `: ${sheet.shading} `));
      goTo(zone.shape.getBounds());
    });
  },
  show() {
    const most = Math.max(0, ...sheet.zones.map(({ value }) => Math.abs(value ?? 0)));
    zoneLayer.clearLayers();
    zoneShapes = sheet.zones.filter(({ rings }) => rings.length).map((zone) => {
      const style = { color: "#ffffff", weight: 1.5, fillColor: shade(zone.value ?? 0, most), fillOpacity: 1, className: "zone" };
      return { ...zone, shape: L.polygon(zone.rings, { ...style, pane: "shapes", interactive: false }).addTo(zoneLayer) };
    });
    $("label.zones").hidden = !zoneShapes.length;
    showShading(most);
    showZoneNames();
  },
});
