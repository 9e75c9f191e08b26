// Waits in the quick match queue, and enters the room once a rival is found.

import { minutes } from "./words.js";

const RETRY_MS = 2000;
const FINAL_CLOSE = 4500;
const since = performance.now();
const byId = (id) => document.getElementById(id);
const ticking = setInterval(() => (byId("waited").textContent = minutes(Math.floor((performance.now() - since) / 1000))), 250);

function join() {
  const query = new URLSearchParams({ game: byId("queue").dataset.game });
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/queue?${query}`);
  let last = {};
  addEventListener("pagehide", () => socket.close(), { once: true });
  socket.onopen = () => socket.send(JSON.stringify({ type: "hello" }));
  socket.onmessage = ({ data }) => {
    last = JSON.parse(data);
    if (last.type === "queued") byId("standing").textContent = `Searching near your rating of ${last.rating}`;
    if (last.type === "matched") location.replace(`/rooms/${last.room}`);
  };
  socket.onclose = ({ code }) => {
    if (last.type === "matched") return;
    if (code >= FINAL_CLOSE) return giveUp(last.message);
    byId("standing").textContent = last.message ?? "Reconnecting…";
    setTimeout(join, RETRY_MS);
  };
}

function giveUp(reason) {
  clearInterval(ticking);
  byId("searching").hidden = true;
  Object.assign(byId("refusal"), { hidden: false, textContent: reason });
}

join();
