// The chosen take: its facts, roll, sound, score and downloads, which are always of one version.
import { BarSelection } from "./bars.js";
import { $, api, attempt, make, notice, prepare } from "./dom.js";
import { redoTarget, undoTarget, versionLabels, versionOf } from "./history.js";
import { Timeline } from "./listening/lights.js";
import { Roll, partClass } from "./listening/roll.js";
import * as player from "./player.js";
import { clearScore, lightScore, showScore } from "./score.js";

const LONG_SCORE_NOTES = 2500; // such a score takes a while, so it waits to be opened
// { id, path, play, timeline, roll, selection }. Until its roll has come, `play` says whether it is
// to start, and `selection` is that of the version before.
let shown = {};

/** MP3 pads its ends, which would put a gap in a loop. */
export const soundUrl = (path, isLoop) => `/api/${path}.${isLoop ? "wav" : "mp3"}`;

/** The selected bars as `rework --bars` takes them, or null. */
export function chosenBars() {
  const range = shown.selection?.range;
  return range ? [...new Set(range)].join("-") : null;
}

/** `from` is where to start playing: the bar before the "selection", or before the old "end". */
export function showOnStage(take, { play = shown.play ?? player.isPlaying(), from } = {}) {
  $("stage").hidden = !take;
  const path = take && `takes/${take.id}/${take.version}`;
  if (take) describe(take, path);
  if (path === shown.path) return;
  player.unload();
  shown = take ? { id: take.id, path, play, selection: shown.id === take.id ? shown.selection : null } : {};
  if (take) load(shown, from);
}

function describe(take, path) {
  const { facts, command } = versionOf(take);
  $("title").textContent = take.title;
  $("facts").textContent = facts.join(" · ");
  $("star").ariaPressed = take.starred;
  $("undo").disabled = !undoTarget(take);
  $("redo").disabled = !redoTarget(take);
  $("versions").replaceChildren(...versionLabels(take).map((label, i) => make("option", { value: i + 1 }, label)));
  $("versions").value = take.version;
  $("versions").hidden = take.versions.length < 2;
  $("command").textContent = command;
  $("command").hidden = $("copy").hidden = !command;
  for (const link of $("downloads").querySelectorAll("a")) link.href = `/api/${path}.${link.dataset.kind}`;
}

async function load(view, from) {
  $("stage").classList.add("loading");
  for (const box of ["stage-notices", "export-notices"]) $(box).replaceChildren();
  const data = await api(`/page/${view.path}/roll`).catch((error) => error);
  if (view !== shown) return;
  if (data instanceof Error) return showFailure(view, data.message);
  const before = view.selection;
  showRoll(view, data, from !== "end" && before?.range);
  startSound(view, data, { selection: before?.range?.[0], end: before?.highest }[from]);
  $("stage").classList.remove("loading");
  if (data.roll.notes.length > LONG_SCORE_NOTES) $("score-fold").open = false;
  clearScore("Engraving…");
  await prepare($("audio").src).catch(() => {}); // the sound comes first
  if (view === shown) showScore(view.path, (step) => view.selection.barAt(step), seekTo);
}

/** Leaves nothing of the version before, which would pass for this one. */
function showFailure(view, message) {
  view.selection?.select(null);
  for (const part of ["roll", "legend", "selection"]) $(part).replaceChildren();
  clearScore();
  const again = make("button", { className: "link", onclick: () => load(view) }, "Try again");
  $("stage-notices").replaceChildren(notice("problem", `${message} `, again));
}

function showRoll(view, data, bars) {
  const scrolled = view.selection ? $("roll").scrollLeft : 0;
  view.roll = new Roll($("roll"), data.roll);
  view.selection = new BarSelection(view.roll, (step) => player.isPlaying() || seekTo(step));
  if (bars) view.selection.select(...bars);
  $("roll").scrollLeft = scrolled;
  $("legend").replaceChildren(
    ...data.roll.parts.map(({ name }, i) => make("li", { className: partClass(data.roll, i) }, name || `Part ${i + 1}`)),
  );
}

/** With `bar`, the sound is put at the bar before it. */
function startSound(view, data, bar) {
  view.timeline = new Timeline(data.timeline);
  player.load(soundUrl(view.path, data.loop), data.loop, (seconds) => {
    const step = seconds === null ? null : view.timeline.stepAt(seconds);
    view.roll.show(step);
    lightScore(step);
  });
  if (bar) seekTo(view.selection.stepOf(bar - 1));
  if (view.play) player.play();
  delete view.play;
}

function seekTo(step) {
  if (shown.timeline) player.seek(shown.timeline.secondsAt(step) + 0.002);
}

$("downloads").onclick = (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  const { href } = link;
  attempt(link, $("export-notices"), async () => {
    await prepare(href);
    make("a", { href, download: "" }).click();
  });
};
$("copy").onclick = async () => {
  getSelection().selectAllChildren($("command")); // ready for Ctrl+C, should the browser refuse
  $("copy").textContent = await navigator.clipboard.writeText($("command").textContent).then(
    () => "Copied",
    () => "Press Ctrl+C",
  );
  setTimeout(() => ($("copy").textContent = "Copy command"), 2000);
};
