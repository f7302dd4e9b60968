"""The playbooks as MCP prompts."""

from mcp import MCPError, types

from podium_actors.errors import PodiumError
from podium_actors.frontends.playbooks import playbooks
from podium_actors.runtime.threads import offload


async def list_prompts(*_: object) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=book.name,
            description=book.description,
            arguments=[types.PromptArgument(**vars(argument)) for argument in book.arguments],
        )
        for book in (await offload(playbooks)).values()
    ]
    return types.ListPromptsResult(prompts=prompts)


async def get_prompt(_: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    books = await offload(playbooks)
    if not (book := books.get(params.name)):
        raise MCPError(types.INVALID_PARAMS, f"No such prompt. There are {', '.join(books)}.")
    try:
        text = book.prompt(params.arguments or {})
    except PodiumError as error:
        raise MCPError(types.INVALID_PARAMS, error.message) from None
    message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=text))
    return types.GetPromptResult(description=book.description, messages=[message])
