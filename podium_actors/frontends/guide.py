"""`podium-actors guide`: how an agent works with the tools, and the playbooks."""

import argparse

from podium_actors.frontends.playbooks import playbooks
from podium_actors.frontends.terminal.text import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("playbook", nargs="?", choices=list(playbooks()), help="print this one")


def run(args: argparse.Namespace) -> int:
    if args.playbook:
        book = playbooks()[args.playbook]
        say(f"{book.description}\n\n{book.procedure.rstrip()}")
        return 0
    from podium_actors.tools.catalogue import TOOLS, instructions  # noqa: PLC0415 - heavy

    index = "\n".join(f"- {book.name}: {book.description}" for book in playbooks().values())
    say(
        f"{instructions(TOOLS)}\nWithout MCP, `podium-actors call TOOL` calls any tool.\n\n"
        f"Playbooks, as MCP prompts or from `podium-actors guide NAME`:\n{index}"
    )
    return 0
