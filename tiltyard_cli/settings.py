"""All settings, from flags, then TILTYARD_* variables, then a settings file."""

import difflib
import json
import logging
import os
from pathlib import Path
from typing import Any, Literal, get_origin

import click
from pydantic import Field, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from lobby.settings import LobbySettings

logger = logging.getLogger(__name__)

PREFIX = "TILTYARD_"
_NOT_SETTINGS = {"settings", "url"}  # read by the command and by the SDKs


data_flag = click.option(
    "--data", type=click.Path(path_type=Path), help="[default: ./tiltyard-data]"
)
settings_flag = click.option(
    "--settings",
    "settings_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="TILTYARD_SETTINGS",
    help="The server's file of TILTYARD_NAME=value lines.",
)


class Settings(BaseSettings, LobbySettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_ignore_empty=True,
        env_file_encoding="utf-8-sig",
        enable_decoding=False,
        extra="ignore",
    )

    skirmish: bool = Field(True, description="Whether `serve` hosts the bundled game.")
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least that is logged."
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_people_type_it(cls, value: Any, info: ValidationInfo) -> Any:
        """Stray spaces and carriage returns go; a list may be JSON, or have only its commas."""
        if not isinstance(value, str):
            return value
        text = value.strip().removeprefix("\ufeff")
        kind = get_origin(cls.model_fields[info.field_name or ""].annotation)
        if kind in (list, tuple, set, dict) and text.startswith(("[", "{")):
            return json.loads(text)
        if kind in (list, tuple, set):
            return [item.strip() for item in text.split(",") if item.strip()]
        return text


def load_settings(file: Path | None, **flags: object) -> Settings:
    """A bad value ends the command with the variable's name, and never repeats the value."""
    given: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    try:
        return Settings(_env_file=file, **given)
    except UnicodeDecodeError:
        raise click.UsageError(f"{file} is not UTF-8 text.") from None
    except ValidationError as error:
        faults = {
            f"{PREFIX}{str(fault['loc'][0]).upper()}" if fault["loc"] else "Settings": fault["msg"]
            for fault in error.errors()
        }
        raise click.UsageError(
            "\n".join(f"{name}: {why}" for name, why in faults.items())
        ) from None


def warn_of_misspellings(file: Path | None) -> None:
    lines = file.read_text("utf-8-sig").splitlines() if file else []
    in_file = (line.partition("=")[0].strip().removeprefix("export ") for line in lines)
    known = {PREFIX + name.upper() for name in (*Settings.model_fields, *_NOT_SETTINGS)}
    for name in sorted({*os.environ, *in_file} - known):
        if name.startswith(PREFIX):
            nearest = difflib.get_close_matches(name, known, 1, cutoff=0)[0]
            logger.warning("%s is not a setting; the nearest is %s", name, nearest)
