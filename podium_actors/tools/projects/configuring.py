"""The body of `project`, loaded on first use."""

import json

from podium_actors.automation.confinement import confine_path
from podium_actors.automation.saved.project import init_project, load_project, set_key
from podium_actors.errors import invalid
from podium_actors.formats.project_config import filled_in, no_such_key, value_at
from podium_actors.formats.variables import placeholder
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.paging import PAGE_BYTES
from podium_actors.tools.projects.forms import TOO_LONG, Configured, OfProject


async def configure(args: OfProject, ctx: Context) -> Configured:
    settings, key = ctx.host.settings, args.key
    if args.action == "init":
        folder = user_path(args.project or "")
        made, wrote = await offload(lambda: init_project(folder, settings.environ), owner="project")
        return Configured(path=str(made.config_path), flows_dir=str(made.flows_dir), files=wrote)
    project = await load_project(settings, args.project)
    project.require_chosen()
    if key and args.value is not None:
        await confine_path(project.config_path, settings, written=True)
        value, before = args.value, project
        project = await offload(lambda: set_key(before, key, value, new=args.new), owner="project")
    shown = filled_in(project.written)
    if isinstance(shown["vars"], dict):
        shown["vars"] = {name: placeholder(name) for name in shown["vars"]}
    result = Configured(path=str(project.config_path), key=key)
    try:
        found = value_at(shown, key) if key else shown
    except KeyError:
        raise invalid(no_such_key(shown, key or ""), "Give one of them, or none.") from None
    if len(json.dumps(found)) > PAGE_BYTES:
        result.next = [TOO_LONG]
    elif key:
        result.value = found
    else:
        result.config, result.flows_dir = found, str(project.flows_dir)
    return result
