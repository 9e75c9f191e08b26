// A cup's page.

import { api, onSubmit } from "../api.js";
import { bindActions } from "./actions.js";
import { propose } from "./propose.js";
import { keepFresh } from "./refresh.js";

const cup = document.getElementById("cup");
const awardDialog = document.getElementById("award");
const onPhone = matchMedia("(max-width: 44rem)");
const chosenRounds = new Map();

const refresh = keepFresh(cup, () => {
  bindActions(cup, () => refresh());
  cup.querySelectorAll(".tree").forEach(showRound);
});

/** A phone shows one round of a large bracket, and a wider screen that round and the later ones. */
function showRound(tree) {
  const number = chosenRounds.get(tree.id) ?? (onPhone.matches ? tree.dataset.current : "1");
  for (const round of tree.querySelectorAll(".round")) {
    round.classList.toggle("chosen", round.dataset.number === number);
    round.classList.toggle("earlier", Number(round.dataset.number) < Number(number));
  }
  for (const button of tree.querySelectorAll("[data-round]")) {
    button.ariaPressed = button.dataset.round === number;
    const strip = button.parentElement;
    if (button.dataset.round === number) strip.scrollLeft = button.offsetLeft - (strip.clientWidth - button.offsetWidth) / 2;
  }
}

function offerAward({ award: url, sides }) {
  const buttons = awardDialog.querySelectorAll("[name=winner]");
  JSON.parse(sides).forEach(({ id, name }, at) => Object.assign(buttons[at], { value: id, textContent: name }));
  awardDialog.dataset.url = url;
  awardDialog.showModal();
}

async function copyLink(button) {
  try {
    await navigator.clipboard.writeText(button.dataset.copy);
    button.lastElementChild.textContent = "Copied";
  } catch {
    prompt("The cup's link", button.dataset.copy); // There is no clipboard without HTTPS.
  }
}

onPhone.addEventListener("change", () => cup.querySelectorAll(".tree").forEach(showRound));

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const data = button?.dataset ?? {};
  if ("close" in data) button.closest("dialog").close();
  if (data.copy) copyLink(button);
  if (data.award) offerAward(data);
  if (data.propose) propose(data.propose, new Date(data.deadline), refresh);
  if (data.round) {
    chosenRounds.set(button.closest(".tree").id, data.round);
    showRound(button.closest(".tree"));
  }
});

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => dialog.querySelector("[data-refusal]")?.remove());
}

onSubmit(awardDialog.querySelector("form"), async ({ winner }) => {
  await api("POST", awardDialog.dataset.url, { winner });
  awardDialog.close();
  await refresh();
});
