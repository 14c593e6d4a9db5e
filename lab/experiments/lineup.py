"""Who takes part in a comparison: each model with its address, and any mixed teams.

These options are read in their order. A model gets the --base-url before it, and a role's model joins the --model
before it. A command that could be meant in another way is refused.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import NamedTuple

from parts import models, terminal
from parts.errors import InputError
from parts.models import address
from parts.models.address import KEY_NAME
from parts.models.chat import Model
from parts.models.roles import ROLES, Cast

URL, MODEL = "--base-url", "--model"
ROLE_OPTIONS = {f"--{role}-model": role for role in ROLES}

Given = Sequence[tuple[str, str]]  # each option with its value, in the order of the command line


class Seat(NamedTuple):
    """A model at an address. None stands for the default of either."""

    name: str | None
    url: str | None


class Team(NamedTuple):
    """One row of a comparison: a model, and the roles that others take from it."""

    main: Seat
    guests: dict[str, Seat]


class Entrant(NamedTuple):
    model: Model
    local: bool  # Some role of it runs on this machine.


class _InOrder(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: object,
                 option: str | None = None) -> None:
        namespace.lineup = [*namespace.lineup, (option, value)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("models (each may repeat, and their order counts)")
    described = [
        (MODEL, "NAME", "ollama/NAME or a bare name, openai/NAME, openrouter/NAME (default: the local Ollama's best)"),
        (URL, "URL", "an OpenAI-compatible server, for the models that follow it"),
        *((option, "NAME", f"a different {role} for the --model before it") for option, role in ROLE_OPTIONS.items()),
    ]
    for option, metavar, purpose in described:
        group.add_argument(option, action=_InOrder, dest="lineup", default=[], metavar=metavar, help=purpose)


def addresses(given: Given) -> list[str]:
    return list(dict.fromkeys(value for option, value in given if option == URL))


def teams(given: Given) -> list[Team]:
    """
    >>> [tuple(team.main) for team in teams([(MODEL, "x"), (URL, "A"), (MODEL, "y"), (URL, "B"), (MODEL, "z")])]
    [('x', None), ('y', 'A'), ('z', 'B')]
    """
    seats = _seats(given)
    mains = [seat for option, seat in seats if option == MODEL]
    if len(mains) <= 1:  # As in a solve, so the order is free.
        main = mains[0] if mains else Seat(None, next(iter(addresses(given)), None))
        seats = [(MODEL, main), *(pair for pair in seats if pair[0] != MODEL)]
    found: list[Team] = []
    for option, seat in seats:
        if option == MODEL:
            found.append(Team(seat, {}))
        elif not found:
            raise InputError(f"{option} comes before any --model; put it after the --model whose team it joins")
        elif found[-1].guests.setdefault(ROLE_OPTIONS[option], seat) != seat:
            raise InputError(f"{option} is given twice for one team; start another team with --model")
    return found


def _seats(given: Given) -> list[tuple[str, Seat]]:
    """Each model that is named, with its address."""
    options = [option for option, _ in given]
    url = None
    if options.count(URL) == 1 and options[-1] == URL:  # One address at the end can only be meant for them all.
        *given, (_, url) = given
    elif any(pair == (URL, URL) for pair in zip(options, [*options[1:], URL])):
        raise InputError("a --base-url has no --model after it; write --base-url A --model X --base-url B --model Y")
    seats = []
    for option, value in given:
        if option == URL:
            url = value
        else:
            seats.append((option, Seat(value, url)))
    return seats


def connect(given: Given) -> dict[str, Entrant]:
    """The rows of the comparison, by the names that the report gives them."""
    urls = addresses(given)
    casts = [(team, {role: team.guests.get(role, team.main) for role in ROLES}) for team in teams(given)]
    seats = dict.fromkeys(seat for _, cast in casts for seat in cast.values())
    connected = {seat: models.connect(seat.name, seat.url, key_name=_key_name(seat, urls)) for seat in seats}
    if len(urls) > 1 and address.setting(KEY_NAME):
        terminal.note(f"{KEY_NAME} is sent to no server, as there are several. "
                      f"Each gets its own: {KEY_NAME}_1, {KEY_NAME}_2 and so on.")
    names = {seat: _name(seat, connected, urls) for seat in seats}
    entrants = {}
    for team, cast in casts:
        main = team.main if team.main in cast.values() else cast["engineer"]
        guests = [f"{role} {names[seat]}" for role, seat in cast.items() if seat != main]
        by_role = {role: connected[seat] for role, seat in cast.items()}
        entrants[" + ".join([names[main], *guests])] = Entrant(Cast(by_role) if guests else connected[main],
                                                               any(model.local for model in by_role.values()))
    return entrants


def _key_name(seat: Seat, urls: list[str]) -> str:
    """A key belongs to one server, so with several each has a variable of its own."""
    return f"{KEY_NAME}_{urls.index(seat.url) + 1}" if seat.url and len(urls) > 1 else KEY_NAME


def _name(seat: Seat, connected: dict[Seat, Model], urls: list[str]) -> str:
    """Servers are told apart by number, since an address may change before an experiment is resumed."""
    name = connected[seat].name
    twins = any(model.name == name and other.url != seat.url for other, model in connected.items())
    return f"{name} (server {urls.index(seat.url) + 1})" if twins and seat.url else name
