"""Finds the passwords and tokens in URLs. params.yaml names a variable in place of each."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from teachback.errors import UserError

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

_HIDDEN = "***"
_URL = re.compile(r"(?<![\w+.-])(?P<scheme>[A-Za-z][\w+.-]*://)(?P<rest>[^\s\"<>]*[^\s\"'<>])")
# People paste passwords as they are, with / or # in them. Digits before a / are a port.
_USER_AND_PASSWORD = re.compile(r"(?P<user>[^/:?#\[]*):(?!\d+[/?#])(?P<secret>[^/]*|.*?)@")
_TOKEN_AS_USER = re.compile(r"(?P<secret>[^/:?#]+)@")
_PARAMETER = re.compile(r"(?<=[?&#;])(?P<name>[^=?&#;]+)=(?P<secret>[^&#]+)")
_SECRET_NAME = re.compile(
    r"(token|secret|password|passwd|signature|credentials?|authorization|api[_-]?key)$"
    r"|(^|[_.-])(sig|auth|pass|pwd?|jwt|hmac|tempauth)$",
    re.IGNORECASE,
)
# A `key` or a `code` may also be a language's code, or the name of a file.
_LONG_KEY = re.compile(r"[^=]*(key|code)=(?!.*\.[a-z0-9]{2,7}$).{12,}", re.IGNORECASE)

# From a URL's host and the kind of secret, to what is written in the secret's place.
_StandIn = Callable[[str, str], str]


def has_password(text: str) -> bool:
    return without_passwords(text) != text


def without_passwords(text: str) -> str:
    """For messages. It hides what is known to be secret, and leaves the rest of a query."""
    return _replace_secrets(text, lambda *_: _HIDDEN)


def without_secrets(text: str) -> str:
    """For records. It hides whole queries, in case one holds a token under an unusual name."""
    return _URL.sub(
        lambda url: re.sub(r"\?.+", f"?{_HIDDEN}", url[0], count=1), without_passwords(text)
    )


def refuse_secrets(params: Any, file_name: str) -> None:
    """`params` are all its values, since dvc.lock gets those of every variant."""
    lines = [
        f"\n  {key}: {json.dumps(_replace_secrets(text, _variable_for), ensure_ascii=False)}"
        for key, text in _strings(params, [])
        if has_password(text)
    ]
    if lines:
        raise UserError(
            f"{file_name} has a password or token in a URL, which would be copied to dvc.lock and "
            f"history/. Write this in its place, and set the variable in the environment:"
            f"{''.join(lines)}\nOr leave out the user and password, and put them in ~/.netrc"
        )


def _strings(value: Any, path: list[str]) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield ".".join(path), value
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _strings(each, [*path, str(key)])
    elif isinstance(value, list):
        for number, each in enumerate(value, 1):
            yield from _strings(each, [*path, str(number)])


def _variable_for(host: str, kind: str) -> str:
    name = re.sub(r"[^A-Z0-9]+", "_", f"{host}_{kind}".upper()).strip("_")
    return f"${{{name if name[0].isalpha() else f'HOST_{name}'}}}"


def _replace_secrets(text: str, stand_in: _StandIn) -> str:
    return _URL.sub(lambda url: url["scheme"] + _replace_in(url, stand_in), text)


def _replace_in(url: re.Match[str], stand_in: _StandIn) -> str:
    """Returns what follows its scheme."""
    login, kind = _USER_AND_PASSWORD.match(url["rest"]), "password"
    if not login and url["scheme"].lower().startswith("http"):  # ssh://git@ is only a user
        login, kind = _TOKEN_AS_USER.match(url["rest"]), "token"
    address = url["rest"][login.end() :] if login else url["rest"]
    host = re.split(r"[:/?#]", address)[0]

    def replaced(found: re.Match[str], kind: str) -> str:
        if VARIABLE.fullmatch(found["secret"]):
            return found[0]
        return found[0][: found.start("secret") - found.start()] + stand_in(host, kind)

    def parameter(found: re.Match[str]) -> str:
        name = unquote(found["name"])
        is_secret = _SECRET_NAME.search(name) or _LONG_KEY.fullmatch(found[0])
        return replaced(found, name) if is_secret else found[0]

    address = _PARAMETER.sub(parameter, address)
    if not login:
        return address
    if kind == "password" and login["secret"] in ("", "x-oauth-basic"):  # the user is the token
        token = login["user"] if VARIABLE.fullmatch(login["user"]) else stand_in(host, "token")
        return f"{token}:{login['secret']}@{address}"
    return f"{replaced(login, kind).removesuffix('@')}@{address}"
