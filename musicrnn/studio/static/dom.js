// What every part of the page needs: elements, the server, and messages in place.

const NO_ANSWER = "The studio does not answer. Start it again with: musicrnn studio";

export const $ = (id) => document.getElementById(id);

/** Makes an element. Children that are strings stay text. */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Calls the studio, and throws its message if it refuses. A body is FormData, or becomes JSON. */
export async function api(path, body, method = body ? "POST" : "GET") {
  const isJson = body && !(body instanceof FormData);
  const headers = { "Musicrnn-Wording": "labels", ...(isJson && { "Content-Type": "application/json" }) };
  const response = await fetch(path, { method, headers, body: isJson ? JSON.stringify(body) : body }).catch(async () => {
    throw new Error(await whyNotSent(body));
  });
  withdrawNoAnswer();
  const result = await response.json();
  if (!response.ok) throw refusal(result.error, result.options);
  return result;
}

/** The studio answers again. What could not be loaded meanwhile keeps its button to try again. */
function withdrawNoAnswer() {
  for (const old of document.querySelectorAll(".notice.problem")) {
    if (!old.textContent.startsWith(NO_ANSWER)) continue;
    if (old.querySelector("button")) old.firstChild.replaceWith("This could not be loaded. ");
    else old.remove();
  }
}

/** An error about some of a form's fields, by their names. */
const refusal = (text, options) => Object.assign(new Error(text), { options });

/** A browser refuses to read a file that has changed since it was chosen. */
export const isReadable = (file) => file.arrayBuffer().then(() => true, () => false);

/** An upload that cannot be read fails just as if the studio were not there. */
async function whyNotSent(body) {
  const stale = [];
  for (const value of body instanceof FormData ? body.values() : []) {
    if (value instanceof File && !(await isReadable(value))) stale.push(`“${value.name}”`);
  }
  if (!stale.length) return NO_ANSWER;
  const [names, them] = stale.length > 1 ? [`${stale[0]} and ${counted(stale.length - 1, "other")}`, "them"] : [stale[0], "it"];
  return `${names} cannot be read: changed or moved since you chose ${them}. Choose ${them} again.`;
}

/** Waits until the studio has made a file, and throws its reason if it cannot. */
export async function prepare(url) {
  const response = await fetch(url, { method: "HEAD" }).catch(() => null);
  if (!response?.ok) await api(url);
}

export function notice(kind, text, ...more) {
  return make("p", { className: `notice ${kind}` }, capital(text), ...more);
}

/** Runs a job while its button shows that it is busy. Its warnings or error go in `box`, and its form's fields at fault are marked. */
export async function attempt(button, box, job) {
  if (button?.ariaBusy) return;
  box.replaceChildren();
  button?.setAttribute("aria-busy", true);
  try {
    const result = await job();
    box.append(...(result?.warnings ?? []).map((text) => notice("caution", text)));
  } catch (error) {
    box.append(notice("problem", error.message));
    for (const name of error.options ?? []) markInvalid(button?.form?.elements[name]);
    box.scrollIntoView({ block: "nearest" });
  } finally {
    button?.removeAttribute("aria-busy");
  }
}

export const labelOf = (input) => input?.labels?.[0]?.querySelector("span")?.textContent;

/** Returns a form's filled fields. The browser reports a mistyped number as a blank one. */
export function filled(form) {
  for (const input of form.elements) {
    input.removeAttribute("aria-invalid");
    if (input.validity.badInput) throw refusal(`${labelOf(input)}: give a number.`, [input.name]);
  }
  return Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
}

function markInvalid(input) {
  if (!(input instanceof Element)) return; // a group of radio buttons is none
  if (!(input.type === "checkbox" ? input.checked : input.value || input.validity.badInput)) return;
  input.setAttribute("aria-invalid", true);
  input.closest("details")?.setAttribute("open", "");
}

/** Makes a list of buttons one stop for Tab, within which the arrow keys, Home and End move. */
export function oneTabStop(list) {
  const buttons = () => [...list.querySelectorAll("button")];
  list.addEventListener("focusin", ({ target }) => {
    for (const button of buttons()) button.tabIndex = button === target ? 0 : -1;
  });
  list.onkeydown = (event) => {
    const all = buttons();
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    all[Math.max(0, Math.min(all.length - 1, all.indexOf(event.target) + step))]?.focus();
  };
}

/** Lets files be dropped on an element. */
export function acceptDrops(element, onDrop) {
  element.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.add("dropping");
  };
  element.ondragleave = () => element.classList.remove("dropping");
  element.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    element.classList.remove("dropping");
    onDrop(event.dataTransfer);
  };
}
