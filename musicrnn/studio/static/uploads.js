// The files chosen to learn from, and those that were left out.
import { $, acceptDrops, attempt, counted, isReadable, make, oneTabStop } from "./dom.js";

const MOST_LEFT_OUT = 50; // that are listed: a folder may hold thousands of other files
const suffixes = $("train-files").accept.split(",");
let chosen = []; // { path, name, file }; the name is the path, numbered if another file has that too
let leftOut = []; // { name, reason }

/** The [name, file] pairs that will be learned. */
export const chosenFiles = () => chosen.map(({ name, file }) => [name, file]);

/** Why files were left out stays to be read, until Clear is pressed. */
export function clearFiles() {
  chosen = [];
  show();
}

async function whyNotMusic(path, file) {
  const folders = path.split("/").slice(1, -1); // the first is the one that the user chose
  if (file.name.startsWith(".")) return "a hidden file";
  if (folders.some((name) => name.startsWith(".") || name === "__MACOSX")) return "in a hidden folder";
  if (suffixes.some((end) => file.name.toLowerCase().endsWith(end))) return;
  if ((await file.slice(0, 4).text().catch(() => "")) !== "MThd") return "not MIDI, MusicXML, ABC or kern";
}

async function areEqual(file, other) {
  if (file.size !== other.size) return false;
  const [a, b] = await Promise.all([file, other].map(async (f) => new Uint8Array(await f.arrayBuffer())));
  return a.every((byte, i) => byte === b[i]);
}

/** A file that is chosen again counts once. If it has changed on disk meanwhile, it takes its own place. */
async function add(path, file) {
  const namesakes = chosen.filter((entry) => entry.path === path);
  for (const entry of namesakes) {
    if (!(await isReadable(entry.file)) || (await areEqual(entry.file, file))) return void (entry.file = file);
  }
  let name = path;
  for (let n = 2; namesakes.some((entry) => entry.name === name); n++) name = path.replace(/(?=\.[^.]*$)/, ` (${n})`);
  chosen.push({ path, name, file });
}

/** Adds [path, file] pairs. */
async function choose(found) {
  const again = new Set(found.map(([path]) => path));
  leftOut = leftOut.filter(({ name }) => !again.has(name));
  for (const [path, file] of found) {
    const reason = await whyNotMusic(path, file);
    if (reason) leftOut.push({ name: path, reason });
    else await add(path, file);
  }
  chosen.sort((a, b) => (a.name < b.name ? -1 : 1)); // the same order, and so the same model, in any language
  show();
}

function remove(entry) {
  const place = chosen.indexOf(entry);
  chosen.splice(place, 1);
  show();
  const buttons = $("chosen-files").querySelectorAll("button");
  (buttons[Math.min(place, buttons.length - 1)] ?? $("pick-files")).focus();
}

function chosenRow(entry, place) {
  const button = make("button", { type: "button", className: "link", ariaLabel: `Remove ${entry.name}` }, "Remove");
  button.tabIndex = place ? -1 : 0;
  button.onclick = (event) => event.detail < 2 && remove(entry); // a double click would take the next one too
  return make("li", {}, make("span", {}, entry.name), button);
}

function show() {
  const others = leftOut.length ? ` ${counted(leftOut.length, "other")} left out.` : "";
  $("chosen").textContent = `${chosen.length ? counted(chosen.length, "file") : "No files"} chosen.${others}`;
  $("unchoose").hidden = !chosen.length && !leftOut.length;
  $("chosen-files").replaceChildren(...chosen.map(chosenRow));
  const lines = leftOut.slice(0, MOST_LEFT_OUT).map(({ name, reason }) => `Left out ${name}: ${reason}`);
  if (leftOut.length > MOST_LEFT_OUT) lines.push(`and ${counted(leftOut.length - MOST_LEFT_OUT, "other")}`);
  $("left-out").replaceChildren(...lines.map((line) => make("li", {}, line)));
}

/** The [path, file] pairs of a dropped file, or of everything under a dropped folder. */
async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    found.push(...(await Promise.all(batch.map(walk))).flat());
  }
  return found;
}

for (const [button, input] of [["pick-files", $("train-files")], ["pick-folder", $("train-folder")]]) {
  $(button).onclick = () => input.click();
  input.onchange = () => {
    const found = [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);
    input.value = "";
    attempt(null, $("train-notices"), () => choose(found));
  };
}
acceptDrops($("train-view"), ({ items }) => {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  attempt(null, $("train-notices"), async () => choose((await Promise.all(entries.map(walk))).flat()));
});
$("unchoose").onclick = () => {
  leftOut = [];
  clearFiles();
};
oneTabStop($("chosen-files"));
show();
