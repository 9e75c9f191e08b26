import re
from pathlib import Path

import click
import pytest

from scripts import settings_page
from tiltyard_cli.settings import PREFIX, Settings, load_settings, warn_of_misspellings


def test_a_file_from_windows_is_read(tmp_path):
    file = tmp_path / "tiltyard.env"
    lines = ["TILTYARD_PORT=9000", "", "# ours", "TILTYARD_DELAYS_S = 60, 30 ", "TILTYARD_REDIS="]
    file.write_bytes("\r\n".join([*lines, 'TILTYARD_HOST_KEY="clé"']).encode("utf-8-sig"))
    settings = load_settings(file)
    assert (settings.port, settings.delays_s, settings.host_key) == (9000, [30, 60], "clé")
    assert settings.redis is None


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    (file := tmp_path / "tiltyard.env").write_text("TILTYARD_PORT=1\nTILTYARD_MAX_LIVE=1\n")
    monkeypatch.setenv("TILTYARD_PORT", "2")
    monkeypatch.setenv("TILTYARD_MAX_LIVE", "2\r")
    monkeypatch.setenv("TILTYARD_DELAYS_S", "[0.5,1]")
    settings = load_settings(file, port=3, data=None)
    assert (settings.port, settings.max_live, settings.delays_s) == (3, 2, [0.5, 1])


@pytest.mark.parametrize(
    ("name", "value"),
    [("DELAYS_S", "[30,"), ("DELAYS_S", "-1"), ("PORT", "http"), ("REDIS", "secret@host")],
)
def test_a_bad_value_is_named_and_not_repeated(monkeypatch, name, value):
    monkeypatch.setenv(PREFIX + name, value)
    with pytest.raises(click.UsageError, match=PREFIX + name) as refused:
        load_settings(None)
    assert value not in refused.value.message


def test_a_misspelt_variable_is_pointed_out(monkeypatch, caplog):
    monkeypatch.setenv("TILTYARD_DELAY_S", "30")
    warn_of_misspellings(None)
    assert "TILTYARD_DELAY_S is not a setting; the nearest is TILTYARD_DELAYS_S" in caplog.text


def test_the_manual_lists_every_setting():
    page = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    assert page == settings_page.page(), "run: python scripts/settings_page.py > docs/settings.md"
    listed = set(re.findall(r"^\| `([A-Z_0-9]+)` \|", page, re.MULTILINE))
    assert listed == {name.upper() for name in Settings.model_fields}


@pytest.mark.parametrize(
    ("bind", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:80"),
        ("::", "http://[::1]:80"),
        ("10.0.0.5", "http://10.0.0.5:80"),
    ],
)
def test_links_name_an_address_that_can_be_reached(bind, url):
    assert load_settings(None, bind=bind, port=80).local_url == url
