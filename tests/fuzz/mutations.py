"""Seeded damage to a parser's input. Whatever comes in, out comes a result or an expected error."""

import random
import re

from podium_actors.errors import Code, PodiumError

_TOKEN = re.compile(rb'"(?:[^"\\\n]|\\.)*"|-?\d+(?:\.\d+)?|\w+')
_ODD_BYTES = (b"\0", b"\x80", b"\x81\0", b"\xff" * 9 + b"\1", b"\r", b"\n", b"\xef\xbb\xbf")
_ODD_TOKENS = (
    *(b"null", b"true", b"[]", b"{}", b'""', b'"x"', b"[null]", b'{"a":[]}', b'"\\ud800"'),
    *(b"0", b"-1", b"0.5", b"1e999", b"NaN", b"9" * 20, b"9" * 5000, b"", "²٣".encode()),
)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 5))):
        at, span = rng.randrange(max(1, len(data))), rng.randrange(1, 40)
        match rng.randrange(10):
            case 0:
                data[at : at + 1] = rng.randbytes(1)
            case 1:
                data[at : at + 1] = rng.choice(_ODD_BYTES)
            case 2:
                del data[at : at + span]
            case 3:
                data[at:at] = data[at : at + span] * rng.randrange(1, 90)
            case 4:
                data[at:at] = rng.randbytes(span)
            case 5:
                del data[at:]
            case _:  # keeps the syntax, so that the damage gets past the first check
                if tokens := [token.span() for token in _TOKEN.finditer(data)]:
                    data[slice(*rng.choice(tokens))] = rng.choice(_ODD_TOKENS)
    return bytes(data)


def fuzzer(rounds):
    def fuzz(parse, *seeds, refusals=()):
        """`refusals` are the errors, beside ours, that the parser's callers turn into ours."""
        rng = random.Random(7)
        for seed in seeds:
            parse(seed)
        for seed in rng.choices(seeds, k=rounds):
            text = isinstance(seed, str)
            case = mutated(seed.encode() if text else seed, rng)
            try:
                parse(case.decode(errors="replace") if text else case)
            except refusals:
                continue
            except Exception as error:
                if not isinstance(error, PodiumError) or error.code is Code.INTERNAL:
                    error.add_note(f"from {case[:3000]!r}")
                    raise

    return fuzz
