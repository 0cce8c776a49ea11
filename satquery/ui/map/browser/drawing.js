// Drawing and naming zones. They are kept in one place, the zones' row of layers_box.js, as a GeoJSON file.

const HOW = {
  rectangle: "Drag across the map, or click two opposite corners. Drawn zones take the place of an attached file.",
  polygon: "Click each corner, then the first one again, or Finish. Drawn zones take the place of an attached file.",
};
const SKETCH = { color: "#facc15", weight: 2, fillOpacity: 0.08, pane: "sketch", interactive: false };
let drawnFile = null; // that row's upload
let drawn = []; // read from it, with any edit that is on its way there: { name, geometry, pixels, rings, at }
let drawnRead = Promise.resolve(true); // whether `drawn` may be edited
let edited = false; // since it was read
let sending = false;
let drawnLayer = null;

function readDrawn() {
  [drawn, edited, sending] = [[], false, false];
  if (!map) return;
  listDrawn();
  const reading = (drawnFile ? ask("drawn", { path: drawnFile }, true) : Promise.resolve([])).then((found) => {
    if (reading !== drawnRead) return drawnRead;
    drawn = found ?? [];
    listDrawn();
    return Boolean(found);
  });
  return (drawnRead = reading);
}

function announce() {
  edited = sending = true;
  const features = drawn.map(({ name, geometry }) => ({ type: "Feature", properties: { name }, geometry }));
  const plain = drawn[0]?.pixels ? { satquery: { version: 1, pixels: drawn[0].pixels } } : {};
  const geojson = drawn.length ? { type: "FeatureCollection", ...plain, features } : null;
  document.dispatchEvent(new CustomEvent("satquery:zones-drawn", { detail: { geojson } }));
}

// Those that the answer already shows are not drawn twice.
function outlineDrawn() {
  drawnLayer.clearLayers();
  for (const { name, rings, at } of drawn.filter((zone) => zone.rings.length)) {
    const answered = sheet.zones.some((zone) => zone.name === name && String(zone.at) === String(at));
    if (answered && $(".drawing").hidden) continue;
    const shape = L.polygon(rings, { ...SKETCH, className: "drawn-zone" }).addTo(drawnLayer);
    if (!answered) label(at ?? shape.getBounds().getCenter(), name, "name", "sketch").addTo(drawnLayer);
  }
  clearNames();
}

function listDrawn() {
  const rows = drawn.map((zone) => {
    const name = made("input", { type: "text", value: zone.name, maxLength: 80, ariaLabel: "Name of the zone" });
    name.onchange = () => {
      const typed = name.value.trim();
      const taken = drawn.some((other) => other !== zone && other.name.toLowerCase() === typed.toLowerCase());
      complain(taken ? `Another zone is already named “${typed}”; choose another name.` : "");
      name.value = zone.name = (!taken && typed) || zone.name;
      outlineDrawn();
      announce();
    };
    const remove = made("button", { type: "button", ariaLabel: "Delete this zone", title: "Delete" }, "×");
    remove.onclick = () => {
      drawn = drawn.filter((other) => other !== zone);
      listDrawn();
      announce();
    };
    return made("li", {}, name, remove);
  });
  $(".drawn").replaceChildren(...rows);
  outlineDrawn();
}

async function addZone(points) {
  const within = (value, most) => Math.min(Math.max(value, 0), most);
  const corners = points.map(({ lat, lng }) => [within(lat, sheet.height), within(lng, sheet.width)]);
  const twiceArea = corners.reduce((sum, [y, x], index) => sum + Math.abs((x - corners[0][1]) * (corners.at(index - 1)[0] - corners[0][0]) - (y - corners[0][0]) * (corners.at(index - 1)[1] - corners[0][1])), 0);
  if (twiceArea < 2) return complain("That zone holds no pixel of the image; draw it on the image.");
  const outline = await ask("outline", { corners: corners.map(([row, column]) => [column, row]) });
  // The new file takes the old one's place, so it must not be made without the zones in that.
  if (!outline || !((await drawnRead) || (await readDrawn()))) return;
  const pixels = sheet.mesh ? null : [sheet.width, sheet.height];
  drawn = drawn.filter((zone) => String(zone.pixels) === String(pixels)); // one file cannot hold both kinds
  let number = drawn.length + 1;
  while (drawn.some(({ name }) => name === `Zone ${number}`)) number += 1;
  drawn.push({ name: `Zone ${number}`, geometry: { type: "Polygon", coordinates: [outline] }, pixels, rings: [corners] });
  listDrawn();
  announce();
}

function sketcher(kind) {
  const line = L.polygon([], { ...SKETCH, dashArray: "5" }).addTo(map);
  let points = [];
  const close = (one, other) => map.latLngToContainerPoint(one).distanceTo(map.latLngToContainerPoint(other)) < NEAR;
  const shape = ([first, ...rest]) =>
    kind === "rectangle" && rest.length ? [first, L.latLng(first.lat, rest[0].lng), rest[0], L.latLng(rest[0].lat, first.lng)] : [first, ...rest];
  const restart = () => {
    points = [];
    line.setLatLngs([]);
    $("[name=finish]").hidden = true;
  };
  const finish = () => {
    addZone(shape(points));
    restart();
  };
  return {
    drags: kind === "rectangle",
    begun: () => points.length > 0,
    finish,
    restart,
    move: (point) => points.length && line.setLatLngs(shape([...points, point])),
    click(point) {
      const again = points.length && (close(point, points[0]) || close(point, points.at(-1)));
      if (!again) points.push(point);
      line.setLatLngs(shape(points));
      $("[name=finish]").hidden = points.length < 3;
      if (kind === "rectangle" ? points.length === 2 : again && points.length > 2) finish();
    },
    stop() {
      restart();
      line.remove();
    },
  };
}

function drawWith(kind) {
  $(".drawing .how").textContent = HOW[kind];
  for (const name in HOW) $(`[name=${name}]`).ariaPressed = name === kind;
  useTool(sketcher(kind));
}

panels.drawing = (open) => {
  if (open) drawWith("rectangle");
  outlineDrawn();
};

document.addEventListener("satquery:draw-zones", () => trigger("draw", { token: sheet?.token ?? "" }));
document.addEventListener("satquery:zones-held", ({ detail: { path, drawing } }) => {
  [drawnFile, sending] = [path, false];
  if (!(drawing && edited)) readDrawn();
});

parts.push({
  start() {
    drawnLayer = L.layerGroup().addTo(map);
    for (const kind in HOW) $(`[name=${kind}]`).onclick = () => drawWith(kind);
    $("[name=finish]").onclick = () => tool.finish();
    root.addEventListener("keydown", ({ key }) => key === "Escape" && tool?.restart?.());
    // The press is a rectangle's first corner, and the click that ends a drag is its second.
    $(".canvas").addEventListener("pointerdown", (event) => {
      if (tool?.drags && !tool.begun() && event.pointerType !== "touch" && !event.button) tool.click(map.mouseEventToLatLng(event));
    });
  },
  show(last) {
    // An edit is read back, so that its zones are known for those of the answer that was made from them.
    const unread = edited || (drawnFile && !drawn.length);
    if (last?.ground !== sheet.ground || (unread && !sending)) readDrawn();
    else outlineDrawn();
  },
});
