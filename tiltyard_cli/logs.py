"""The server's log: one JSON object a line, so that no user's text can forge another."""

import json
import logging
from datetime import UTC, datetime

_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "taskName"}


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "from": record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD},
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def _without_bad_requests(record: logging.LogRecord) -> bool:
    """aiohttp quotes a request that it cannot parse, and a header of it may hold a secret."""
    error = record.exc_info[1] if record.exc_info else None
    return type(error).__module__ != "aiohttp.http_exceptions"


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    handler.addFilter(_without_bad_requests)
    logging.basicConfig(level=max(logging.INFO, _number(level)), handlers=[handler], force=True)
    # Only our own: at debug level, libraries log the queries and messages that hold secrets.
    for package in ("relay", "lobby", "tiltyard_cli"):
        logging.getLogger(package).setLevel(_number(level))


def _number(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]
