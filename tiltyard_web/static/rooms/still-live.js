// Offers STOP LIVE for as long as a room that the player has left is being shown.

import { api, apiUntilAnswered, onSubmit } from "../api.js";
import { byId } from "../elements.js";

const REFRESH_MS = 5000;

const form = byId("still-live");
let rooms = [];
let timer;

async function refresh() {
  const current = await api("GET", "/api/rooms/current").catch(() => null);
  if (current) rooms = current.live_rooms.filter((id) => id !== byId("room")?.dataset.id);
  form.hidden = rooms.length === 0;
  clearTimeout(timer);
  if (rooms.length > 0 || !current) timer = setTimeout(refresh, REFRESH_MS);
}

onSubmit(form, async () => {
  await Promise.all(rooms.map((id) => apiUntilAnswered(form, "POST", `/api/rooms/${id}/stop-live`)));
  await refresh();
});

addEventListener("pageshow", refresh);
