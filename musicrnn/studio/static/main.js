// The studio's page: two views, Compose and Train, chosen by the address's fragment.
import { startComposing } from "./compose.js";
import { $, attempt } from "./dom.js";
import "./edits.js";
import { loadStyles } from "./styles.js";
import { loadTakes } from "./takes.js";
import { watchTraining } from "./train.js";

function showView() {
  const view = location.hash === "#train" ? "train" : "compose";
  for (const link of document.querySelectorAll("nav a")) {
    const name = link.hash.slice(1);
    $(`${name}-view`).hidden = name !== view;
    link.ariaCurrent = name === view ? "page" : null;
  }
}

addEventListener("hashchange", showView);
showView();
startComposing();
attempt(null, $("takes-notices"), async () => {
  await loadStyles();
  await Promise.all([loadTakes(), watchTraining()]);
});
