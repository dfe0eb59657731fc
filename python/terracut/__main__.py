"""The terracut command, with bags and clusters."""

import os
import sys

from terracut import _core
from terracut.commands import Extensions


def main() -> None:
    sys.exit(_core.run_program([os.fsencode(argument) for argument in sys.argv[1:]], Extensions()))


if __name__ == "__main__":
    main()
