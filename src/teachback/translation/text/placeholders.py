"""The grammars of placeholders, under the names that gettext gives them: `c` for `c-format`."""

import regex

BRACES = r"\{(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"  # four deep

_POSITION = r"(?:\d++\$)?"
_AMOUNT = rf"(?:\d++|\*{_POSITION})"
SIZES = rf"{_AMOUNT}?(?:\.{_AMOUNT}?)?"  # printf's width and precision
C_CONVERSION = r"(?:(?:hh?|ll?|[LqjzZt]|I64)?[diouxXeEfFgGaAcCsSpnmb@]|<PRI\w{2,12}>)"
APPLE_PLURAL = rf"%{_POSITION}#@\w++@"


def _printf(conversion: str, flags: str = "", argument: str = _POSITION) -> str:
    return rf"%%|%{argument}[-+ #0{flags}]*+{SIZES}{conversion}"


_C = _printf(C_CONVERSION, flags="'I")
_ANY_LETTER = _printf("[hlL]?[A-Za-z]")
_IN_BRACES = rf"\{{\{{|\}}\}}|{BRACES}"
_NUMBERED = r"%\d++"
_TILDE = r"~(?:[-+]?\d++|'.|[vV#,:@])*+."
_GRAMMARS = {
    name: regex.compile(grammar, regex.DOTALL)
    for names, grammar in {
        "c": _C,
        "objc": f"{APPLE_PLURAL}|{_C}",
        "python": _printf("[hlL]?[diouxXeEfFgGcrsa]", argument=r"(?:\([^()]*+\))?"),
        "javascript": _printf("[csbdoxXfjI]", flags="I"),
        "php": rf"%%|%{_POSITION}(?:[-+ 0]|'.){{0,8}}+{SIZES}l?[bcdeEfFgGhHosuxX]",
        "java-printf": _printf("(?:[tT][A-Za-z]|[A-Za-z])", ",(", rf"(?:<|{_POSITION})"),
        "go": _printf(r"(?:\[\d++\])?[A-Za-z]", argument=r"(?:\[\d++\])?"),
        "ruby": r"%\{\w++\}|" + _printf("[A-Za-z]", argument=rf"(?:<\w++>|{_POSITION})"),
        "object-pascal": _printf("[A-Za-z]", argument=r"(?:[\d*]*+:)?"),
        "gcc-internal": "%[<>']|" + _printf(r"(?:ll?|[wzt])?[A-Za-z]", flags="q"),
        "boost": rf"%\d++%|%\|[^|%]*+\||{_C}",
        "awk d elisp gfc-internal librep lua modula2 perl sh-printf tcl": _ANY_LETTER,
        "python-brace csharp c++ rust": _IN_BRACES,
        "java": f"''|{BRACES}",
        "perl-brace": r"\{[A-Za-z_]\w*+\}",
        "sh": r"\$(?:[A-Za-z_][A-Za-z\d_]*+|\{[A-Za-z_][A-Za-z\d_]*+\})",
        "qt": r"%L?\d\d?",
        "qt-plural": r"%L?n",
        "kde kde-kuit": _NUMBERED,
        "smalltalk ycp": r"%[%1-9]",
        "lisp scheme": _TILDE,
    }.items()
    for name in names.split()
}


def placeholders(text: str, format: str) -> list[tuple[int, int]]:
    """The start and end of each, in order. Escapes such as %% count, as they must come back too.

    An unknown format has none.
    """
    grammar = _GRAMMARS.get(format)
    return [each.span() for each in grammar.finditer(text)] if grammar else []
