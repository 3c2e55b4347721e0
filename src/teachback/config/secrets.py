"""Finds the passwords and tokens in URLs. params.yaml names a variable in place of each."""

import json
import os
import re
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any
from urllib.parse import quote, unquote

from teachback.errors import UserError

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")

PUBLIC = "#public"  # ends a URL that only looks like a share link. No server is sent it.

_HIDDEN = "***"
_URL = re.compile(r"(?<![\w+.-])(?P<scheme>[A-Za-z][\w+.-]*://)(?P<rest>[^\s\"<>]*[^\s\"'<>])")
# People paste passwords as they are, with / or # in them. Digits before a / are a port.
_USER_AND_PASSWORD = re.compile(r"(?P<user>[^/:?#\[]*):(?!\d+[/?#])(?P<secret>[^/]*|.*?)@")
_LOGIN = re.compile(r"(?<=://)[^/]*@")
_TOKEN_AS_USER = re.compile(r"(?P<secret>[^/:?#]+)@")
_PARAMETER = re.compile(r"(?<=[?&#;])(?P<name>[^=?&#;]+)=(?P<secret>[^&#]+)")
_SECRET_NAME = re.compile(
    r"(token|secret|password|passwd|signature|credentials?|authorization|api[_-]?key)$"
    r"|(^|[_.-])(sig|auth|pass|pwd?|jwt|hmac|tempauth)$",
    re.IGNORECASE,
)
# A `key` or a `code` may also be a language's code, or the name of a file.
_LONG_KEY = re.compile(r"[^=]*(key|code)=(?!.*\.[a-z0-9]{2,7}$).{12,}", re.IGNORECASE)
# What may be the token of a share link, as Nextcloud, Dropbox, Google Drive and OneDrive make them.
_WORD = re.compile(r"(?P<marker>/(s|sh|d|f|fi|fo|shared?)/|[/=])(?P<secret>[\w!-]{10,})", re.ASCII)
_PLAIN = re.compile(r"[a-z_-]+|\d+")
_DIGEST = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")  # a commit, or a SHA-256
_HEXADECIMAL = re.compile(r"(?=.*[a-f])[0-9a-f-]{20,}")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_SHORT_KEY = re.compile(r"[\w-]{6,}")

# From a URL's host, the kind of secret and the secret, to what is written in its place.
_StandIn = Callable[[str, str, str], str]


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


def with_variables(url: str) -> str:
    """A password is given as it is typed. Elsewhere a value is given as it stands in the URL."""
    if unset := [name for name in VARIABLE.findall(url) if not os.environ.get(name)]:
        raise UserError(
            f"{url} needs {unset[0]}; set it in the environment, or for pods in cluster.secrets"
        )

    def with_login(login: re.Match[str]) -> str:
        return VARIABLE.sub(lambda name: quote(os.environ[name[1]], safe=""), login[0])

    return VARIABLE.sub(lambda name: os.environ[name[1]], _LOGIN.sub(with_login, url, count=1))


def refuse_secrets(params: Any, file_name: str) -> None:
    """`params` are all its values, since dvc.lock gets those of every variant."""
    strings = dict(_strings(params, []))
    variables = _Variables({name for text in strings.values() for name in VARIABLE.findall(text)})
    lines = [
        f"\n  {key}: {json.dumps(_replace_secrets(text, variables), ensure_ascii=False)}"
        for key, text in strings.items()
        if has_password(text)
    ]
    if lines:
        raise UserError(
            f"{file_name} has a password or token in a URL, which would be copied to dvc.lock and "
            f"history/. Write this in its place, and set the variable in the environment:"
            f"{''.join(lines)}\nOr put the user and password in ~/.netrc. "
            f"If a link has no password and anyone may have it, end it with {PUBLIC}"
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


class _Variables:
    """Names one for each secret. Two links to one host may differ in nothing else."""

    def __init__(self, taken: set[str]) -> None:
        self._taken, self._names = taken, dict[tuple[str, str], str]()

    def __call__(self, host: str, kind: str, secret: str) -> str:
        stem = re.sub(r"[^A-Z0-9]+", "_", f"{host}_{kind}".upper()).strip("_")
        stem = stem if stem[0].isalpha() else f"HOST_{stem}"
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        name = self._names.setdefault(
            (stem, secret), next(x for x in names if x not in self._taken)
        )
        self._taken.add(name)
        return f"${{{name}}}"


def _replace_secrets(text: str, stand_in: _StandIn) -> str:
    return _URL.sub(lambda url: url["scheme"] + _replace_in(url, stand_in), text)


def _replace_in(url: re.Match[str], stand_in: _StandIn) -> str:
    """Returns what follows its scheme."""
    login, kind = _USER_AND_PASSWORD.match(url["rest"]), "password"
    is_http = url["scheme"].lower().startswith("http")
    if not login and is_http:  # ssh://git@ is only a user
        login, kind = _TOKEN_AS_USER.match(url["rest"]), "token"
    address = url["rest"][login.end() :] if login else url["rest"]
    host = re.split(r"[:/?#]", address)[0]

    def replaced(found: re.Match[str], kind: str) -> str:
        if VARIABLE.fullmatch(found["secret"]):
            return found[0]
        before = found[0][: found.start("secret") - found.start()]
        return before + stand_in(host, kind, found["secret"])

    def parameter(found: re.Match[str]) -> str:
        name = unquote(found["name"])
        is_secret = _SECRET_NAME.search(name) or _LONG_KEY.fullmatch(found[0])
        return replaced(found, name) if is_secret else found[0]

    def token(found: re.Match[str]) -> str:
        return replaced(found, "share") if _is_token(found) else found[0]

    def key_beside_token(found: re.Match[str]) -> str:
        is_key = _SHORT_KEY.fullmatch(found["secret"]) and not _PLAIN.fullmatch(found["secret"])
        return replaced(found, found["name"]) if is_key else found[0]

    address = _PARAMETER.sub(parameter, address)
    sent, mark, fragment = address.partition("#")
    if is_http and mark + fragment != PUBLIC and (hidden := _WORD.sub(token, sent)) != sent:
        address = _PARAMETER.sub(key_beside_token, hidden) + mark + fragment
    if not login:
        return address
    if kind == "password" and login["secret"] in ("", "x-oauth-basic"):  # the user is the token
        if not VARIABLE.fullmatch(user := login["user"]):
            user = stand_in(host, "token", user)
        return f"{user}:{login['secret']}@{address}"
    return f"{replaced(login, kind).removesuffix('@')}@{address}"


def _is_token(found: re.Match[str]) -> bool:
    """It stands where share links have theirs, or it is too jumbled to be a name."""
    word = found["secret"]
    if _PLAIN.fullmatch(word) or _DIGEST.fullmatch(word):
        return False
    is_jumbled = len(_CHANGE_OF_KIND.findall(word)) >= max(6, len(word) / 5)
    return len(found["marker"]) > 1 or is_jumbled or bool(_HEXADECIMAL.fullmatch(word))
