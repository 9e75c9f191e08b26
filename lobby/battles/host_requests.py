"""Answers what a worker asks for a host: one ref is one battle, whichever worker is asking."""

import asyncio
from contextlib import suppress

from lobby.battles import table
from lobby.battles.placement import Placement
from lobby.battles.service import Battles
from lobby.battles.workers import Workers
from lobby.store import Store
from relay.battle.listener import FindWorker, Found, KeepRefs, LookUp, Open, Request
from relay.battle.refusals import of_another_game, players_decide, ref_in_use, unknown_battle
from relay.battle.terms import BattleInfo, new_battle_id
from relay.control import messages
from tiltyard_web.clock import Clock
from tiltyard_web.refusal import Refusal


class HostRequests:
    def __init__(
        self, clock: Clock, store: Store, battles: Battles, workers: Workers, placement: Placement
    ) -> None:
        self._clock = clock
        self._store = store
        self._battles = battles
        self._workers = workers
        self._placement = placement
        self._opening = asyncio.Lock()

    async def answer(self, worker: str, question: messages.Question) -> None:
        try:
            answer = messages.Answer(question.number, await self._find(worker, question.request))
        except Refusal as refusal:
            answer = messages.Answer(question.number, refusal=(refusal.code, refusal.message))
        self._workers.send(worker, answer)

    async def battle_with_ref(self, game: str, ref: str) -> str | None:
        """A battle is in memory until its ref is stored, so memory is searched on both sides."""
        return (
            self._tracked_with_ref(game, ref)
            or await table.battle_with_ref(self._store, game, ref)
            or self._tracked_with_ref(game, ref)
        )

    def _tracked_with_ref(self, game: str, ref: str) -> str | None:
        for id_, each in self._battles.tracked.items():
            if each.info.ref == ref and each.info.game == game and not each.is_duplicate:
                return id_
        return None

    async def _find(self, worker: str, request: Request) -> Found:
        match request:
            case Open():
                async with self._opening:
                    return await self._open(worker, request)
            case LookUp():
                return await self._look_up(worker, request)
            case FindWorker():
                return Found(url=self._placement.other_than(worker))
            case KeepRefs():
                async with self._store.write() as tx:
                    await table.add_refs(tx, request.refs, self._clock.now())
                return Found()

    async def _open(self, worker: str, request: Open) -> Found:
        terms, battles = request.terms, self._battles
        follows = await self._if_of_game(terms.follows, terms.game)
        if id_ := await self.battle_with_ref(terms.game, request.ref):
            _, _, players = await self._facts(id_)
            if players != (terms.players.blue.id, terms.players.red.id):
                raise ref_in_use()
            return await self._found(worker, id_)
        if not request.has_room:
            return Found()
        decided = {
            "delay_s": terms.delay_s if battles.has_live_place(terms.game) else None,
            "follows": follows,
        }
        info = BattleInfo(
            **dict(terms) | decided,
            id=new_battle_id(),
            manifest=request.manifest,
            began_at=self._clock.now(),
            ref=request.ref,
            opened_by="host",
        )
        battles.begin(info, worker)
        return Found(info.id)

    async def _look_up(self, worker: str, request: LookUp) -> Found:
        game, is_rooms, _ = await self._facts(request.battle)
        if game != request.game:
            raise of_another_game()
        if not request.stop:
            return await self._found(worker, request.battle)
        if is_rooms:
            raise players_decide()
        if refusal := await asyncio.shield(self._battles.stop(request.battle)):
            raise refusal
        return Found(request.battle)

    async def _if_of_game(self, battle: str | None, game: str) -> str | None:
        with suppress(Refusal):
            if battle and (await self._facts(battle))[0] == game:
                return battle
        return None

    async def _facts(self, id_: str) -> tuple[str, bool, tuple[str, str]]:
        """A battle's game, whether it is a room's, and its players."""
        if battle := self._battles.held.get(id_):
            info, players = battle.info, battle.info.players
            return info.game, info.opened_by == "room", (players.blue.id, players.red.id)
        row = await table.find(self._store, id_)
        if row is None or row["battle"] is None:
            raise unknown_battle()
        return row["game"], row["kind"] != "host", (row["blue"], row["red"])

    async def _found(self, worker: str, id_: str) -> Found:
        orders, battle = await self._battles.orders_of(id_), self._battles.held.get(id_)
        url = None
        if battle and orders.recorded is None and battle.worker != worker:
            url = self._placement.host_url(battle.worker)
        live = orders.delay_s is not None and not orders.stopped
        return Found(id_, live, orders.delay_s, orders.recorded, url)
