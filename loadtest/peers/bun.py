"""Fetches Bun from npm, once for each user."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from loadtest.rig.process import RigError
from loadtest.rig.report import progress

VERSION = "1.5.0"
SCRIPT = Path(__file__).with_name("publish.js")


def fetch() -> Path:
    """The program's path. Bun's package for this processor holds it, and runs no install script."""
    processor = platform.machine().replace("x86_64", "x64")
    package = f"@oven/bun-linux-{processor}"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "tiltyard" / f"bun-{VERSION}"
    program = folder / "node_modules" / package / "bin" / "bun"
    if program.exists():
        return program
    npm = shutil.which("npm")
    if npm is None:
        raise RigError("Bun is fetched with npm, which is not on the PATH: install Node.js.")
    progress(f"Fetching Bun {VERSION} into {folder}.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text('{"private": true}\n')
    install = [npm, "install", "--ignore-scripts", "--no-audit", f"{package}@{VERSION}"]
    done = subprocess.run(install, cwd=folder, capture_output=True, text=True)
    if done.returncode or not program.exists():
        raise RigError(f"npm could not install {package}@{VERSION}:\n{done.stderr}")
    return program
