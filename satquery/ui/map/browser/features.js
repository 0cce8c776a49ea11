// The features of the user's layer that the answer counts. They come as squares, so their number costs nothing here.

let featureLayer = null;

function showFeatures() {
  featureLayer?.remove();
  if (!sheet.features || !$("[name=features]").checked) return;
  featureLayer = squares({ pane: "features", minZoom: LEAST_ZOOM }, (square) => ask("features", square)).addTo(map);
}

parts.push({
  start() {
    $("[name=features]").onchange = showFeatures;
  },
  show() {
    const [swatch, name] = root.querySelectorAll(".features span");
    $(".features").hidden = !sheet.features;
    [swatch.style.background, name.textContent] = [sheet.features?.colour, sheet.features?.label];
    showFeatures();
  },
});
