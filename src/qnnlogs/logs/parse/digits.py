"""A line with each digit made a zero is its template. Lines with one template share most of their work."""

DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")
# To split a line into its words, in lower case.
LETTERS_ONLY = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()


def mask_digits(line: bytes) -> bytes:
    return line.translate(DIGITS_AS_ZERO)


def masked(text: str) -> str:
    # By way of bytes, which translate many times faster.
    return text.encode(errors="replace").translate(DIGITS_AS_ZERO).decode()
