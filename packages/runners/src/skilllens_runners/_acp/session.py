"""The handshake: a session with the right model, in a mode that asks the client."""

from typing import Any, NamedTuple

from acp import PROTOCOL_VERSION, RequestError

from skilllens_schema import UserError

from .._products.mocks import SERVER_NAME
from .._products.setup import Setup
from .known_agents import KnownAgent
from .link import Json, Link

_METHOD_NOT_FOUND = -32601


class Opened(NamedTuple):
    id: str
    model: str
    """The entry of the agent's list that is in force; empty if it lists none."""


async def initialize(link: Link, *, has_user: bool = False) -> str:
    """Returns the agent's version. We offer it no files and no terminal, and forms only if somebody fills them in."""
    offered: Json = {"elicitation": {"form": {}}} if has_user else {}
    reply = await link.request("initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities=offered)
    match reply:
        case {"agentInfo": {"version": str(version)}}:
            return version
    return ""


async def open_session(link: Link, setup: Setup, known: KnownAgent) -> Opened:
    """Raises `UserError` for a model that the agent does not list."""
    servers = []
    if setup.mock_server and known.takes_session_servers:
        command, *arguments = setup.mock_server
        servers.append({"name": SERVER_NAME, "command": command, "args": arguments, "env": []})
    meta = {"_meta": extension} if (extension := known.session_meta(setup)) else {}
    session = await link.request("session/new", cwd=str(setup.workspace), mcpServers=servers, **meta)
    if setup.model:
        await _choose_model(link, session, setup.model)
    await _choose_mode(link, session, known.modes_for(setup))
    return Opened(str(session["sessionId"]), _selected_model(session, setup.model))


def _selected_model(session: Json, chosen: str) -> str:
    current = _option(session, "model").get("currentValue") or (session.get("models") or {}).get(
        "currentModelId"
    )
    # An agent that lists no models may have ignored our choice.
    return str(chosen or current) if current else ""


async def _choose_model(link: Link, session: Json, model: str) -> None:
    option = _option(session, "model")
    listed = [each["modelId"] for each in (session.get("models") or {}).get("availableModels") or ()]
    advertised = list(dict.fromkeys([*_values(option), *listed]))
    if advertised and model not in advertised:
        raise UserError(f'unknown model "{model}" -- advertised models: {", ".join(advertised)}')
    if model not in _values(option):
        try:
            await link.request("session/set_model", sessionId=session["sessionId"], modelId=model)
            return
        except RequestError as error:
            if error.code != _METHOD_NOT_FOUND:
                raise
    await _set_option(link, session, option.get("id", "model"), model)


async def _choose_mode(link: Link, session: Json, wanted: tuple[str, ...]) -> None:
    option = _option(session, "mode")
    listed = [each["id"] for each in (session.get("modes") or {}).get("availableModes") or ()]
    if mode := next((mode for mode in wanted if mode in listed), None):
        await link.request("session/set_mode", sessionId=session["sessionId"], modeId=mode)
    elif mode := next((mode for mode in wanted if mode in _values(option)), None):
        await _set_option(link, session, option["id"], mode)


async def _set_option(link: Link, session: Json, id: str, value: str) -> None:
    await link.request("session/set_config_option", sessionId=session["sessionId"], configId=id, value=value)


def _option(session: Json, category: str) -> Json:
    options: list[Json] = session.get("configOptions") or []
    return next((each for each in options if category in (each.get("category"), each.get("id"))), {})


def _values(option: Json) -> list[Any]:
    """An option lists its values directly, or in groups."""
    return [each["value"] for group in option.get("options") or () for each in group.get("options", [group])]
