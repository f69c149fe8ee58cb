"""Takes what can be a secret out of DuckDB's messages, and keeps the diagnosis."""

import re
from itertools import pairwise

import duckdb

_CONSTANTS = (duckdb.token_type.string_const, duckdb.token_type.numeric_const)
_UNQUOTED_SECRET = re.compile(r'(?i)(?:secret|passw\w*|token|key\w*)[\s=]+("[^"]*"|\w+)')
_QUOTED_OR_WORD = re.compile(r"""(?<!\w)".*?"(?!\w)|(?<!\w)'.*?'(?!\w)|\S+""", re.DOTALL)
# A URL or a connection string may get its password from elsewhere, such as a stored secret.
_ADDRESS = re.compile(r"(?i)://|(passw\w*|pwd|secret|token|key)\s*=")
# Long or odd enough not to occur by chance within another word.
_DISTINCTIVE = re.compile(r"\w{8,}|(?=.*\d)\w{4,}")


def values_in(script: str) -> list[str]:
    """The strings and numbers of some statements, and whatever follows a word like `password`."""
    code, tokens = script.encode(), duckdb.tokenize(script)
    spans = pairwise([*tokens, (len(code), None)])
    constants = [
        code[start:end].decode() for (start, kind), (end, _) in spans if kind in _CONSTANTS
    ]
    return constants + _UNQUOTED_SECRET.findall(script)


def censored(message: str, secrets: list[str]) -> str:
    """A message without the statement that it shows, addresses, and the words of `secrets`."""
    words = set(re.findall(r"\w+", " ".join(secrets).casefold()))
    # Keywords such as `in` occur in DuckDB's own sentences, so they are hidden only within quotes.
    unusual = {word for word in words if not _is_keyword(word)}
    parts = [word for word in unusual if _DISTINCTIVE.fullmatch(word)]

    def censor(match: re.Match[str]) -> str:
        text = match[0].casefold()
        is_known = (words if text[0] in "'\"" else unusual) & set(re.findall(r"\w+", text))
        is_secret = is_known or _ADDRESS.search(text) or any(part in text for part in parts)
        return "..." if is_secret else match[0]

    return _QUOTED_OR_WORD.sub(censor, message.split("\nLINE ")[0].strip())


def _is_keyword(word: str) -> bool:
    return duckdb.tokenize(word) == [(0, duckdb.token_type.keyword)]
