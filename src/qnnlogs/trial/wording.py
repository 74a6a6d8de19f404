"""What a trial says comes from kb/tables/words/trial.toml."""

from qnnlogs.kb.words import words


def say(section: str, key: str, /, **values: object) -> str:
    """A model's names can hold anything, so only line breaks stay of what is not printable."""
    text: str = words("trial")[section][key].format(**values)
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)
