"""How systems split text into words. Nothing but white space is lost."""

import regex

CLITIC = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\b"
WORD = regex.compile(
    rf"""{CLITIC}
    | \w+(?=(?i:n['’]t)\b)
    | \w+(?:(?:-|(?<=\d)[.,:/](?=\d)|(?!{CLITIC})['’])\w+)*
    | \.{{2,}} | -- | \S""",
    regex.VERBOSE,
)


def split_words(text: str, cased: bool) -> list[str]:
    words = WORD.findall(text.replace("’", "'"))
    return words if cased else [word.lower() for word in words]
