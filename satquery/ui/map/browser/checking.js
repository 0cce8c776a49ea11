// Checking the map: a random sample, judged one close-up at a time. The map is hidden, so that it cannot sway the judge.

const JUDGED = "satquery-judged-2"; // and the map's key, so that checking one map does not drop another's points
const MORE = 50;
const VERDICTS = { y: true, n: false, s: null };
let check = null; // { map, points, verdicts }
let sampling = 0; // only the latest reply counts
const closeUps = new Map(); // place in the sample → a promise of its pictures

function closeUp(place) {
  if (place < check.points.length && !closeUps.has(place)) closeUps.set(place, ask("close_up", { mark: check.points[place] }));
  return closeUps.get(place);
}

async function showPoint() {
  const [mine, place, total] = [check, check.verdicts.length, check.points.length];
  sessionStorage.setItem(`${JUDGED} ${check.map}`, JSON.stringify(check));
  $(".checking progress").max = total;
  $(".checking progress").value = place;
  $(".checking .count").textContent = place < total ? `Point ${place + 1} of ${total}` : `All ${total} points are judged`;
  $("[name=back]").disabled = $("[name=assess]").disabled = !place;
  $("[name=points]").hidden = place > 0;
  $("[name=more]").hidden = !place || total >= MOST_MARKS;
  $(".close-ups").hidden = place === total;
  for (const key in VERDICTS) $(`.checking [value=${key}]`).disabled = place === total;
  $(".close-ups").dataset.place = ""; // nothing is judged unseen
  if (place === total) return;
  const pictures = await closeUp(place);
  if (mine !== check || place !== check.verdicts.length || !check.points.length) return;
  if (!pictures) return void closeUps.delete(place);
  const figure = ([near, wide], index) =>
    made("figure", {}, made("img", { src: near, alt: "Close-up" }), made("img", { src: wide, alt: "Surroundings" }), made("figcaption", { className: "tag" }, sheet.pictures[index]));
  $(".close-ups").replaceChildren(...pictures.map(figure));
  $(".close-ups").dataset.place = place;
  closeUp(place + 1);
}

function finishCheck() {
  const marks = check.verdicts.map((label, place) => ({ ...check.points[place], label }));
  trigger("assess", { token: sheet.token, marks });
}

function judge(verdict) {
  if (!check || $(".close-ups").dataset.place !== String(check.verdicts.length)) return;
  check.verdicts.push(verdict);
  showPoint();
  if (check.verdicts.length === check.points.length) finishCheck();
}

function judgeAgain() {
  check?.verdicts.pop();
  if (check) showPoint();
}

// Points that were begun on this map, or else those that its answer was checked with, or else new ones.
async function beginCheck() {
  check = null;
  $(".close-ups").replaceChildren();
  const own = await ask("check");
  if (!own) return;
  const begun = JSON.parse(sessionStorage.getItem(`${JUDGED} ${own.map}`));
  closeUps.clear();
  check = begun?.verdicts.length ? begun : own;
  if (check.verdicts.length) showPoint();
  else await drawPoints(Number($("[name=points]").value), []);
}

async function drawPoints(count, kept) {
  const [mine, turn] = [check, ++sampling];
  $(".checking").focus({ preventScroll: true });
  if (!kept.length) [check.points, $(".close-ups").dataset.place] = [[], ""]; // no verdict may pass to another point
  const points = await ask("sample", { count, kept });
  if (!points || mine !== check || turn !== sampling) return;
  if (points.length === kept.length) return complain("Every pixel is already in the sample.");
  if (!kept.length) closeUps.clear();
  check = { ...check, points };
  showPoint();
}

panels.checking = (open) => {
  for (const each of root.querySelectorAll(".frame, .lists, .layers, .drawn, .shading")) each.classList.toggle("veiled", open);
  if (!open) return;
  $(".checking .ask").textContent = `Does the small square show ${sheet.checking.subject}?`;
  $(".checking").focus({ preventScroll: true });
  beginCheck();
};

parts.push({
  start() {
    for (const key in VERDICTS) $(`.checking [value=${key}]`).onclick = () => judge(VERDICTS[key]);
    $("[name=back]").onclick = judgeAgain;
    $("[name=assess]").onclick = finishCheck;
    $("[name=points]").onchange = ({ target }) => check && drawPoints(Number(target.value), []);
    $("[name=more]").textContent = `Add ${MORE} points`;
    $("[name=more]").onclick = () => check && drawPoints(Math.min(check.points.length + MORE, MOST_MARKS), check.points);
    $(".checking").onkeydown = (event) => {
      const key = event.key.toLowerCase();
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
      if (key in VERDICTS) judge(VERDICTS[key]);
      if (key === "backspace") judgeAgain();
    };
  },
  show() {
    $("[name=checking]").hidden = !sheet.checking;
    $("[name=checking]").textContent = sheet.checking?.points ? `Check (${sheet.checking.points})` : "Check";
  },
});
