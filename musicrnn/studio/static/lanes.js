// A lane for each track of the take on the stage: which are selected, which are heard, and their edits.
import { $, api, make } from "./dom.js";
import { partClass } from "./listening/roll.js";
import { findStyle } from "./styles.js";

const KEY_MS = 100; // a change so soon after a key was made by it
const list = $("lanes");
let view; // the stage's
let lanes = []; // the roll's parts, each with its `row`, its `layer` of the roll and its version's `path`
let marks = {}; // { id, pick, mute, solo }: sets of lanes' keys, which last through a take's versions
let focus = null; // [row, column] of the control that had the focus when the lanes were cleared
let lastKeys = []; // of the version before
let onMix, onEdit;

const marked = (name) => lanes.filter(({ key }) => marks[name].has(key));
const controls = (row) => [...row.querySelectorAll("input, select, button, a")];

export const pickedLanes = () => marked("pick");
/** `listener` is given the control, the route, the lane and the route's other options. */
export const onLaneEdit = (listener) => (onEdit = listener);

/** The numbers of the tracks that are not heard. A solo overrules a mute. */
export function silentTracks() {
  const solos = marked("solo");
  return (solos.length ? lanes.filter((lane) => !solos.includes(lane)) : marked("mute")).map(({ number }) => number);
}

/** The numbers that lanes have in a version, which an edit that was still running may have made. */
export async function numbersIn(path, some) {
  const tracks = some.some((lane) => lane.path !== path) ? (await api(`/api/${path}/tracks`)).tracks : some;
  const numbers = some.map(({ key, name }) => {
    const track = tracks.find((other) => other.key === key);
    if (!track) throw new Error(`${name} is not in this version. Select another track.`);
    return track.number;
  });
  return numbers.join(",");
}

export function clearLanes() {
  if (lanes.length) lastKeys = lanes.map(({ key }) => key);
  const row = lanes.findIndex((lane) => lane.row.contains(document.activeElement));
  focus = row < 0 ? null : [row, controls(lanes[row].row).indexOf(document.activeElement)];
  lanes = [];
  list.replaceChildren();
  $("scope").replaceChildren();
}

/** `remix` is called when other tracks are to be heard. */
export function showLanes(shown, remix) {
  [view, onMix] = [shown, remix];
  const { data, layers } = view.roll;
  if (marks.id !== view.id) marks = { id: view.id, pick: new Set(), mute: new Set(), solo: new Set() };
  lanes = data.parts.map((part, i) => ({ ...part, path: view.path, layer: layers[i] }));
  // A lane that has moved to another channel has a new key, in the same place.
  const oldKey = ({ key }, i) => (lastKeys.includes(key) || lastKeys.length !== lanes.length ? key : lastKeys[i]);
  for (const name of ["pick", "mute", "solo"]) {
    marks[name] = new Set(lanes.filter((lane, i) => marks[name].has(oldKey(lane, i))).map(({ key }) => key));
  }
  lanes.forEach((lane, i) => {
    lane.row = list.appendChild(laneRow(lane));
    lane.row.classList.add(partClass(data, i));
    drawStrip(lane.row.querySelector(".strip"), data.notes.filter((note) => note[3] === i), data.end);
  });
  const { row } = lanes[Math.min(focus?.[0] ?? 0, lanes.length - 1)];
  enter(row);
  if (focus) focusIn(row, focus[1]);
  showMarks();
}

/** Shades the selected bars, from one step to another. */
export function shadeLanes(start, end) {
  for (const shade of list.querySelectorAll(".selected")) {
    shade.setAttribute("x", start);
    shade.setAttribute("width", end - start);
  }
  if (lanes.length) showScope();
}

function laneRow(lane) {
  const row = $("lane").content.firstElementChild.cloneNode(true);
  const control = (name, label, properties) =>
    Object.assign(row.querySelector(`.${name}`), { ariaLabel: label, title: label }, properties);
  const edit = (route) => (event) => onEdit(event.currentTarget, route, lane, {});
  Object.assign(row.querySelector(".name span"), { textContent: lane.name, title: lane.name });
  row.querySelector(".tag").hidden = !lane.melody;
  control("pick", `Select ${lane.name}`, { onchange: () => toggle("pick", lane) });
  control("mute", `Mute ${lane.name}`, { onclick: () => toggle("mute", lane) });
  control("solo", `Solo ${lane.name}`, { onclick: () => toggle("solo", lane) });
  const choose = lane.melody ? null : edit("melody");
  control("melody", `Take ${lane.name} for the melody`, { ariaPressed: lane.melody, disabled: lane.drums, onclick: choose });
  control("save", `Download ${lane.name}`, { href: `/api/${lane.path}/tracks/${lane.number}.mid` });
  control("remove", `Remove ${lane.name}`, { disabled: view.roll.data.parts.length < 2, onclick: edit("remove") });
  const select = control("instrument", `Sound of ${lane.name}`, { value: lane.program + 1, disabled: lane.drums });
  if (lane.drums) select.replaceChildren(make("option", {}, "Drum kit"));
  else offerInstruments(select, lane);
  return row;
}

/** Keys step through a closed list, and each step would be a version. So they wait for Enter or Tab. */
function offerInstruments(select, lane) {
  let [sent, keyAt] = [select.value, -Infinity];
  const send = () => {
    if (select.value === sent || !lanes.includes(lane)) return;
    onEdit(null, "instrument", lane, { instrument: (sent = select.value) });
  };
  select.onkeydown = ({ key }) => (key === "Enter" ? send() : (keyAt = performance.now()));
  select.onchange = () => performance.now() > keyAt + KEY_MS && send();
  select.onblur = send;
  select.reset = () => (select.value = sent = String(lane.program + 1));
}

/** Puts back the instruments that the version has, after an edit has failed. */
export function resetInstruments() {
  for (const select of list.querySelectorAll("select")) select.reset?.();
}

function drawStrip(svg, notes, end) {
  const pitches = [...new Set(notes.map((note) => note[2]))];
  const [high, low] = [Math.max(...pitches), Math.min(...pitches)];
  const margin = Math.max(2, (12 - high + low) / 2);
  svg.setAttribute("viewBox", `0 0 ${end} ${high - low + 2 * margin}`);
  const strokes = notes.map(([on, off, pitch]) => `M${on} ${high - pitch + margin}h${Math.max(off - on - 2, 2)}`);
  svg.querySelector("path").setAttribute("d", strokes.join(""));
}

function toggle(name, { key }) {
  if (!marks[name].delete(key)) marks[name].add(key);
  showMarks();
  if (name !== "pick") onMix();
}

function showMarks() {
  const [silent, picked] = [silentTracks(), pickedLanes()];
  for (const lane of lanes) {
    const { row, layer, key, number } = lane;
    row.querySelector(".pick").checked = picked.includes(lane);
    for (const name of ["mute", "solo"]) row.querySelector(`.${name}`).ariaPressed = marks[name].has(key);
    row.classList.toggle("silent", silent.includes(number));
    layer.classList.toggle("faded", picked.length ? !picked.includes(lane) : silent.includes(number));
  }
  list.classList.toggle("picking", picked.length > 0);
  showScope();
}

/** Says which tracks Re-compose and Vary will change. */
function showScope() {
  const names = pickedLanes().map(({ name }) => name);
  const isFull = findStyle($("edit-style").value || view.style)?.texture === "full";
  const keepsPitches = $("variation").selectedOptions[0].dataset.keep === "pitches";
  const usual = isFull && !keepsPitches ? "every pitched track" : "the melody, or tick other tracks";
  const scope = names.length ? `of ${new Intl.ListFormat("en-GB").format(names)}` : lanes.length > 1 && `of ${usual}`;
  const clear = make("button", { className: "link", onclick: clearSelection }, "Clear");
  $("scope").replaceChildren(view.selection.range ? scope || "" : (scope || "them").replace(/^of /, ""), " ");
  if (names.length || view.selection.range) $("scope").append(clear);
}

function clearSelection() {
  marks.pick.clear();
  view.selection.select(null);
  showMarks();
}

/** Tab goes through one lane only, so that a dozen tracks are no longer a walk than one. */
function enter(current) {
  for (const { row } of lanes) for (const control of controls(row)) control.tabIndex = row === current ? 0 : -1;
}

function focusIn(row, column) {
  const all = controls(row);
  (all[column].disabled ? all[0] : all[column]).focus();
}

list.addEventListener("focusin", ({ target }) => enter(target.closest("li")));
list.onkeydown = (event) => {
  const { target, key } = event;
  if (target.matches("select")) return;
  if (key === "Escape") clearSelection();
  if (key === "Enter" && target.matches(".pick")) $("recompose").click();
  const row = target.closest("li");
  const next = { ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling }[key];
  if (next !== undefined) event.preventDefault();
  if (next) focusIn(next, controls(row).indexOf(target));
};

// A drag over the strips selects tracks and bars at once. A finger scrolls the page instead.
list.onpointerdown = (down) => {
  const strip = down.target.closest(".strip");
  if (!strip || down.button || down.pointerType === "touch") return;
  const { selection, roll } = view;
  const barAt = ({ clientX }) => {
    const { left, width } = strip.getBoundingClientRect();
    return selection.barAt(((clientX - left) / width) * roll.data.end);
  };
  const rowAt = ({ clientY }) => Math.max(0, lanes.findLastIndex(({ row }) => row.getBoundingClientRect().top <= clientY));
  const [bar, row] = [barAt(down), rowAt(down)];
  const drag = (event) => {
    const rows = [row, rowAt(event)];
    marks.pick = new Set(lanes.slice(Math.min(...rows), Math.max(...rows) + 1).map(({ key }) => key));
    selection.select(bar, barAt(event));
    selection.reveal();
    showMarks();
  };
  down.preventDefault();
  strip.setPointerCapture(down.pointerId);
  strip.onpointermove = drag;
  strip.onlostpointercapture = () => {
    strip.onpointermove = null;
    selection.onPick(selection.stepOf(selection.range[0]));
  };
  drag(down);
};
$("edit-style").onchange = $("variation").onchange = () => lanes.length && showScope();
