// The row of takes, and what can be done to the chosen one.
import { $, acceptDrops, api, attempt, make, notice, prepare, shape } from "./dom.js";
import { togglePlay } from "./player.js";
import { chosenBars, showOnStage, soundUrl } from "./stage.js";
import { findStyle, pickedStyle } from "./styles.js";

let takes = [];
let chosen = null;
let pending = 0;

const versionOf = (take) => take.versions[take.version - 1];

function sketch(notes) {
  const pitches = notes.map((note) => note[2]);
  const [high, low] = [Math.max(...pitches), Math.min(...pitches)];
  const [end, rows] = [Math.max(1, ...notes.map((note) => note[1])), Math.max(high - low + 2, 14)];
  return shape(
    "svg",
    { viewBox: `0 0 ${end} ${rows}`, preserveAspectRatio: "none", "aria-hidden": true },
    ...notes.map(([on, off, pitch]) => shape("rect", { x: on, y: high - pitch, width: 0.9 * (off - on), height: 1.4 })),
  );
}

function card(take) {
  const { sketch: notes, facts } = versionOf(take);
  const star = take.starred ? [make("span", { className: "kept", role: "img", ariaLabel: "kept" }, "★ ")] : [];
  const button = make(
    "button",
    { className: "take", id: `take-${take.id}`, ariaPressed: take === chosen },
    sketch(notes),
    make("strong", {}, ...star, take.title),
    make("small", {}, facts.slice(0, 2).join(" · ")),
  );
  button.onclick = () => (take === chosen ? togglePlay() : choose(take, { play: true }));
  return make("li", {}, button);
}

function showList() {
  const focused = $("takes").contains(document.activeElement) && document.activeElement.id;
  const shown = takes.filter((take) => take.starred || !$("only-kept").checked);
  const waiting = Array.from({ length: pending }, () => make("li", { className: "take pending" }, "Composing…"));
  $("takes").replaceChildren(...waiting, ...shown.map(card));
  $("empty").hidden = takes.length > 0;
  $("kept-filter").hidden = !takes.some((take) => take.starred) && !$("only-kept").checked;
  if (focused) $(focused)?.focus();
}

function choose(take, playing) {
  if (take?.id !== chosen?.id) {
    $("edit-notices").replaceChildren();
    const style = findStyle(take?.options.model ?? pickedStyle());
    $("edit-style").selectedIndex = 0;
    if (style) $("edit-style").value = style.id;
  }
  chosen = take;
  sessionStorage.take = take?.id;
  showList();
  showOnStage(take, playing);
}

export async function loadTakes() {
  takes = (await api("/api/takes")).takes;
  choose(takes.find((take) => String(take.id) === sessionStorage.take) ?? takes[0]);
}

export function showPending(count) {
  pending = count;
  showList();
  if (count) $("takes").scrollLeft = 0;
}

/** Has the sound of takes made ahead. A failure shows when the take is played. */
async function readyToCompare(others) {
  for (const { id, options } of others) await prepare(soundUrl(`takes/${id}/1`, options.loop)).catch(() => {});
}

export function addTakes(fresh) {
  takes = [...fresh, ...takes].sort((a, b) => b.id - a.id);
  $("only-kept").checked = false;
  choose(fresh.at(-1), { play: true });
  if ($("desk").offsetLeft === $("compose-form").offsetLeft) $("desk").scrollIntoView(); // one column
  $("audio").addEventListener("loadeddata", () => readyToCompare(fresh.slice(0, -1).reverse()), { once: true });
}

/** Sends a change to the chosen take. By the time it is made, the user may have chosen another. */
function change(button, route, body, playing) {
  if (!chosen || $("edits").querySelector("[aria-busy]")) return;
  attempt(button, $("edit-notices"), async () => {
    const result = await api(`/api/takes/${chosen.id}${route}`, body, route ? "POST" : "PATCH");
    const [changed] = result.takes;
    takes = takes.map((take) => (take.id === changed.id ? changed : take));
    if (chosen?.id === changed.id) choose(changed, playing);
    else showList();
    return result;
  }, (text) => text.replace(/--(bars|vary|keep)\b/g, "$1"));
}

function edit(button, route, options, from) {
  change(button, route, { ...options, model: $("edit-style").value }, { play: true, from });
}

function discard(take) {
  const mark = (discarded) => api(`/api/takes/${take.id}`, { discarded }, "PATCH");
  const restore = make("button", { className: "link" }, "Bring it back");
  restore.onclick = () => attempt(null, $("takes-notices"), async () => addTakes((await mark(false)).takes));
  attempt($("discard"), $("takes-notices"), async () => {
    await mark(true);
    const place = takes.findIndex(({ id }) => id === take.id);
    takes.splice(place, 1);
    choose(takes[place] ?? takes.at(-1));
    $("takes-notices").append(notice("news", `Discarded ${take.title}. `, restore));
  });
}

function open(file) {
  if (!file) return;
  const body = new FormData();
  body.append("file", file);
  attempt($("open"), $("takes-notices"), async () => {
    const result = await api("/api/takes", body);
    addTakes(result.takes);
    return result;
  }).then(() => ($("open-file").value = ""));
}

$("recompose").onclick = () => {
  if (chosenBars()) return edit($("recompose"), "/rework", { bars: chosenBars() }, "selection");
  $("edit-notices").replaceChildren(notice("news", "First select some bars on the roll, or type their numbers."));
};
$("vary").onclick = () =>
  edit($("vary"), "/rework", { ...$("variation").selectedOptions[0].dataset, bars: chosenBars() }, "selection");
$("continue").onclick = () => edit($("continue"), "/continue", { bars: $("more-bars").value }, "end");
$("undo").onclick = () => change($("undo"), "", { version: versionOf(chosen).parent }, { from: "selection" });
$("versions").onchange = () => change(null, "", { version: $("versions").value }, { from: "selection" });
$("star").onclick = () => change(null, "", { starred: !chosen.starred });
$("discard").onclick = () => discard(chosen);
$("only-kept").onchange = showList;
$("open").onclick = () => $("open-file").click();
$("open-file").onchange = () => open($("open-file").files[0]);
acceptDrops($("compose-view"), ({ files }) => open(files[0]));
addEventListener("keydown", (event) => {
  if ($("compose-view").hidden || !chosen || event.target.matches("textarea, input:not([type=range])")) return;
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey) $("undo").click();
  else if (event.key === " " && !event.target.matches("button, select, summary")) togglePlay();
  else return;
  event.preventDefault();
});
