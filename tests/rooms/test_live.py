import pytest

from rooms.live import LiveChoices
from rooms.terms import RoomTerms, RuleError
from tests.rooms.room_driver import RoomDriver


def delay_s(driver):
    return driver.room.progress.live.delay_s(driver.room.terms)


def test_a_match_is_live_only_once_both_agree_and_the_longer_delay_plays():
    driver = RoomDriver()
    assert delay_s(driver) is None
    driver.room.go_live("blue", True, 30)
    assert delay_s(driver) is None
    driver.room.go_live("red", True, None)
    assert delay_s(driver) == 180
    driver.room.go_live("red", None, 60)
    assert delay_s(driver) == 60


def test_a_bot_agrees_and_the_players_delay_plays():
    driver = RoomDriver(bot="red")
    driver.room.go_live("blue", True, 30)
    assert delay_s(driver) == 30


def test_in_the_battle_the_longer_slider_still_holds_and_the_switch_only_turns_off():
    driver = RoomDriver()
    driver.room.go_live("blue", True, 60)
    driver.room.go_live("red", True, 300)
    driver.start_battle()
    driver.room.go_live("red", None, 30)
    assert delay_s(driver) == 60
    driver.room.go_live("red", False, None)
    with pytest.raises(RuleError, match="before a battle"):
        driver.room.go_live("red", True, None)


def test_a_rematch_goes_on_live_unless_someone_stopped_it():
    driver = RoomDriver(bot="red")
    driver.room.go_live("blue", True, 30)
    driver.start_battle()
    driver.end("red")
    driver.room.ask_rematch("blue", driver.now)
    driver.start_battle()
    assert driver.room.progress.live.stream == "shown"
    driver.room.stop_live("blue")
    assert (driver.room.progress.live.stream, delay_s(driver)) == ("stopped", None)
    with pytest.raises(RuleError):
        driver.room.go_live("blue", True, None)


def test_a_delay_not_on_offer_changes_nothing():
    driver = RoomDriver(bot="red")
    with pytest.raises(RuleError, match="30, 60, 180, 300, 600"):
        driver.room.go_live("blue", True, 45)
    assert driver.room.progress.live == LiveChoices()


def test_a_delay_no_longer_on_offer_is_rounded_up():
    assert LiveChoices(sliders_s={"blue": 45}).slider_s("blue", RoomTerms()) == 60


def test_in_a_cup_the_cup_decides():
    driver = RoomDriver(in_cup=True, cup_delay_s=300)
    assert delay_s(driver) == 300
    with pytest.raises(RuleError, match="cup's page"):
        driver.room.go_live("blue", False, None)


def test_a_finished_games_stream_can_be_stopped_from_the_next_muster():
    driver = RoomDriver(bot="red", best_of=3)
    room = driver.room
    room.go_live("blue", True, 30)
    driver.start_battle()
    driver.end("red", watched=0)
    driver.wait(10)
    room.follow_tail("b1", 4, running=True)
    assert (room.phase, room.progress.last.watched) == ("muster", 4)
    assert (room.stop_live("blue"), delay_s(driver)) == ("b1", None)
    room.follow_tail("b1", 4, running=False)
    with pytest.raises(RuleError, match="not being shown"):
        room.stop_live("blue")
