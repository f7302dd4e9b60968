"""`podium-actors guide`: how an agent works with the tools, and the playbooks."""

import argparse
import sys

from podium_actors.frontends.playbooks import playbooks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("playbook", nargs="?", choices=list(playbooks()), help="print this one")


def run(args: argparse.Namespace) -> int:
    if args.playbook:
        book = playbooks()[args.playbook]
        sys.stdout.write(f"{book.description}\n\n{book.procedure}")
        return 0
    from podium_actors.tools.catalogue import TOOLS, instructions  # noqa: PLC0415 - heavy

    index = "".join(f"- {book.name}: {book.description}\n" for book in playbooks().values())
    sys.stdout.write(
        f"{instructions(TOOLS)}\nWithout MCP, `podium-actors call TOOL` calls any tool.\n\n"
        f"Playbooks, as MCP prompts or from `podium-actors guide NAME`:\n{index}"
    )
    return 0
