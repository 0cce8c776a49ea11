// A veil over the ground whose cover is least sure.

let confidenceLayer = null;

function showConfidence() {
  confidenceLayer?.remove();
  $(".unsure").hidden = !(sheet.confidence && $("[name=confidence]").checked);
  if ($(".unsure").hidden) return;
  confidenceLayer = squares({ pane: "confidence", minZoom: LEAST_ZOOM }, (square) => ask("confidence", square)).addTo(map);
}

parts.push({
  start() {
    $("[name=confidence]").onchange = showConfidence;
  },
  show() {
    $(".confidence").hidden = !sheet.confidence;
    showConfidence();
  },
});
