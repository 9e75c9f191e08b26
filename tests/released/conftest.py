"""The released commits, from the git history. Their dependencies are those installed today."""

import asyncio
import contextlib
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from loadtest.rig.checkout import checkout
from loadtest.rig.process import RigError, child_environment
from loadtest.rig.server import Server
from tests.forked_command import ForkedCommand, use_code
from tests.processes import wait_for_port

RELEASES = {"0.1.0": "5a8e072", "0.2.0": "b66acea"}
PROGRAMS = Path(__file__).with_name("programs")


class ForkedServer(Server):
    """The rig's server, started without importing the libraries again."""

    def use_code(self, code):
        self._prepare = code and partial(use_code, code)

    async def start(self):
        _python, _m, _module, *arguments = self._argv
        self._fork = ForkedCommand(arguments, self.env, self.log.parent, self.log, self._prepare)
        await asyncio.to_thread(wait_for_port, self.port, self._fork, self.log.read_text)

    def kill(self):
        self._fork.kill()
        self._fork.wait()


@pytest.fixture(autouse=True)
def _fork_servers(monkeypatch):
    monkeypatch.setattr("loadtest.rig.server.Server", ForkedServer)


@pytest.fixture(scope="session")
def code_of(tmp_path_factory, worker_id):
    """`code_of("0.1.0")` is the folder that holds that release's code.

    The run's processes share it, so that it is compiled once.
    """
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent

    def folder_of(version):
        folder = shared / version
        if not folder.exists():
            try:
                with checkout(RELEASES[version]) as code:
                    copy = shutil.copytree(code, own / f"{version}.part")
            except RigError as error:
                pytest.skip(error.message)
            with contextlib.suppress(OSError):  # Another process was first.
                copy.rename(folder)
        return folder

    return folder_of


@pytest.fixture(params=RELEASES)
def release(request, code_of):
    """Each release's folder in turn."""
    return code_of(request.param)


@pytest.fixture
def run_program(tmp_path):
    """`await run_program([python], "x.py", code=release)` gives the output of `programs/x.py`."""

    async def run(interpreter, program, *arguments, code=None):
        env = child_environment() | ({"PYTHONPATH": str(code)} if code else {})
        process = await asyncio.create_subprocess_exec(
            *interpreter,
            PROGRAMS / program,
            *map(os.fspath, arguments),
            cwd=tmp_path,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        try:
            output, errors = await asyncio.wait_for(process.communicate(), 100)
        finally:
            if process.returncode is None:
                process.kill()
        assert (process.returncode, errors.decode()) == (0, "")
        return output.decode()

    return run
