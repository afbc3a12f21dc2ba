// The bundled styles and the user's models, wherever the page offers them.
import { $, api, attempt, capital, make } from "./dom.js";

const AUTO = { id: "", name: "Auto", about: "as your words suggest; Band for a mood or genre, or else Folk" };
const form = $("compose-form");
const takesStyle = make("option", { value: "" });
let styles = [];
let picked; // which can be set before the styles have arrived

export const pickedStyle = () => picked;
export const findStyle = (id) => styles.find((style) => style.id === id);

export async function loadStyles() {
  const editing = $("edit-style").value;
  const { models, damaged } = await api("/api/models");
  styles = models;
  showYours(models.filter(({ id }) => id.includes(".")), damaged);
  $("styles").replaceChildren(
    ...[AUTO, ...styles].map(({ id, name }) =>
      make("label", {}, make("input", { type: "radio", name: "model", value: id }), make("span", {}, name)),
    ),
  );
  $("edit-style").replaceChildren(takesStyle, ...styles.map(({ id, name }) => make("option", { value: id }, name)));
  if (findStyle(editing)) $("edit-style").value = editing;
  pickStyle(picked);
}

function showYours(yours, damaged) {
  const button = (label, id, job) => {
    const element = make("button", { className: "link", ariaLabel: `${label} ${id.replace(/\.[^.]*$/, "")}` }, label);
    element.onclick = () => attempt(element, $("styles-notices"), () => job(`/api/models/${encodeURIComponent(id)}`).then(loadStyles));
    return element;
  };
  const remove = (id) =>
    button("Remove", id, async (url) => confirm(`Remove ${id}? Its file moves to studio/removed.`) && api(url, {}, "DELETE"));
  const rename = (id) =>
    button("Rename", id, async (url) => {
      const name = prompt("A new name", id.replace(/\.[^.]*$/, ""));
      if (name !== null) await api(url, { name }, "PATCH");
    });
  const row = (name, about, ...buttons) =>
    make("li", {}, make("span", {}, `${name} `, make("small", { className: "hint" }, about)), make("span", { className: "row" }, ...buttons));
  $("yours").hidden = !yours.length && !damaged.length;
  $("your-styles").replaceChildren(
    ...yours.map(({ id, name, about }) => row(name, about.replace(/^.*?: /, ""), rename(id), remove(id))),
    ...damaged.map((id) => row(id, "is damaged, and cannot be opened", remove(id))),
  );
}

/** Edits start in a take's style, which for an opened file is whichever suits it. */
export function editInTakesStyle(take) {
  takesStyle.textContent = `Style of the ${take?.options.model ? "take" : "file"}`;
  $("edit-style").value = "";
}

export function pickStyle(id) {
  picked = id;
  const style = findStyle(id) ?? AUTO;
  const isFull = style.texture === "full";
  for (const radio of $("styles").querySelectorAll("input")) radio.checked = radio.value === style.id;
  $("style-about").textContent = `${capital(style.about)}.`;
  form.elements.accompany.disabled = isFull;
  form.elements.accompany.title = isFull ? "This style writes all its own parts." : "";
}

$("styles").onchange = (event) => pickStyle(event.target.value);
