// The row of takes, the list of discarded ones, and which take is chosen.
import { $, acceptDrops, api, attempt, make, notice, oneTabStop, prepare, shape } from "./dom.js";
import { versionOf } from "./history.js";
import { togglePlay } from "./player.js";
import { onLocalPaper, showOnStage, soundUrl } from "./stage.js";
import { editInTakesStyle } from "./styles.js";

let takes = []; // the newest first, with the discarded ones
let chosen = null;
let pending = 0;
let batch = []; // the ids of the takes that were last made together

export const chosenTake = () => chosen;
export const findTake = (id) => takes.find((take) => take.id === id);
/** On a narrow screen the takes stand under the form, a scroll away. */
export const isOneColumn = () => $("desk").offsetLeft === $("compose-form").offsetLeft;
const listed = () => takes.filter((take) => !take.discarded && (take.starred || !$("only-kept").checked));

function sketch(notes) {
  const pitches = notes.map((note) => note[2]);
  const [high, low] = [Math.max(...pitches), Math.min(...pitches)];
  const [end, rows] = [Math.max(1, ...notes.map((note) => note[1])), Math.max(high - low + 2, 14)];
  const start = notes[0]?.[0] ?? 0; // a band's melody may come in late
  return shape(
    "svg",
    { viewBox: `${start} 0 ${end - start} ${rows}`, preserveAspectRatio: "none", "aria-hidden": true },
    ...notes.map(([on, off, pitch]) => shape("rect", { x: on, y: high - pitch, width: 0.9 * (off - on), height: 1.4 })),
  );
}

function card(take) {
  const { sketch: notes, facts } = versionOf(take);
  const { genre, mood, loop } = take.options;
  const star = take.starred ? [make("span", { className: "kept", role: "img", ariaLabel: "kept" }, "★ ")] : [];
  const button = make(
    "button",
    { className: "take", id: `take-${take.id}`, ariaPressed: take === chosen, tabIndex: -1 },
    sketch(notes),
    make("strong", { title: take.title }, ...star, take.title.replace(/ in [A-G][a-z ]+, No\./, "")), // the key is below
    make("small", {}, [genre, mood, loop && "loop", ...facts.slice(0, 2)].filter(Boolean).join(" · ")),
  );
  button.onclick = () => (take === chosen ? togglePlay() : choose(take, { play: true }));
  return make("li", {}, button);
}

function discardedRow(take) {
  const back = make("button", { className: "link", ariaLabel: `Bring back ${take.title}`, tabIndex: -1 }, "Bring back");
  back.onclick = (event) => event.detail < 2 && bringBack(take);
  const about = make("small", { className: "hint" }, versionOf(take).facts.slice(0, 3).join(" · "));
  return make("li", {}, make("span", {}, `${take.starred ? "★ " : ""}${take.title} `, about), back);
}

/** Fills a field that asks for music with the takes that there are. */
function offerTakes(select) {
  const { value } = select;
  const offered = takes.filter((take) => !take.discarded);
  select.replaceChildren(select.options[0], ...offered.map(({ id, title }) => make("option", { value: id }, title)));
  select.value = offered.some(({ id }) => String(id) === value) ? value : "";
}

/** The book has the kept takes while only those are shown, and otherwise the latest batch. */
function offerBook() {
  const ids = listed().map(({ id }) => id).filter((id) => $("only-kept").checked || batch.includes(id)).reverse();
  const href = onLocalPaper(`/api/books/${ids}.pdf`);
  Object.assign($("book"), { href, hidden: ids.length < 2, textContent: `Book of ${ids.length} (PDF)` });
}

function showList() {
  const focused = $("takes").contains(document.activeElement) && document.activeElement.id;
  const waiting = Array.from({ length: pending }, () => make("li", { className: "take pending" }, "Composing…"));
  const discarded = takes.filter((take) => take.discarded);
  $("takes").replaceChildren(...waiting, ...listed().map(card));
  $("discarded").replaceChildren(...discarded.map(discardedRow));
  for (const first of [$(`take-${chosen?.id}`) ?? $("takes").querySelector("button"), $("discarded").querySelector("button")]) {
    if (first) first.tabIndex = 0;
  }
  for (const select of document.querySelectorAll("select[data-takes]")) offerTakes(select);
  $("bin").hidden = !discarded.length;
  $("bin").firstElementChild.textContent = `Discarded takes (${discarded.length})`;
  $("empty").hidden = takes.length > discarded.length;
  $("kept-filter").hidden = !listed().some((take) => take.starred) && !$("only-kept").checked;
  $("none-kept").hidden = !$("only-kept").checked || listed().length > 0;
  offerBook();
  if (focused) $(focused)?.focus();
}

function choose(take, playing) {
  if (take?.id !== chosen?.id) {
    $("edit-notices").replaceChildren();
    editInTakesStyle(take);
  }
  chosen = take;
  sessionStorage.take = take?.id;
  showList();
  revealChosen();
  showOnStage(take, playing);
}

/** Scrolls the row sideways, and leaves the page where it is. */
function revealChosen() {
  const [row, card] = [$("takes"), $(`take-${chosen?.id}`)].map((element) => element?.getBoundingClientRect());
  if (card) $("takes").scrollLeft += Math.min(card.left - row.left, 0) + Math.max(card.right - row.right, 0);
}

function merge(fresh) {
  const byId = new Map([...takes, ...fresh].map((take) => [take.id, take]));
  takes = [...byId.values()].sort((a, b) => b.id - a.id);
}

/** Shows a take as it now is. By then, the user may have chosen another. */
export function updateTake(take, playing) {
  merge([take]);
  $("takes-notices").querySelector(".problem")?.remove();
  if (take.id !== chosen?.id) showList();
  else choose(take.discarded ? (listed().find(({ id }) => id < take.id) ?? listed().at(-1)) : take, playing);
}

export async function loadTakes() {
  const [onList, binned] = await Promise.all(["", "?discarded=true"].map((query) => api(`/api/takes${query}`)));
  merge([...onList.takes, ...binned.takes]);
  $("takes-notices").append(...onList.warnings.map((text) => notice("caution", text)));
  choose(listed().find((take) => String(take.id) === sessionStorage.take) ?? listed()[0]);
  if (onList.busy) await awaitComposing();
}

/** The page was loaded while takes were being composed. */
async function awaitComposing() {
  showPending(1);
  let answer;
  do {
    await new Promise((resolve) => setTimeout(resolve, 500));
    answer = await api("/api/takes");
  } while (answer.busy);
  merge(answer.takes);
  showPending(0);
  choose(listed()[0]);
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
  merge(fresh);
  if (fresh.length > 1) batch = fresh.map(({ id }) => id);
  $("only-kept").checked = false;
  choose(fresh.at(-1), { play: true });
  if (isOneColumn()) $("desk").scrollIntoView();
  $("audio").addEventListener("loadeddata", () => readyToCompare(fresh.slice(0, -1).reverse()), { once: true });
}

export function bringBack({ id }) {
  attempt(null, $("takes-notices"), async () => {
    addTakes((await api(`/api/takes/${id}`, { discarded: false }, "PATCH")).takes);
    $(`take-${id}`)?.focus();
  });
}

async function open(file) {
  if (!file) return;
  const body = new FormData();
  body.append("file", file);
  const send = async () => {
    const result = await api("/api/takes", body);
    addTakes(result.takes);
    return result;
  };
  await attempt($("open"), $("takes-notices"), send);
  $("open-file").value = "";
}

$("paste").onclick = () => {
  const form = $("chart-form");
  form.hidden = !form.hidden;
  $("paste").ariaExpanded = !form.hidden;
  form.elements.chart.focus();
};
$("chart-form").onsubmit = (event) => {
  event.preventDefault();
  attempt($("arrange-chart"), $("chart-form-notices"), async () => {
    const result = await api("/api/chart", Object.fromEntries(new FormData($("chart-form"))));
    addTakes(result.takes);
    return result;
  });
};
$("only-kept").onchange = showList;
$("open").onclick = () => $("open-file").click();
$("open-file").onchange = () => open($("open-file").files[0]);
acceptDrops($("compose-view"), ({ files }) => open(files[0]));
for (const list of ["takes", "discarded"]) oneTabStop($(list));
