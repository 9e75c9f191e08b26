// The form that makes a cup. It shows only the fields that apply, and sends only those.

import { base } from "../base.js";
import { api, isUnanswered, leaveFor, onSubmit } from "../api.js";
import { eventShape, fillIn, inputNameOf, numberIn, seatsOf, showFieldsThatApply, stagesOf } from "./cup-form.js";
import { chooseMaps, mapFields, showMapChoices } from "./new-maps.js";

const form = document.getElementById("new-cup");
let mayBeMade = false;

function update() {
  const fields = showFieldsThatApply(form);
  showMapChoices(form, stagesOf(fields), seatsOf(fields), numberIn(fields, "pool_size"));
}

function cupOf(fields) {
  const options = Object.entries(fields).filter(([name]) => name.startsWith("options."));
  const isEvent = "seat_count" in fields;
  return {
    game: form.dataset.game,
    host_pool: form.dataset.hostPool,
    bot: fields.bot || undefined,
    options: Object.fromEntries(options.map(([name, value]) => [name.slice("options.".length), JSON.parse(value)])),
    // A date without a zone is read in the browser's, with the offset that holds on that date.
    starts_at: fields.starts_at ? new Date(fields.starts_at).toISOString() : undefined,
    ...(isEvent ? { ...eventShape(fields), public: "public" in fields } : { seats: seatsOf(fields), format: fields.format, best_of: numberIn(fields, "best_of") }),
    ...mapFields(form),
    ...Object.fromEntries(["name", "preset", "description", "stream_url"].map((name) => [name, fields[name]])),
    ...Object.fromEntries(["vetoes", "round_days", "round_minutes", "delay_s"].map((name) => [name, numberIn(fields, name)])),
    ...Object.fromEntries(["plays", "start_when_full", "live", "listed"].map((name) => [name, name in fields])),
  };
}

/** A request that got no answer may have made the cup all the same. */
async function madeAlready(name) {
  const { cups } = await api("GET", "/api/cups/mine");
  return cups.find((cup) => cup.organising && cup.name === name.trim() && new Date(cup.created_at) >= new Date(form.dataset.openedAt));
}

/** A browser cannot point at a field in a folded section, and would refuse the form silently. */
function unfold(input) {
  const section = input?.closest("details");
  if (section) section.open = true;
}

form.addEventListener("input", ({ target }) => {
  const shape = form.querySelector("[name=shape]:checked");
  if (target === shape) fillIn(form, JSON.parse(shape.dataset.fields));
  else if (shape && target.name in JSON.parse(shape.dataset.fields)) shape.checked = false;
  update();
});
form.addEventListener("invalid", ({ target }) => unfold(target), true);
addEventListener("pageshow", update);
if (form.dataset.again) {
  const { map_choices: maps, ...fields } = JSON.parse(form.dataset.again);
  if (!form.querySelector(`[name=preset][value=${fields.preset}]`)) fields.preset = "event";
  fillIn(form, { ...fields, shape: "" });
  update();
  chooseMaps(form, maps);
}
update();

onSubmit(form, async (fields) => {
  try {
    const cup = (mayBeMade && (await madeAlready(fields.name))) || (await api("POST", "/api/cups", cupOf(fields)));
    await leaveFor(`${base}/cups/${cup.id}`);
  } catch (error) {
    mayBeMade ||= isUnanswered(error);
    error.field = inputNameOf(error.field);
    unfold([...form.elements].find(({ name }) => name === error.field));
    throw error;
  }
});
