"""Writes small .riv files of our own, which Rive's runtime loads and plays."""

import struct

NUMBER, TRIGGER, BOOLEAN = 56, 58, 59


def varuint(number):
    high, low = divmod(number, 128)
    return bytes([low | 128]) + varuint(high) if high else bytes([low])


def value(of):
    if isinstance(of, str):
        of = of.encode()
    if isinstance(of, bytes):
        return varuint(len(of)) + of
    return struct.pack("<f", of) if isinstance(of, float) else varuint(of)


def thing(type_key, properties=None):
    pairs = (varuint(key) + value(of) for key, of in (properties or {}).items())
    return varuint(type_key) + b"".join(pairs) + b"\0"


def riv(*things, major=7, listed=None):
    """`listed` is the table of contents: kinds by key."""
    kinds = list((listed or {}).values())
    words = (
        struct.pack("<I", sum(kind << 2 * i for i, kind in enumerate(kinds[at : at + 4])))
        for at in range(0, len(kinds), 4)
    )
    contents = b"".join(map(varuint, listed or ())) + b"\0" + b"".join(words)
    return b"RIVE" + varuint(major) + b"\0\0" + contents + thing(23) + b"".join(things)


def artboard(name, view_model=None):
    bound = {} if view_model is None else {583: view_model}
    return thing(1, {4: name, 7: 100.0, 8: 100.0, **bound})


def view_model(name, **properties):
    types = {"number": 431, "string": 443, "boolean": 448, "trigger": 502, "color": 440}
    return thing(435, {557: name}) + b"".join(
        thing(types[type_], {557: key}) for key, type_ in properties.items()
    )


def machine(name, inputs, wiring=b""):
    states = thing(62) + thing(64) + thing(63) + thing(65, {151: 3}) + thing(61, {149: 0})
    declared = b"".join(thing(type_, {138: key}) for key, type_ in inputs.items())
    return thing(53, {55: name}) + declared + thing(57) + states + wiring


def game(inputs=None, *, run="title", second_machine=None, restless=False):
    """The first input, a trigger, goes between the states Idle and Won; Won reports `won`.

    No other input does anything. A restless game goes back and forth by itself.
    """
    inputs = inputs or {"win": TRIGGER, "muted": BOOLEAN, "level": NUMBER}

    def transition(to):
        if restless:  # after 30 ms
            return thing(65, {151: to, 152: 4, 160: 30})
        return thing(65, {151: to}) + thing(68, {155: 0})

    wiring = transition(4) + thing(61, {149: 1}) + thing(169, {392: 1}) + transition(3)
    return riv(
        view_model("Player", score="number", nick="string", tint="color"),
        artboard("Game", view_model=0),
        thing(128, {4: "won", 5: 0}),
        thing(134, {5: 0}),
        thing(137, {5: 2}),
        thing(135, {4: run, 5: 2, 272: 3, 268: "Hello"}),
        thing(31, {55: "Idle"}),
        thing(31, {55: "Won"}),
        machine("Main", inputs, wiring),
        machine("Side", second_machine) if second_machine else b"",
    )


# Bodies of about n bytes, in the shapes that cost a reader most.
SWOLLEN = {
    "empty objects": lambda n: thing(2) * (n // 2),
    "one endless object": lambda n: b"\2" + b"\5\1" * (n // 2) + b"\0",
    "objects just too long to skip": lambda n: (b"\2" + b"\5\1" * 65 + b"\0") * (n // 132),
    "elements": lambda n: thing(135, {4: "ab"}) * (n // 7),
}
