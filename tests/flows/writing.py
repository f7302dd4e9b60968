from textwrap import dedent

from tests.harness import APP


def flow(commands, header=""):
    """Without a header of its own, the first command is on line 3."""
    return f"appId: {APP}\n{dedent(header).lstrip()}---\n{dedent(commands).lstrip()}\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


async def passes(phone, commands, header="", **arguments):
    return await phone.ok("run_flow", yaml=flow(commands, header), **arguments)


async def fails(phone, commands, header="", **arguments):
    return await phone.error("run_flow", yaml=flow(commands, header), **arguments)
