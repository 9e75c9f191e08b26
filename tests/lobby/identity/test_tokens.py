import jwt
import pytest

from lobby.identity import Player
from lobby.identity.tokens import read_token
from relay import Refusal

SECRET = "s" * 64
NOW = 1_000


def token(secret=SECRET, algorithm="HS256", **claims):
    claims = {"sub": "7", "name": "Ann", "exp": NOW + 1} | claims
    return jwt.encode({k: v for k, v in claims.items() if v is not None}, secret, algorithm)


def test_three_claims_make_a_confirmed_player():
    assert read_token(token(), SECRET, NOW) == (Player("7", "Ann", None, True), NOW + 1)


def test_the_games_other_claims_do_no_harm():
    extra = token(rating=1810.5, confirmed=False, aud="game", iss="game", iat=2**40, jti=5)
    assert read_token(extra, SECRET, NOW)[0] == Player("7", "Ann", 1810.5, False)


def test_control_characters_in_a_games_name_do_not_lock_its_player_out():
    assert read_token(token(name="\u202eAnn\nLee\0"), SECRET, NOW)[0].name == "Ann Lee"


@pytest.mark.parametrize(
    ("claims", "named"),
    [
        ({"sub": 7}, "sub"),
        ({"sub": None}, "sub"),
        ({"sub": ""}, "sub"),
        ({"sub": "a\0b"}, "sub"),
        ({"sub": "\ud800"}, "JSON"),
        ({"sub": "local:abc"}, "sub"),
        ({"sub": "bot:Bot-Easy"}, "sub"),
        ({"name": None}, "name"),
        ({"name": " "}, "name"),
        ({"name": "x" * 101}, "name"),
        ({"exp": None}, "exp"),
        ({"exp": NOW}, "exp"),
        ({"exp": float("inf")}, "exp"),
        ({"exp": 10**400}, "exp"),
        ({"nbf": 2**40}, "nbf"),
        ({"nbf": [1]}, "nbf"),
        ({"nbf": float("inf")}, "nbf"),
        ({"rating": "high"}, "rating"),
        ({"rating": float("nan")}, "rating"),
        ({"secret": "x" * 64}, "Signature"),
        ({"algorithm": "HS512"}, "alg"),
        ({"algorithm": "none", "secret": None}, "alg"),
    ],
)
def test_a_bad_token_is_refused_by_its_fault(claims, named):
    with pytest.raises(Refusal, match=named) as refused:
        read_token(token(**claims), SECRET, NOW)
    assert refused.value.status == 401


@pytest.mark.parametrize("junk", ["", "a.b.c", "\udcff.é.x", "e30.W10.AA"])
def test_junk_is_refused(junk):
    with pytest.raises(Refusal):
        read_token(junk, SECRET, NOW)
