"""A WebSocket server that only echoes: what it seems to add is the client's and the kernel's."""

import sys

import uvloop
from websockets.asyncio.server import ServerConnection, serve

from loadtest.rig.process import LOOPBACK


async def echo(socket: ServerConnection) -> None:
    async for message in socket:
        await socket.send(message)


async def main(port: int) -> None:
    async with serve(echo, LOOPBACK, port, compression=None) as server:
        await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1])))
