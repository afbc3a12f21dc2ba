// Start a run, and follow it, whichever tab began it.
import { composeWith } from "./compose.js";
import { drawCurve } from "./curve.js";
import { $, api, attempt, capital, filled, make, notice } from "./dom.js";
import { findStyle, loadStyles } from "./styles.js";
import { chosenFiles, clearFiles } from "./uploads.js";

const POLL_MS = { running: 500, idle: 2000 };
const ORDER = ["skipped", "duplicate", "used"];
const form = $("train-form");
let status = { state: "idle" };
let timer;

const isRunning = ({ state }) => ["reading", "training", "stopping"].includes(state);
const nameOf = (model) => model.replace(/\.[^.]*$/, "");

async function start() {
  const [body, files] = [new FormData(), chosenFiles()];
  for (const [name, value] of Object.entries(filled(form))) body.append(name, value);
  for (const [name, file] of files) body.append("files", file, name);
  const { maxBytes, maxFiles } = form.dataset;
  if (files.length > maxFiles || files.reduce((sum, [, file]) => sum + file.size, 0) > maxBytes) {
    throw new Error(`The studio takes ${maxBytes / 1e6} MB in ${maxFiles} files. For more, use: musicrnn train FOLDER`);
  }
  await follow(await api("/api/training", body));
  clearFiles(); // the run has its own copies
  $("run").scrollIntoView({ block: "nearest" });
}

function send(button, action, body = {}) {
  attempt(button, $("run-problems"), async () => follow(await api(`/api/training/${action}`, body)));
}

function stateInWords({ state, read, progress, was_killed }) {
  if (was_killed) return "Interrupted";
  const share = `${Math.floor(100 * (progress ?? 0))}%`;
  return {
    reading: read ? `Reading the files: ${read[0]} of ${read[1]}` : "Reading the files",
    training: `Training: ${share}`,
    stopping: progress === undefined ? "Stopping…" : "Saving…",
    stopped: progress === undefined ? "Stopped" : `Stopped at ${share}`,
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

function showEarlierRuns(models) {
  $("earlier").hidden = !models.length;
  $("earlier-runs").replaceChildren(
    ...models.map((model) => {
      const button = make("button", { ariaLabel: `Resume ${nameOf(model)}`, disabled: isRunning(status) }, "Resume");
      button.onclick = () => send(button, "resume", { model });
      return make("li", {}, make("span", {}, nameOf(model)), button);
    }),
  );
}

function showRun(changed) {
  const { state, model = "", progress = 0, outcome, remarks = [], resumable = [] } = status;
  $("no-run").hidden = state !== "idle";
  $("run").hidden = state === "idle";
  $("run-name").textContent = nameOf(model);
  $("run-state").textContent = stateInWords(status);
  $("train-badge").textContent = isRunning(status) ? `${Math.floor(100 * progress)}%` : "";
  $("train-start").disabled = isRunning(status);
  $("stop").hidden = !isRunning(status);
  $("stop").disabled = state === "stopping";
  if (state !== "stopping") $("stop").textContent = state === "reading" ? "Stop" : "Stop and save";
  $("resume").hidden = !resumable.includes(model);
  $("use-model").hidden = isRunning(status) || !findStyle(model);
  $("progress").hidden = !isRunning(status);
  if (state === "reading") $("progress").removeAttribute("value");
  else $("progress").value = progress;
  $("run-notices").replaceChildren(...(outcome ? [notice(state === "failed" || status.was_killed ? "problem" : "news", outcome)] : []));
  $("remarks").replaceChildren(...remarks.map((text) => make("li", {}, capital(text))));
  if (changed("report")) showReport(status.report);
  showEarlierRuns(resumable.filter((other) => other !== model));
  drawCurve(status.curve ?? []);
}

async function follow(latest) {
  const before = status;
  const changed = (name) => JSON.stringify(latest[name]) !== JSON.stringify(before[name]);
  if (!isRunning(latest) && (changed("state") || changed("model"))) await loadStyles();
  status = latest;
  if (Object.keys({ ...before, ...latest }).some(changed)) showRun(changed);
  watchAgain();
}

function watchAgain() {
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(watchTraining, isRunning(status) ? POLL_MS.running : POLL_MS.idle);
}

export async function watchTraining() {
  try {
    await follow(await api("/api/training"));
    $("run-silence").replaceChildren();
  } catch (error) {
    if (!$("run-silence").hasChildNodes()) $("run-silence").append(notice("problem", error.message));
    watchAgain();
  }
}

form.onsubmit = (event) => {
  event.preventDefault();
  attempt($("train-start"), $("train-notices"), start);
};
$("stop").onclick = () => send($("stop"), "stop");
$("resume").onclick = () => send($("resume"), "resume", { model: status.model });
$("use-model").onclick = () => {
  composeWith(status.model);
  location.hash = "compose";
};
document.onvisibilitychange = () => document.hidden || watchTraining();
new ResizeObserver(() => drawCurve(status.curve ?? [])).observe($("run-name").closest("header"));
