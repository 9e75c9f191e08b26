"""The C# programs of the tests, which `make test` builds."""

import fcntl
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.processes import ROOT
from tests.tiltyard.helpers import output_of

DOTNET = ROOT / "scripts/dotnet.sh"
IMPLICIT_USINGS = ["", ".Collections.Generic", ".IO", ".Linq", ".Threading", ".Threading.Tasks"]


@functools.cache
def require_dotnet():
    """The folder of the .NET 8 SDK."""
    sdks = subprocess.run([DOTNET, "--list-sdks"], capture_output=True, text=True).stdout
    if not (found := re.search(r"^(8\.\S+) \[(.+)\]$", sdks, re.M)):
        installable = os.environ.get("CI") == "true" and shutil.which("micromamba")
        advice = ".NET 8 is missing: install its SDK, or micromamba and then run `make dotnet`"
        (pytest.fail if installable else pytest.skip)(advice)
    return Path(found[2], found[1])


def make(target):
    require_dotnet()
    with (ROOT / "Makefile").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Other test processes build the same files.
        subprocess.run(["make", "--silent", target], cwd=ROOT, check=True)


@functools.cache
def built():
    """The folder of the programs, which are built first if their source has changed."""
    make("build/csharp/built")
    return ROOT / "build/csharp/bin"


def csharp_command(program, configuration="release"):
    return [DOTNET, built() / program / configuration / f"{program}.dll"]


def mono_command(program, needs):
    return [needs("mono"), built() / program / "release_netstandard2.1" / f"{program}.dll"]


async def compile_csharp(program, sources, libraries, unity=False):
    """By the compiler alone, which is quicker than a build. A warning is a failure.

    It compiles as a new .NET 8 project does, or as Unity does: C# 9, for .NET Standard 2.1.
    """
    sdk = require_dotnet()
    if unity:
        options, pack = ["-langversion:9"], "NETStandard.Library.Ref/2.1.*"
    else:
        usings = program.with_name("Usings.cs")
        usings.write_text("".join(f"global using System{name};" for name in IMPLICIT_USINGS))
        options, pack = ["-nullable", usings], "Microsoft.NETCore.App.Ref/8.*"
    framework = max(sdk.parents[1].glob(f"packs/{pack}/ref/*"))
    references = [f"-r:{path}" for path in (*framework.glob("*.dll"), *libraries)]
    options += ["-nologo", "-warnaserror", "-nowarn:1701,1702", f"-out:{program}"]
    if running_compiler := os.environ.get("SharedCompilationId"):  # noqa: SIM112 (MSBuild's name)
        options.append(f"-shared:{running_compiler}")
    await output_of(DOTNET, sdk / "Roslyn/bincore/csc.dll", *options, *references, *sources)
