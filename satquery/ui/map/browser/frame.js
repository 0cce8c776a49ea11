// Panning, zooming and pointing, by mouse, touch and keyboard.

const PANES = ["picture0", "picture1", "base", "shapes", "classes", "confidence", "features", "names", "numbers", "sketch"];
const LEAST_ZOOM = -8;
const NEAR = 10; // pixels of the screen, within which two clicks are one place
let map = null;
let tool = null; // takes clicks in place of selecting a region: { click(point), move(point), stop() }
let nudging = null;

function nudge(text) {
  Object.assign($(".nudge"), { textContent: text, hidden: false });
  clearTimeout(nudging);
  nudging = setTimeout(() => ($(".nudge").hidden = true), 1200);
}

function useTool(next) {
  tool?.stop();
  tool = next;
  $(".frame").classList.toggle("aiming", Boolean(tool));
  map.doubleClickZoom[tool ? "disable" : "enable"]();
}

function showAll() {
  map.invalidateSize();
  map.setMinZoom(LEAST_ZOOM);
  map.fitBounds(extent(), { animate: false });
  map.setMinZoom(Math.max(map.getZoom() - (sheet.base ? 3 : 1), LEAST_ZOOM));
}

// Leaflet keeps the frame's old size until it is told, so this still holds just after a phone is turned.
const showsAll = () => Math.abs(map.getZoom() - map.getBoundsZoom(extent())) < 0.01 && map.getBounds().contains(extent().pad(-0.01));

function viewBox() {
  const view = map.getBounds();
  return [view.getWest(), view.getSouth(), view.getEast(), view.getNorth()];
}

// Labels in order of rank, leaving out any that would cover an earlier one.
function uncrowded(items, widthOf, height) {
  const placed = [];
  return items.filter((item) => {
    const { x, y } = map.latLngToContainerPoint(item.at);
    const width = widthOf(item);
    if (placed.some((other) => Math.abs(other.x - x) < (other.width + width) / 2 && Math.abs(other.y - y) < height)) return false;
    return placed.push({ x, y, width });
  });
}

const act = (point) => (tool ? tool.click(point) : pickAt(point));

parts.push({
  start() {
    const canvas = $(".canvas");
    const crs = L.extend({}, L.CRS.Simple, { transformation: new L.Transformation(1, 0, 1, 0) });
    const own = { zoomControl: false, attributionControl: false, scrollWheelZoom: false, boxZoom: false, trackResize: false };
    map = L.map(canvas, { crs, ...own, zoomSnap: 0, minZoom: LEAST_ZOOM, maxZoom: sheet.tiles.most, fadeAnimation: false });
    PANES.forEach((name, order) => (map.createPane(name).style.zIndex = 200 + order));
    map.on("click", ({ latlng }) => act(latlng));
    map.on("mousemove", ({ latlng }) => tool?.move?.(latlng));
    map.on("move", () => canvas.matches(":focus-visible") && tool?.move?.(map.getCenter()));
    canvas.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      act(map.getCenter());
    });
    const grab = ({ pointerType }) => map.dragging[pointerType === "touch" || tool?.drags ? "disable" : "enable"]();
    $(".frame").addEventListener("pointerdown", grab, true);
    canvas.addEventListener("touchmove", ({ touches }) => touches.length === 1 && nudge("Use two fingers to move the map"), { passive: true });
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return nudge("Hold Ctrl or ⌘ and scroll to zoom");
      event.preventDefault();
      const steps = Math.max(-1, Math.min(1, L.DomEvent.getWheelDelta(event) / 80));
      map.setZoomAround(map.mouseEventToContainerPoint(event), map.getZoom() + steps, { animate: false });
    }, { passive: false });
    $("[name=in]").onclick = () => map.zoomIn();
    $("[name=out]").onclick = () => map.zoomOut();
    $("[name=all]").onclick = showAll;
    let width = canvas.clientWidth;
    new ResizeObserver(() => {
      if (sheet && canvas.clientWidth) width && !showsAll() ? map.invalidateSize() : showAll();
      width ||= canvas.clientWidth;
    }).observe(canvas);
  },
  show(last) {
    if (last?.ground === sheet.ground) return;
    map.setMaxBounds(null);
    showAll();
    map.setMaxBounds(extent().pad(sheet.base ? 8 : 1.5));
  },
});
