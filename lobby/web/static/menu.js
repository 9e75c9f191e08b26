// Keeps the main menu's count of live matches current.

import { api } from "./api.js";

const REFRESH_MS = 5000;
const badge = document.getElementById("live-count");

async function refresh() {
  const live = document.hidden ? null : await api("GET", "/api/live").catch(() => null);
  if (live) {
    badge.hidden = false;
    badge.textContent = `${live.matches.length} on now`;
    badge.classList.toggle("live", live.matches.length > 0);
  }
  setTimeout(refresh, REFRESH_MS);
}

refresh();
