"""The checksums of personal numbers. Each takes just a number's capitals and digits."""

_VERHOEFF_STEP = (1, 5, 7, 6, 2, 8, 3, 0, 9, 4)


def luhn(number: str) -> bool:
    digits = enumerate(map(int, reversed(number)))
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in digits) % 10 == 0


def iban(number: str) -> bool:
    moved = number[4:] + number[:4]
    remainder = int("".join(str(int(character, 36)) for character in moved)) % 97
    return remainder == 1 and "02" <= number[2:4] <= "98"


def verhoeff(number: str) -> bool:
    """A product in the symmetries of a pentagon: 0 to 4 are turns, and 5 to 9 reflections."""
    product = 0
    for place, digit in enumerate(map(int, reversed(number))):
        for _ in range(place % 8):
            digit = _VERHOEFF_STEP[digit]
        turn = (product + digit if product < 5 else product - digit) % 5
        product = turn + 5 * ((product < 5) != (digit < 5))
    return product == 0


def cpf(number: str) -> bool:
    def check_digit(length: int) -> str:
        weighted = sum(int(d) * (length + 1 - place) for place, d in enumerate(number[:length]))
        return str(weighted * 10 % 11 % 10)

    return number[9:] == check_digit(9) + check_digit(10)


def dni(number: str) -> bool:
    return number[-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(number[:-1]) % 23]
