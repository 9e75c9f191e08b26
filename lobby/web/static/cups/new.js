// The form that makes a cup. It shows only the fields that apply, and sends only those.

import { api, onSubmit } from "../api.js";

const form = document.getElementById("new-cup");
const LAST_ROUNDS = ["Final", "Semi-finals", "Quarter-finals"];

const choices = (name) => [...form.querySelectorAll(`[data-map-choice=${name}]`)];
const chosen = (name) => form.querySelector(`[name="${name}"]:checked:enabled`)?.value;

function show(element, visible) {
  element.hidden = !visible;
  for (const input of element.querySelectorAll("input, select")) input.disabled = Boolean(input.closest("[hidden]"));
}

/** "a=1 b=2,c=3" holds if both of the first two do, or the third. */
function holds(condition) {
  const equal = ([name, value]) => chosen(name) === value;
  return condition.split(",").some((all) => all.split(" ").every((one) => equal(one.split("="))));
}

function arrange() {
  // In the page's order, since each condition looks only at fields above it.
  for (const element of form.querySelectorAll("[data-when]")) {
    show(element, holds(element.dataset.when));
    const group = element.closest(".segmented");
    if (group && element === group.lastElementChild && !group.querySelector(":checked:enabled")) {
      const offered = group.querySelector("input:enabled");
      if (offered) offered.checked = true;
    }
  }
  const seats = Number(chosen("seats"));
  const isLeague = chosen("format") === "league";
  const rounds = isLeague ? seats - 1 + (seats % 2) : Math.log2(seats);
  choices("round_maps").forEach((choice, at) => {
    show(choice, at < rounds);
    choice.firstElementChild.textContent = (!isLeague && LAST_ROUNDS[rounds - 1 - at]) || `Round ${at + 1}`;
  });
  choices("pool").forEach((choice, at) => show(choice, at < Number(chosen("pool_size"))));
  for (const choice of form.querySelectorAll("[data-map-choice]")) {
    const [select, seed] = choice.querySelectorAll("select, input");
    seed.hidden = select.value !== "seed";
    seed.disabled = seed.hidden || select.disabled;
  }
}

/** "random", a seed or a name; undefined where nothing is chosen. */
function mapOf(choice) {
  const [select, seed] = choice.querySelectorAll("select, input");
  if (select.disabled || !select.value) return undefined;
  return select.value === "seed" ? seed.valueAsNumber : select.value.replace(/^name:/, "");
}

function cupOf(fields) {
  const number = (name) => (fields[name] ? Number(fields[name]) : undefined);
  const options = Object.entries(fields).filter(([name]) => name.startsWith("options."));
  return {
    game: form.dataset.game,
    name: fields.name,
    preset: fields.preset,
    format: fields.format,
    bot: fields.bot || undefined,
    options: Object.fromEntries(options.map(([name, value]) => [name.slice("options.".length), JSON.parse(value)])),
    map: mapOf(choices("map")[0]),
    round_maps: Object.fromEntries(choices("round_maps").map((choice, at) => [at + 1, mapOf(choice)])),
    pool: choices("pool").map(mapOf).filter((map) => map !== undefined),
    // A date without a zone is read in the browser's, with the offset that holds on that date.
    starts_at: fields.starts_at ? new Date(fields.starts_at).toISOString() : undefined,
    ...Object.fromEntries(["seats", "best_of", "vetoes", "round_days", "round_minutes", "delay_s"].map((name) => [name, number(name)])),
    ...Object.fromEntries(["plays", "start_when_full", "live", "listed"].map((name) => [name, name in fields])),
  };
}

form.addEventListener("change", arrange);
addEventListener("pageshow", arrange);
arrange();

onSubmit(form, async (fields) => {
  const cup = await api("POST", "/api/cups", cupOf(fields));
  location.assign(`/cups/${cup.id}`);
});
