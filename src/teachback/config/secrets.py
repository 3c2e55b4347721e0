"""Keeps the credentials that an address may hold out of messages and out of MLflow."""

import re

_USER = re.compile(r"(?<=://)([^\s/:@]*):[^\s/]*@")
_TOKEN = re.compile(r"(?:(?<=http://)|(?<=https://))[^\s/:]+@")
_QUERY = re.compile(r"(://[^\s?\"']+\?)[^\s\"']+")


def has_password(text: str) -> bool:
    return bool(_USER.search(text) or _TOKEN.search(text))


def without_secrets(text: str) -> str:
    return _QUERY.sub(r"\1***", _USER.sub(r"\1:***@", _TOKEN.sub("***@", text)))
