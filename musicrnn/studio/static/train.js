// Choose files, start a run, and follow it.
import { drawCurve } from "./curve.js";
import { $, acceptDrops, api, attempt, capital, counted, filled, inWordsOf, make, notice } from "./dom.js";
import { findStyle, loadStyles, pickStyle } from "./styles.js";

const POLL_MS = 500;
const ORDER = ["skipped", "duplicate", "used"];
const form = $("train-form");
const suffixes = $("train-files").accept.split(",");
const files = new Map(); // by path, so that a file dropped twice counts once
let status = { state: "idle" };
let timer;

const isRunning = ({ state }) => ["reading", "training", "stopping"].includes(state);
const isMusic = ({ name }) => !name.startsWith(".") && suffixes.some((end) => name.toLowerCase().endsWith(end));

/** Adds [path, file] pairs to those that will be learned. */
function choose(found) {
  const music = found.filter(([, file]) => isMusic(file));
  for (const [path, file] of music) files.set(path, file);
  const others = found.length - music.length;
  const leftOut = others ? ` ${counted(others, "other")} left out.` : "";
  $("chosen").textContent = `${files.size ? counted(files.size, "file") : "No files"} chosen.${leftOut}`;
  $("unchoose").hidden = !files.size;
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

async function start() {
  const body = new FormData();
  for (const [name, value] of Object.entries(filled(form))) body.append(name, value);
  for (const path of [...files.keys()].sort()) body.append("files", files.get(path), path);
  const { maxBytes, maxFiles } = form.dataset;
  if (files.size > maxFiles || [...files.values()].reduce((sum, file) => sum + file.size, 0) > maxBytes) {
    throw new Error(`The studio takes ${maxBytes / 1e6} MB in ${maxFiles} files. For more, use: musicrnn train FOLDER`);
  }
  await follow(await api("/api/training", body));
  $("run").scrollIntoView({ block: "nearest" });
}

function stateInWords({ state, read, progress = 0 }) {
  const share = `${Math.floor(100 * progress)}%`;
  return {
    reading: read ? `Reading the files: ${read[0]} of ${read[1]}` : "Reading the files",
    training: `Training: ${share}`,
    stopping: "Saving…",
    stopped: `Stopped at ${share}`,
    finished: "Finished",
    failed: "Failed",
  }[state];
}

function showReport(report = []) {
  $("report").hidden = !report.length;
  const groups = ORDER.map((kind) => report.filter((row) => row.status === kind));
  $("totals").textContent = groups.map((rows, i) => `${rows.length} ${ORDER[i]}`).reverse().join(" · ");
  $("rows").replaceChildren(
    ...groups.flat().map((row) =>
      make("li", {}, make("span", { className: `tag ${row.status}` }, row.status), make("strong", {}, row.file),
        make("span", { className: "hint" }, capital(row.about))),
    ),
  );
}

function showRun(before) {
  const { state, model = "", progress = 0, outcome, remarks = [] } = status;
  const changed = (name) => JSON.stringify(status[name]) !== JSON.stringify(before[name]);
  $("no-run").hidden = state !== "idle";
  $("run").hidden = state === "idle";
  $("run-name").textContent = model.replace(/\.[^.]*$/, "");
  $("run-state").textContent = stateInWords(status);
  $("train-badge").textContent = isRunning(status) ? `${Math.floor(100 * progress)}%` : "";
  $("train-start").disabled = isRunning(status);
  $("stop").hidden = !isRunning(status);
  $("stop").disabled = state === "stopping";
  $("resume").hidden = state !== "stopped";
  $("use-model").hidden = isRunning(status) || !findStyle(model);
  $("progress").hidden = !isRunning(status);
  if (state === "reading") $("progress").removeAttribute("value");
  else $("progress").value = progress;
  $("run-notices").replaceChildren(...(outcome ? [notice(state === "failed" ? "problem" : "news", outcome)] : []));
  // Advice about the command line's options is of no use here.
  const sentences = remarks.map((text) => text.split(/(?<=\.) /).filter((sentence) => !sentence.includes("--")));
  $("remarks").replaceChildren(...sentences.map((kept) => make("li", {}, capital(kept.join(" ")))));
  if (changed("report")) showReport(status.report);
  drawCurve(status.curve ?? []);
}

async function follow(latest) {
  clearTimeout(timer);
  if (isRunning(status) && !isRunning(latest)) await loadStyles();
  const before = status;
  status = latest;
  showRun(before);
  if (isRunning(status)) timer = setTimeout(watchTraining, POLL_MS);
}

export async function watchTraining() {
  try {
    await follow(await api("/api/training"));
  } catch (error) {
    $("run-notices").replaceChildren(notice("problem", error.message));
    timer = setTimeout(watchTraining, 6 * POLL_MS);
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  attempt($("train-start"), $("train-notices"), start, inWordsOf(form));
};
for (const [button, input] of [["pick-files", $("train-files")], ["pick-folder", $("train-folder")]]) {
  $(button).onclick = () => input.click();
  input.onchange = () => {
    choose([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
    input.value = "";
  };
}
for (const action of ["stop", "resume"]) {
  const send = async () => follow(await api(`/api/training/${action}`, {}));
  $(action).onclick = () => attempt($(action), $("train-notices"), send);
}
$("unchoose").onclick = () => {
  files.clear();
  choose([]);
};
$("use-model").onclick = () => {
  pickStyle(status.model);
  location.hash = "compose";
};
acceptDrops($("train-view"), ({ items }) => {
  const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  attempt(null, $("train-notices"), async () => choose((await Promise.all(entries.map(walk))).flat()));
});
new ResizeObserver(() => drawCurve(status.curve ?? [])).observe($("run-name").closest("header"));
choose([]);
