"""Runs the `tiltyard` command in a real process, forked from one that has imported it already.

Importing the server and compiling its templates would otherwise take most of a test's time.
"""

import ctypes
import multiprocessing
import os
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import aiohttp_jinja2
import jinja2

import tiltyard_cli.serve

aiohttp_jinja2.setup = partial(
    aiohttp_jinja2.setup, bytecode_cache=jinja2.FileSystemBytecodeCache()
)
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.fork_server"])


class ForkedCommand:
    """As much of `subprocess.Popen` as the tests use. The output is appended to `log`.

    The new process first calls `prepare`, such as a partial of `use_code`.
    """

    def __init__(self, arguments, environment, folder, log, prepare=None):
        log.touch()
        given = arguments, environment, folder, log, prepare
        self._process = _FORKS.Process(target=_run, args=given)
        self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("tiltyard", timeout)
        return self.poll()

    def send_signal(self, number):
        os.kill(self.pid, number)


def use_code(folder):
    """Forget today's code, so that another version's is imported. The libraries stay."""
    root = Path(tiltyard_cli.__file__).parents[1]
    packages = {path.parent.name for path in root.glob("*/__init__.py")} - {"tests"}
    for name in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[name]
    sys.path.insert(0, str(folder))
    assert Path(import_module("tiltyard_cli").__file__).is_relative_to(folder)


def enter_network_namespace(pid):
    with Path(f"/proc/{pid}/ns/net").open() as namespace:
        assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0


def _run(arguments, environment, folder, log, prepare):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with log.open("ab") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    if prepare:
        prepare()
    import_module("tiltyard_cli.main").main(arguments, "tiltyard")
