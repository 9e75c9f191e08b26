// Bun as a peer: bun publish.js PORT PROGRAMME. Spectators connect to /TOPIC, and /start begins.
const [port, path] = Bun.argv.slice(2);
const programme = Buffer.from(await Bun.file(path).arrayBuffer());

const cues = [];
for (let at = 0; at < programme.length; ) {
  const start = at + 16;
  const end = start + programme.readUInt32LE(at + 12);
  cues.push({
    ms: programme.readDoubleLE(at) * 1000,
    topic: `/${programme.readUInt32LE(at + 8)}`,
    message: programme.subarray(start, end),
  });
  at = end;
}

async function perform() {
  const startedAt = performance.now();
  for (const { ms, topic, message } of cues) {
    for (let left; (left = startedAt + ms - performance.now()) > 0; ) {
      await Bun.sleep(Math.ceil(left));
    }
    server.publish(topic, message);
  }
}

const server = Bun.serve({
  hostname: "127.0.0.1",
  port: Number(port),
  fetch(request) {
    const topic = new URL(request.url).pathname;
    server.upgrade(request, { data: topic });
  },
  websocket: {
    open: (socket) => (socket.data === "/start" ? perform() : socket.subscribe(socket.data)),
    message() {},
  },
});
