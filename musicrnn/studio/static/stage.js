// The chosen take: its facts, roll, sound, score and downloads.
import { BarSelection } from "./bars.js";
import { $, api, attempt, make, notice, prepare } from "./dom.js";
import { Lights, Timeline } from "./listening/lights.js";
import { Roll, partClass } from "./listening/roll.js";
import * as player from "./player.js";

const LONG_SCORE_NOTES = 2500; // such a score takes a while, so it waits to be opened
const phone = matchMedia("(max-width: 640px)");
const scoreStyles = new CSSStyleSheet();
document.adoptedStyleSheets = [scoreStyles];
let shown = {}; // { id, path, roll, timeline, selection, lights }, filled as they arrive

/** MP3 pads its ends, which would put a gap in a loop. */
export const soundUrl = (path, isLoop) => `/api/${path}.${isLoop ? "wav" : "mp3"}`;

/** The selected bars as `rework --bars` takes them, or null. */
export function chosenBars() {
  const range = shown.selection?.range;
  return range ? [...new Set(range)].join("-") : null;
}

/** `from` is where to start playing: the bar before the "selection", or before the old "end". */
export function showOnStage(take, { play = player.isPlaying(), from } = {}) {
  $("stage").hidden = !take;
  const path = take && `takes/${take.id}/${take.version}`;
  if (take) describe(take, path);
  if (path === shown.path) return;
  player.pause();
  const before = shown.id === take?.id ? shown.selection : null;
  const view = (shown = { id: take?.id, path });
  if (!take) return;
  $("stage").classList.add("loading");
  $("export-notices").replaceChildren();
  api(`/page/${path}/roll`).then(
    (data) => view === shown && present(data, before, play, from),
    (error) => $("edit-notices").replaceChildren(notice("problem", error.message)),
  );
}

function describe(take, path) {
  const { facts, command, parent } = take.versions[take.version - 1];
  $("title").textContent = take.title;
  $("facts").textContent = facts.join(" · ");
  $("star").ariaPressed = take.starred;
  $("undo").disabled = !parent;
  $("versions").replaceChildren(
    ...take.versions.map(({ label }, i) => make("option", { value: i + 1 }, `${i + 1}. ${label}`)),
  );
  $("versions").value = take.version;
  $("versions").hidden = take.versions.length < 2;
  $("command").textContent = command;
  $("command").hidden = $("copy").hidden = !command;
  for (const link of $("downloads").querySelectorAll("a")) link.href = `/api/${path}.${link.dataset.kind}`;
}

function present(data, before, play, from) {
  const view = shown;
  const scrolled = before ? $("roll").scrollLeft : 0;
  view.timeline = new Timeline(data.timeline);
  view.roll = new Roll($("roll"), data.roll);
  view.selection = new BarSelection(view.roll, (step) => player.isPlaying() || seekTo(step));
  if (before?.range && from !== "end") view.selection.select(...before.range);
  $("roll").scrollLeft = scrolled;
  $("legend").replaceChildren(
    ...data.roll.parts.map(({ name }, i) => make("li", { className: partClass(data.roll, i) }, name || `Part ${i + 1}`)),
  );
  player.load(soundUrl(view.path, data.loop), data.loop, (seconds) => {
    const step = seconds === null ? null : view.timeline.stepAt(seconds);
    view.roll.show(step);
    view.lights?.show(step);
  });
  const bar = { selection: before?.range?.[0], end: before?.highest }[from];
  if (bar) seekTo(view.selection.stepOf(bar - 1));
  if (play) player.play();
  $("stage").classList.remove("loading");
  if (data.roll.notes.length > LONG_SCORE_NOTES) $("score-fold").open = false;
  $("score").replaceChildren(make("p", { className: "hint" }, "Engraving…"));
  const then = () => view === shown && showScore();
  prepare($("audio").src).then(then, then); // the sound comes first
}

function seekTo(step) {
  player.seek(shown.timeline.secondsAt(step) + 0.002);
}

async function showScore() {
  const view = shown;
  if (!view.roll || !$("score-fold").open) return;
  const url = `/page/${view.path}/${phone.matches ? "narrow" : "wide"}-score`;
  const { svg, message } = await api(url).catch((error) => error);
  if (view !== shown) return;
  if (!svg) return $("score").replaceChildren(notice("problem", message));
  // The page's policy forbids style elements, so the engraver's rules move to a style sheet.
  const styles = /<style[^>]*>(.*?)<\/style>/gs;
  scoreStyles.replaceSync([...svg.matchAll(styles)].map((match) => match[1]).join("\n"));
  $("score").innerHTML = svg.replace(styles, "");
  view.lights = new Lights($("score"));
  numberAsTheRoll(view.selection);
}

/** A score gives a pickup no number, and the roll does. Two numberings on one page would mislead. */
function numberAsTheRoll(selection) {
  for (const number of $("score").querySelectorAll(".mNum tspan:not(:has(*))")) {
    const note = number.closest(".measure").querySelector("[data-on]");
    number.textContent = note ? selection.barAt(Number(note.dataset.on)) : "";
  }
}

$("score").onclick = (event) => {
  const note = event.target.closest("[data-on]");
  if (note && shown.timeline) seekTo(Number(note.dataset.on));
};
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
$("score-fold").ontoggle = phone.onchange = showScore;
$("copy").onclick = async () => {
  getSelection().selectAllChildren($("command")); // ready for Ctrl+C, should the browser refuse
  $("copy").textContent = await navigator.clipboard.writeText($("command").textContent).then(
    () => "Copied",
    () => "Press Ctrl+C",
  );
  setTimeout(() => ($("copy").textContent = "Copy command"), 2000);
};
