"""Builds the lobby's parts, joins them to each other and to the relay, and runs them."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from aiohttp import web

from lobby import metrics, status_file
from lobby.battles import replays
from lobby.battles.players import follow_players, shown_name
from lobby.battles.remote_workers import RemoteWorkers
from lobby.battles.service import Battles
from lobby.battles.wiring import BattleServices
from lobby.battles.workers import Workers
from lobby.cups.cache import CupCache
from lobby.cups.deadline_task import DeadlineTask
from lobby.cups.match_runner import MatchRunner
from lobby.cups.player_removal import CupRemoval
from lobby.cups.queries import CupQueries
from lobby.cups.report_handler import ReportHandler
from lobby.cups.round_drawer import RoundDrawer
from lobby.cups.transactions import CupTransactions
from lobby.cups.webhook_events import CupWebhooks
from lobby.identity.accounts import Accounts
from lobby.identity.credentials import Identity
from lobby.identity.providers.service import Providers
from lobby.maps.catalogue import Maps
from lobby.maps.games import Games
from lobby.matchmaking.queue import Queue
from lobby.personal_data.eraser import Eraser
from lobby.personal_data.logs import Logs
from lobby.rooms.service import RoomService
from lobby.settings import LobbySettings
from lobby.site import add_site
from lobby.spectator_site import SpectatorSite
from lobby.staff.timed_bans import end_timed_bans
from lobby.store import DATABASE_FILE, Store
from lobby.webhooks.outbox import Outbox
from lobby.webhooks.sender import WebhookSender
from relay.battle_server import BattleServer
from relay.cluster.worker.streams import Streams
from tiltyard_web.clock import CLOCK
from tiltyard_web.dispatch import add_routes
from tiltyard_web.keys import KEYS
from tiltyard_web.tasks import Tasks


@asynccontextmanager
async def open_lobby(
    settings: LobbySettings, battle_server: BattleServer, app: web.Application
) -> AsyncIterator[None]:
    """Run a lobby on a relay's origin and application, neither of which has started yet."""
    clock = app[CLOCK]
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(Store.open(settings.data / DATABASE_FILE, clock))
        identity = Identity(store, settings, app[KEYS], clock)
        await identity.load()
        providers = Providers(settings, store, clock)
        games = await Games.load(store, settings.default_game, settings.default_pool)
        accounts = Accounts(store, settings, clock, games.bot_names)
        maps = Maps(store, games, settings, clock)
        outbox = Outbox(settings, clock)
        tasks = await stack.enter_async_context(Tasks())
        workers = Workers()
        battles = Battles(settings, clock, store, workers)
        battles.name_of = partial(shown_name, identity.names)

        cache = CupCache(clock, identity.names, settings.cup_notice_s)
        cups = CupTransactions(clock, store, cache, maps, CupWebhooks(outbox, settings.site_url))
        drawer = RoundDrawer(store, cache, cups)
        deadlines = DeadlineTask(clock, store, cache, cups, drawer)
        await deadlines.note_restart()
        match_runner = MatchRunner(settings, clock, store, cache, cups, battles)
        cup_removal = CupRemoval(store, cache, cups)

        play = cups.rooms = RoomService(
            settings, store, battles, games, match_runner, outbox, identity.names, clock
        )
        stack.push_async_callback(play.close)
        queue = Queue(settings, play, games, maps, clock)

        registry, hosts = battle_server.battles, battle_server.hosts
        battle_services = BattleServices(
            settings, clock, store, battles, workers, play.observer, registry, hosts, tasks
        )
        battle_server.access.site = SpectatorSite(
            clock, store, identity, games, match_runner, battles, battle_services.replays
        )

        services = [settings, store, identity, accounts, providers, games, maps, battles]
        services += [play, queue, battle_services.replays]
        services += [cache, cups, drawer, match_runner, cup_removal]
        services.append(CupQueries(settings, clock, store, cache, battles))
        services.append(ReportHandler(settings, clock, store, cache, cups, drawer, play, battles))
        add_site(app, identity, games, services)

        expected = await battle_services.load()
        await follow_players(battles, registry, identity)
        await play.resume()
        await match_runner.resume()

        if mirroring := battle_server.mirroring:
            streams = Streams(mirroring.peers.redis, settings.host_key)
            inbox = battle_services.inbox
            remote = RemoteWorkers(settings, streams, mirroring.run, app[KEYS], workers, inbox)
            hosts.redirect = battle_services.placement.redirect
            add_routes(app, replays.routes, battle_services.replays)
            tasks.start_essential(remote.run(expected))
        else:
            for name in expected:
                battle_services.inbox.worker_gone(name)
        tasks.start(status_file.keep_writing(settings, clock, battle_server, workers))
        tasks.start(metrics.keep_counting(store, play, queue, workers))

        await identity.changes.follow_bans(play.admission.expel, deadlines.banned)
        sender = WebhookSender(store, outbox, settings, clock)
        logs = Logs(store, registry)
        eraser = Eraser(store, identity, cup_removal, play.player_removal, logs)
        stack.push_async_callback(tasks.cancel)
        for run in (
            battle_services.recorder.run,
            battle_services.replays.run,
            identity.run,
            games.run,
            partial(end_timed_bans, store),
            eraser.run,
            sender.run,
            play.run,
            queue.run,
            deadlines.run,
        ):
            tasks.start_essential(run())
        yield
