"""HTML's tags in text. Known ones only: "a < b", "<name>" and "</s>" are text."""

import re

_TAG = re.compile(
    r"</?(?:(?P<inline>a|b|i|u|em|sub|sup|code|font|span|small|strong)"
    r"|p|br|hr|h[1-6]|li|ol|ul|t[dhr]|div|img|ref|body|head|html|link|meta|style|table|title"
    r"|iframe|script)(?:\s[^<>]*=[^<>]*|\s?/)?>",
    re.IGNORECASE,
)


def has_tags(text: str) -> bool:
    return "<" in text and ("<!--" in text or bool(_TAG.search(text)))


def without_tags(text: str) -> str:
    return _TAG.sub(lambda tag: "" if tag["inline"] else " ", text)
