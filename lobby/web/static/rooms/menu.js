// The main menu: opens a private match or one against a bot, and leads back to a battle.

import { api, onSubmit } from "../api.js";

const OPTION = "options.";
const form = document.getElementById("new-match");
const signedIn = document.getElementById("signed-in") !== null;

onSubmit(form, async ({ bot, map, best_of: bestOf, ...fields }) => {
  if (!signedIn) return location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
  const options = Object.entries(fields).map(([name, value]) => [name.slice(OPTION.length), JSON.parse(value)]);
  const room = await api("POST", "/api/rooms", {
    game: form.dataset.game,
    bot,
    best_of: Number(bestOf),
    options: Object.fromEntries(options),
    ...JSON.parse(map),
  });
  location.assign(`/rooms/${room.id}`);
});

// Also when the Back button brings the page out of the browser's cache.
addEventListener("pageshow", offerReturn);

async function offerReturn() {
  if (!signedIn) return;
  const { room } = await api("GET", "/api/rooms/current").catch(() => ({}));
  const notice = document.getElementById("return");
  notice.hidden = !room;
  if (room) notice.querySelector("a").href = `/rooms/${room.id}`;
}
