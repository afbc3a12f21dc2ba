// The chosen take: its facts, roll, sound, score and downloads, which are always of one version.
import { BarSelection } from "./bars.js";
import { showChart } from "./chart.js";
import { $, api, attempt, make, notice, prepare } from "./dom.js";
import { redoTarget, undoTarget, versionLabels, versionOf } from "./history.js";
import { clearLanes, shadeLanes, showLanes, silentTracks } from "./lanes.js";
import { Timeline } from "./listening/lights.js";
import { Roll } from "./listening/roll.js";
import * as player from "./player.js";
import { clearScore, lightScore, showScore } from "./score.js";

const LONG_SECONDS = 30; // such a take starts with its opening, while the rest is being made
const LONG_SCORE_NOTES = 2500; // such a score takes a while, so it waits to be opened
// { id, path, style, play, loop, timeline, roll, selection }. Until its roll has come, `play` says whether it is
// to start, and `selection` is that of the version before.
let shown = {};
let isScorePutOff = false;

/** MP3 pads its ends, which would put a gap in a loop. */
export function soundUrl(path, isLoop, silent = []) {
  return silent.length ? `/page/${path}/without-${silent}.wav` : `/api/${path}.${isLoop ? "wav" : "mp3"}`;
}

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
  showChart(path ?? null);
  shown = take ? { id: take.id, path, style: take.options.model, play, selection: shown.id === take.id ? shown.selection : null } : {};
  if (take) load(shown, from);
}

function describe(take, path) {
  const { facts, command } = versionOf(take);
  $("title").textContent = take.title;
  if (path !== shown.path) $("facts").textContent = facts.join(" · "); // until the roll brings its own
  $("star").ariaPressed = take.starred;
  $("undo").disabled = !undoTarget(take);
  $("redo").disabled = !redoTarget(take);
  $("versions").replaceChildren(...versionLabels(take).map((label, i) => make("option", { value: i + 1 }, label)));
  $("versions").value = take.version;
  $("versions").hidden = take.versions.length < 2;
  $("command").textContent = command;
  $("command").hidden = $("copy").hidden = !command;
  offerDownloads(path);
}

/** Downloads hold the tracks that are heard. A chart has no tracks. */
function offerDownloads(path, silent = path === shown.path ? silentTracks() : []) {
  for (const link of $("downloads").querySelectorAll("a")) {
    const url = new URL(onLocalPaper(`/api/${path}.${link.dataset.kind}`), location);
    if (silent.length && link.dataset.kind !== "txt") url.searchParams.set("without", silent);
    link.setAttribute("href", url.pathname + url.search);
  }
  $("downloads").firstElementChild.textContent = silent.length ? "Download only what is heard" : "Download";
}

async function load(view, from) {
  $("stage").classList.add("loading");
  for (const box of ["stage-notices", "export-notices", "mixing"]) $(box).replaceChildren();
  const data = await api(`/page/${view.path}/roll`).catch((error) => error);
  if (view !== shown) return;
  if (data instanceof Error) return showFailure(view, data.message);
  const before = view.selection;
  showRoll(view, data, from !== "end" && before?.range);
  startSound(view, data, { selection: before?.range?.[0], end: before?.highest }[from]);
  $("stage").classList.remove("loading");
  $("downloads").classList.toggle("loops", data.loop);
  offerDownloads(view.path);
  foldScore(data.roll.notes.length > LONG_SCORE_NOTES);
  clearScore("Engraving…");
  await wholeSound(view); // which comes first
  if (view === shown) showScore(view.path, (step) => view.selection.barAt(step), seekTo);
}

/** A score that was shut for being long opens again for the next one. */
function foldScore(isLong) {
  const fold = $("score-fold");
  const wasWanted = fold.open || isScorePutOff;
  [fold.open, isScorePutOff] = [wasWanted && !isLong, wasWanted && isLong];
}

/** Leaves nothing of the version before, which would pass for this one. */
function showFailure(view, message) {
  view.selection?.select(null);
  for (const part of ["roll", "selection"]) $(part).replaceChildren();
  clearLanes();
  clearScore();
  const again = make("button", { className: "link", onclick: () => load(view) }, "Try again");
  $("stage-notices").replaceChildren(notice("problem", `${message} `, again));
}

function showRoll(view, data, bars) {
  const scrolled = view.selection ? $("roll").scrollLeft : 0;
  $("facts").textContent = data.facts.join(" · ");
  clearLanes();
  view.roll = new Roll($("roll"), data.roll);
  view.selection = new BarSelection(view.roll, (step) => player.isPlaying() || seekTo(step), shadeLanes);
  showLanes(view, () => remix(view));
  if (bars) view.selection.select(...bars);
  $("roll").scrollLeft = scrolled;
}

/** With `bar`, the sound is put at the bar before it. */
function startSound(view, data, bar) {
  view.timeline = new Timeline(data.timeline);
  view.loop = data.loop;
  const end = view.timeline.secondsAt(data.roll.end);
  view.points = data.loop ? [view.timeline.secondsAt(data.roll.loopStart ?? 0), end] : null;
  view.isOpening = end > LONG_SECONDS && !bar && !silentTracks().length;
  const url = view.isOpening ? `/page/${view.path}/opening.wav` : soundUrl(view.path, data.loop, silentTracks());
  player.load(url, view.isOpening ? null : view.points, (seconds) => {
    const step = seconds === null ? null : view.timeline.stepAt(seconds);
    view.roll.show(step);
    lightScore(step);
  });
  if (bar) seekTo(view.selection.stepOf(bar - 1));
  if (view.play) player.play();
  delete view.play;
}

async function wholeSound(view) {
  await prepare($("audio").src).catch(() => {});
  if (!view.isOpening || view !== shown) return;
  const url = () => soundUrl(view.path, view.loop, silentTracks());
  await prepare(url()).catch(() => {});
  if (view === shown) player.swap(url(), view.points);
  view.isOpening = false;
  if (view === shown && view.sought !== undefined) seekTo(view.sought);
}

/** The old mix plays on until the new one is made. Of clicks meanwhile, only the last one counts. */
async function remix(view) {
  offerDownloads(view.path);
  if (view.isMixing) return;
  const wanted = () => soundUrl(view.path, view.loop, silentTracks());
  view.isMixing = true;
  $("mixing").textContent = "Mixing…";
  await attempt(null, $("stage-notices"), async () => {
    let url;
    while (view === shown && url !== wanted()) await prepare((url = wanted()));
    if (view === shown) player.swap(url);
  });
  view.isMixing = false;
  if (view === shown) $("mixing").textContent = "";
}

function seekTo(step) {
  if (shown.isOpening) shown.sought = step; // which may lie beyond it
  if (shown.timeline) player.seek(shown.timeline.secondsAt(step) + 0.002);
}

/** Letter is the usual paper in a few countries, and A4 everywhere else. */
export function onLocalPaper(url) {
  const isLetter = url.includes(".pdf") && /-(US|CA|MX|PH)$/i.test(navigator.language);
  return isLetter ? `${url}${url.includes("?") ? "&" : "?"}paper=letter` : url;
}

$("downloads").onclick = $("book").onclick = (event) => {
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
