// What can be done to the chosen take: change it, go back and forth, keep it or discard it.
import { $, api, attempt, make, notice } from "./dom.js";
import { noteUndo, redoTarget, undoTarget } from "./history.js";
import { numbersIn, onLaneEdit, pickedLanes, resetInstruments } from "./lanes.js";
import { chosenBars } from "./stage.js";
import { bringBack, chosenTake, findTake, updateTake } from "./takes.js";

let queue = Promise.resolve();

/**
 * Runs `job` on the chosen take once the jobs before it have ended, so that none is dropped and each
 * sees what the last one left. A job gives the studio's answer, or nothing if there was nothing to do.
 */
function change(button, job, playing, notices = $("edit-notices")) {
  const id = chosenTake()?.id;
  if (!id) return;
  const run = async () => {
    let result;
    try {
      return (result = await job(findTake(id)));
    } finally {
      updateTake(result?.takes[0] ?? findTake(id), playing); // after a failure, back to how it was
    }
  };
  const inTurn = () => (queue = queue.then(run, run));
  return attempt(button, notices, inTurn);
}

/** `tracks` gives fields their lanes, which are numbered when the edit's turn comes. */
function edit(button, route, options, playing, tracks = {}) {
  const job = async ({ id, version }) => {
    const body = { ...options, version };
    for (const [field, lanes] of Object.entries(tracks)) body[field] = await numbersIn(`takes/${id}/${version}`, lanes);
    return api(`/api/takes/${id}/${route}`, body).catch((error) => {
      resetInstruments();
      throw error;
    });
  };
  change(button, job, playing);
}

function compose(button, route, options, from) {
  const tracks = route === "rework" ? { only: pickedLanes() } : {};
  edit(button, route, { ...options, model: $("edit-style").value }, { play: true, from }, tracks);
}

/** The version goes along, or the answer would be of the one that another tab has gone to. */
const mark = ({ id, version }, marks) => api(`/api/takes/${id}`, { version, ...marks }, "PATCH");

function goTo(pickVersion) {
  const job = (take) => {
    const version = pickVersion(take);
    if (version) return mark(take, { version });
  };
  change(null, job, { from: "selection" });
}

function undo() {
  goTo((take) => {
    noteUndo(take);
    return undoTarget(take);
  });
}

const redo = () => goTo(redoTarget);

function discard() {
  ignoreRestOfClick();
  change($("discard"), async (take) => {
    const result = await mark(take, { discarded: true });
    const back = make("button", { className: "link", onclick: () => bringBack(take) }, "Bring it back");
    $("takes-notices").replaceChildren(notice("news", `Discarded ${take.title}. `, back));
    return result;
  });
}

/** The second half of a double click would land on the next take's bin, or on whatever has moved there. */
function ignoreRestOfClick() {
  const ignore = (event) => {
    if (event.detail < 2) return removeEventListener("click", ignore, true);
    event.stopPropagation();
    event.preventDefault();
  };
  addEventListener("click", ignore, true);
}

function withBars(job) {
  if (chosenBars()) return job(chosenBars());
  $("edit-notices").replaceChildren(notice("news", "First select some bars on the roll, or type their numbers."));
}

/** Gives the bars to the first section of that name in the song's form, which gains one if it has none. */
function nameBars(bars) {
  const [name, words] = [$("section-name").value, $("song-form").value.split(" ").filter(Boolean)];
  const at = words.findIndex((word) => word.split(/[=:]/)[0].toLowerCase() === name);
  words[at < 0 ? words.length : at] = `${name}=${bars}`;
  $("song-form").value = words.join(" ");
}

$("recompose").onclick = () => withBars((bars) => compose($("recompose"), "rework", { bars }, "selection"));
$("name-bars").onclick = () => withBars(nameBars);
$("make-song").onclick = () =>
  compose($("make-song"), "arrange", { form: $("song-form").value, genre: $("add-genre").value });
$("vary").onclick = () =>
  compose($("vary"), "rework", { ...$("variation").selectedOptions[0].dataset, bars: chosenBars() }, "selection");
$("continue").onclick = () => compose($("continue"), "continue", { bars: $("more-bars").value }, "end");
$("add").onclick = () =>
  compose($("add"), "arrange", { add: $("role").value, genre: $("add-genre").value, bars: chosenBars() }, "selection");
$("change-chart").onclick = () => {
  const chart = $("chart-text").value;
  const job = ({ id, version }) => api(`/api/takes/${id}/chart`, { chart, version });
  change($("change-chart"), job, { play: true }, $("chart-notices"));
};
onLaneEdit((button, route, lane, options) => {
  if (route === "remove") ignoreRestOfClick();
  edit(button, route, options, { from: "selection" }, { track: [lane] });
});
$("undo").onclick = undo;
$("redo").onclick = redo;
$("versions").onchange = ({ target: { value } }) => goTo(() => value);
$("star").onclick = () => change(null, (take) => mark(take, { starred: !take.starred }));
$("discard").onclick = discard;
$("discard").onkeydown = (event) => void (event.repeat && event.key === "Enter" && event.preventDefault());
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])");
  if ($("compose-view").hidden || isTyping || !(event.ctrlKey || event.metaKey)) return;
  const action = { z: event.shiftKey ? redo : undo, y: event.ctrlKey && redo }[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
});
