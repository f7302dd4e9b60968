"""`codesign` and `security`, as far as they tell who signs what."""

import hashlib
import ssl

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.bundles import read_bundle
from podium_actors.sandbox.ios.faults import Identity
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.programs import Invocation

INTEGER, BITS, OID, UTF8, UTC_TIME, SEQUENCE, SET = 2, 3, 6, 12, 23, 48, 49
COMMON_NAME, ORGANISATION, UNIT = 3, 10, 11


async def codesign(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:])
    if len(arguments.operands) != 1:
        raise ProgramError("Usage: codesign -d [options] path", 2)
    name = arguments.operands[0]
    if not (path := call.path(name)).exists():
        raise ProgramError(f"{name}: No such file or directory")
    if not (bundle := read_bundle(path)):
        raise ProgramError(f"{name}: bundle format unrecognized, invalid, or unsuitable")
    if not bundle.signed:
        raise ProgramError(f"{name}: code object is not signed at all")
    if any(option.startswith(("-d", "--display")) for option, _ in arguments.options):
        signers = [each.name for each in mac.toolchain.identities if each.team == bundle.team]
        lines = [
            f"Executable={path / path.stem}",
            f"Identifier={bundle.id}",
            "Format=app bundle with Mach-O thin (arm64)",
            "Signature size=4790" if bundle.team else "Signature=adhoc",
            *(f"Authority={signer}" for signer in signers[:1]),
            f"TeamIdentifier={bundle.team or 'not set'}",
        ]
        call.err("\n".join(lines) + "\n")
    return 0


async def security(mac: Mac, call: Invocation) -> int:
    arguments, identities = Arguments(call.argv[1:], ("-c",)), mac.toolchain.identities
    match arguments.operands[:1]:
        case ["find-identity"]:
            for number, identity in enumerate(identities, start=1):
                digest = hashlib.sha1(_certificate(identity), usedforsecurity=False).hexdigest()
                call.out(f'  {number}) {digest.upper()} "{identity.name}"\n')
            call.out(f"     {len(identities)} valid identities found\n")
        case ["find-certificate"]:
            found = [each for each in identities if arguments.value("-c") in each.name]
            if not found and not arguments.has("-a"):
                missing = "The specified item could not be found in the keychain."
                raise ProgramError(f"security: SecKeychainSearchCopyNext: {missing}", 44)
            for identity in found if arguments.has("-a") else found[:1]:
                call.out(ssl.DER_cert_to_PEM_cert(_certificate(identity)))
        case _:
            raise ProgramError(f'security: unknown command "{"".join(arguments.operands[:1])}"', 2)
    return 0


def _der(tag: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    size = len(body).to_bytes(max(1, (len(body).bit_length() + 7) // 8))
    return bytes([tag]) + (size if len(body) < 128 else bytes([128 + len(size)]) + size) + body


def _name(parts: dict[int, str]) -> bytes:
    pairs = (
        _der(SEQUENCE, _der(OID, bytes([85, 4, kind])), _der(UTF8, text.encode()))
        for kind, text in parts.items()
    )
    return _der(SEQUENCE, *(_der(SET, pair) for pair in pairs))


def _certificate(identity: Identity) -> bytes:
    """Well-formed X.509 whose key and signature are zeros. As Apple's, its issuer has an OU too."""
    ed25519 = _der(SEQUENCE, _der(OID, bytes([43, 101, 112])))
    signed = _der(
        SEQUENCE,
        _der(0xA0, _der(INTEGER, b"\2")),
        _der(INTEGER, b"\1"),
        ed25519,
        _name({COMMON_NAME: "Sandbox Certification Authority", UNIT: "G3"}),
        _der(SEQUENCE, _der(UTC_TIME, b"250101000000Z"), _der(UTC_TIME, b"490101000000Z")),
        _name(
            {COMMON_NAME: identity.name, UNIT: identity.team, ORGANISATION: identity.organisation}
        ),
        _der(SEQUENCE, ed25519, _der(BITS, bytes(33))),
    )
    return _der(SEQUENCE, signed, ed25519, _der(BITS, bytes(65)))
