from podium_actors.tools.declaration import Toolset

tools = Toolset("flows")
