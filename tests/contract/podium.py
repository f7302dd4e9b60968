"""A client that knows only podium's contract, and holds both calls and answers to it."""

from collections import defaultdict

from tests.harness import Caller


def missing_keys(value, path, shapes, at=""):
    """What `value` lacks of one promise in the contract's notation, such as `a[]?.b:Shape`."""
    path, _, shape = path.partition(":")
    step, _, rest = path.partition(".")
    key = step.strip("[]?")
    if not isinstance(value, dict) or key not in value:
        return [] if "?" in step else [at + key]
    if "[]" in step and not isinstance(value[key], list):
        return [f"{at}{key} as a list"]
    promises = [f"{rest}:{shape}"] if rest else shapes[shape].get("keys", ()) if shape else ()
    return [
        lack
        for item in (value[key] if "[]" in step else [value[key]])
        if item is not None
        for promise in promises
        for lack in missing_keys(item, promise, shapes, f"{at}{key}.")
    ]


class PodiumClient(Caller):
    """`used` has each tool's arguments so far, and `broken` every promise that was not kept."""

    def __init__(self, server, contract):
        self.server = server
        self.tools = {tool["name"]: tool for tool in contract["tools"]}
        self.shapes = contract["shapes"]
        self.used = defaultdict(set)
        self.broken = []

    async def call(self, tool, /, **arguments):
        promised = self.tools[tool]
        assert set(arguments) <= {a["name"] for a in promised["args"]}, tool
        assert set(arguments) >= {a["name"] for a in promised["args"] if a["required"]}, tool
        self.used[tool] |= set(arguments)
        payload, is_error = await self.server.call(tool, **arguments)
        for path in () if is_error else promised["result"]:
            lacks = dict.fromkeys(missing_keys(payload, path, self.shapes))
            self.broken += [f"{tool}({arguments}) lacks {key}" for key in lacks]
        return payload, is_error

    async def text(self, tool):
        self.used[tool] |= set()
        answer = await self.server.request("tools/call", {"name": tool, "arguments": {}})
        return answer["result"]["content"][0]["text"]

    def unused(self):
        """The tools that were never called, and the arguments that were never given."""
        return [name for name in self.tools if name not in self.used] + [
            f"{name}.{argument['name']}"
            for name, used in self.used.items()
            for argument in self.tools[name]["args"]
            if argument["name"] not in used
        ]
