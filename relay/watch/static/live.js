// The LIVE page: a card for each match, kept up to date.

import { byId, keepChildren, setText } from "./elements.js";
import "./map-picture.js";
import { label, playerName, spanText } from "./words.js";

const POLL_MS = 3000;
const TIMEOUT_MS = 10_000;

let timer;

function makeCard({ battle, map, renderer, players }) {
  const card = byId("card").content.firstElementChild.cloneNode(true);
  Object.assign(card.querySelector("canvas").dataset, {
    map: JSON.stringify(map ?? {}),
    renderer: renderer ?? "",
  });
  Object.assign(card.querySelector("a"), {
    href: `/watch/${encodeURIComponent(battle)}`,
    ariaLabel: `WATCH LIVE: ${playerName(players, "blue")} against ${playerName(players, "red")}`,
  });
  return card;
}

function fillCard(card, { game, title, players, map, watching, delay_s, caption }) {
  const texts = {
    caption: [caption || title || label(game), map?.name].filter(Boolean).join(" · "),
    blue: playerName(players, "blue"),
    red: playerName(players, "red"),
    watching: `${watching} watching`,
    delay: `${spanText(delay_s)} behind`,
  };
  for (const part of card.querySelectorAll("[data-part]")) setText(part, texts[part.dataset.part]);
}

function show(matches) {
  // Cards keep their places, so that none moves from under a finger.
  const places = [...byId("matches").children].map((card) => card.dataset.key);
  const placeOf = ({ battle }) =>
    places.includes(battle) ? places.indexOf(battle) : places.length;
  const ordered = [...matches].sort((a, b) => placeOf(a) - placeOf(b));
  const cards = keepChildren(byId("matches"), ordered, ({ battle }) => battle, makeCard);
  cards.forEach((card, index) => fillCard(card, ordered[index]));
  const count = matches.length;
  setText(byId("headline"), count === 1 ? "1 match is on" : `${count || "No"} matches are on`);
  byId("nothing").hidden = count > 0;
}

async function refresh() {
  if (document.hidden) return;
  try {
    const response = await fetch("/api/live", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    show((await response.json()).matches);
    byId("trouble").hidden = true;
  } catch {
    byId("trouble").hidden = false;
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, POLL_MS);
}

document.addEventListener("visibilitychange", refresh);
refresh();
