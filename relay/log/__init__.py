"""Battle logs on disk: one append-only file a battle."""

from relay.log.battle_log import BattleLog
from relay.log.disk import Disk
from relay.log.folder import LogFolder
from relay.log.records import LogError, NewerLogError, Note
from relay.log.refs import Refs

__all__ = ["BattleLog", "Disk", "LogError", "LogFolder", "NewerLogError", "Note", "Refs"]
