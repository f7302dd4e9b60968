import sys

from podium_actors.frontends.cli import main

sys.exit(main())
