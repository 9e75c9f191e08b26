"""Fixtures for every package: real servers, a real browser, a real Redis."""

import asyncio
import gc
import itertools
import os
import shutil
import signal
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import HealthCheck, settings

from tests.clock import MovedClock
from tests.processes import RedisProcess, ServerProcess

settings.register_profile(
    "quick", deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "thorough", deadline=None, max_examples=5_000, suppress_health_check=list(HealthCheck)
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

gc.set_threshold(20_000, 10, 10)

# A shell starts a background job with Ctrl-C ignored, and the tests' children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# With no GPU, painting 60 times a second takes most of a core. So scripts draw 20 times a second,
# also under `page.clock`, endless CSS animations stand still, and transitions end at once.
FEWER_FRAMES = """
const keep = (name, value) => Object.defineProperty(window, name, { get: () => value, set() {} });
keep("requestAnimationFrame", (draw) => setTimeout(() => draw(performance.now()), 50));
keep("cancelAnimationFrame", (request) => clearTimeout(request));
addEventListener("animationstart", ({ target }) => {
  for (const animation of target.getAnimations({ subtree: true })) {
    if (animation.effect.getTiming().iterations === Infinity) animation.pause();
  }
});
addEventListener("transitionrun", ({ target }) => {
  for (const animation of target.getAnimations({ subtree: true })) {
    if (animation instanceof CSSTransition) animation.finish();
  }
});
"""
CHROMIUM_FLAGS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-quic"),
    *("--disable-gpu", "--disable-software-rasterizer"),  # emulating a GPU is slow
    # Fewer processes, and no spare one for each page.
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2,RenderDocument:level/crashed-frame",
    "--renderer-process-limit=1",
    "--js-flags=--no-maglev --no-turbofan --single-threaded",  # no page lives long enough to gain
    "--audio-buffer-size=8192",
]
DEBIAN_PACKAGES = {"nginx": "nginx-light", "node": "nodejs", "cc": "gcc", "mono": "mono-devel"}


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk every imported module again


@pytest.fixture(autouse=True)
async def _cancel_leftover_tasks():
    """The event loop is shared, and no test's task may run on into the next."""
    earlier = asyncio.all_tasks()
    yield
    leftover = asyncio.all_tasks() - earlier - {asyncio.current_task()}
    for task in leftover:
        task.cancel()
    await asyncio.gather(*leftover, return_exceptions=True)


@pytest.fixture(scope="session")
def needs():
    """`needs("chromium")` gives a program's path. Without it a test skips, or fails under CI."""

    def find(program):
        path = shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")
        if path is None:
            package = DEBIAN_PACKAGES.get(program, program)
            advice = f"{program} is missing: sudo apt-get install {package}"
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(advice)
        return path

    return find


@pytest.fixture(scope="session")
def shared():
    """Reference data that lies beside the checkout, where there is any."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no reference data beside the checkout")
    return folder


@pytest.fixture
def launch(tmp_path):
    """`launch("serve", "--no-skirmish", delays_s=[1])` runs the real command, for this test."""
    started, numbers = [], itertools.count()

    def start(*arguments, **variables):
        server = ServerProcess(tmp_path / f"server{next(numbers)}", *arguments, **variables)
        started.append(server)
        return server.start()

    yield start
    for server in started:
        server.close()


@pytest.fixture
async def clock():
    """`await clock.advance(60)` skips a minute for the servers of `serve`."""
    with MovedClock() as clock:
        yield clock


@pytest.fixture
async def serve(tmp_path, clock):
    """`await serve(delays_s=[1])` runs a whole server in this process, with no bundled game."""
    from tests.inprocess import Servers

    async with Servers(tmp_path, clock) as servers:
        yield servers.start


@pytest.fixture
def redis_server(needs, tmp_path):
    redis = RedisProcess(needs("redis-server"), tmp_path)
    yield redis.start()
    redis.kill()


@pytest.fixture(scope="session")
async def browser(needs):
    from playwright.async_api import async_playwright

    chromium = shutil.which("chromium-headless-shell") or needs("chromium")  # it starts faster
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield browser
        await browser.close()


@pytest.fixture
def _cache_static_files(monkeypatch):
    """No file changes during a test, and asking again would be half of a later page's cost."""
    prepare = web.FileResponse.prepare

    def prepare_to_be_cached(response, request):
        if "/static/" in request.path and "Chrome" in request.headers.get("User-Agent", ""):
            response.headers["Cache-Control"] = "max-age=600"
        return prepare(response, request)

    monkeypatch.setattr(web.FileResponse, "prepare", prepare_to_be_cached)


@pytest.fixture
async def new_page(browser, _cache_static_files):
    """`await new_page(phone=True)`: a stranger's browser. A console error fails the test.

    A test that expects some takes them out of `page.errors`.
    """
    pages = []

    async def open_page(phone=False, **options):
        size = {"width": 390, "height": 844} if phone else {"width": 1280, "height": 800}
        defaults = {"viewport": size, "has_touch": phone, "is_mobile": phone}
        page = await (await browser.new_context(**defaults | options)).new_page()
        await page.add_init_script(FEWER_FRAMES)
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        await page.context.close()
    assert [error for page in pages for error in page.errors] == []
