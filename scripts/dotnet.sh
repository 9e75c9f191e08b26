#!/bin/sh
# Runs dotnet for the tests: the one that `make dotnet` put in .venv, or else the system's.
installed="$(cd "$(dirname "$0")/.." && pwd)/.venv/dotnet/lib/dotnet"
if [ -x "$installed/dotnet" ]; then
    export DOTNET_ROOT="$installed" PATH="$installed:$PATH"
fi
# These let it build with no network, no ICU, and no process left behind.
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1
export DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=0
export UseAppHost=false NuGetAudit=false UseSharedCompilation=false MSBUILDDISABLENODEREUSE=1
# Most of a compilation is the compiler's start. So `make test` names one that serves every build,
# and ends it with `dotnet.sh stop-compiler`.
if [ -n "${SharedCompilationId:-}" ]; then
    UseSharedCompilation=true
fi
if [ "${1:-}" = stop-compiler ]; then
    sdk=$(dotnet --list-sdks 2>/dev/null | sed -n '$s|^\(.*\) \[\(.*\)\]$|\2/\1|p')
    [ -n "$sdk" ] || exit 0
    set -- "$sdk/Roslyn/bincore/VBCSCompiler.dll" -shutdown "-pipename:$SharedCompilationId"
fi
# No run here is long enough to repay compiling its hot code a second time.
export DOTNET_TC_CallCounting=0 DOTNET_TieredPGO=0 DOTNET_gcServer=0
exec dotnet "$@"
