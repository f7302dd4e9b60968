"""`python -m podium_actors.frontends.daemon SOCKET ANDROID SIMULATORS`, as a command starts it."""

import os
import sys

from podium_actors.frontends.daemon.address import build

if __name__ == "__main__":
    if os.fork():  # while there is no thread and no system framework to break
        os._exit(0)
    begun_as = build()  # an upgrade during the imports must leave this one looking old

    from podium_actors.frontends.serving import lasting_imports

    with lasting_imports():
        from podium_actors.frontends.daemon.server import main
    main(begun_as, *sys.argv[1:])
