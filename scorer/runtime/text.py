"""Text from files, made safe to show."""


def printable(text: str) -> str:
    """Spell out the characters that could drive a terminal, or hide in a page."""
    if text.isprintable():
        return text
    return "".join(
        letter if letter.isprintable() or letter == "\xa0" else ascii(letter)[1:-1]
        for letter in text
    )
