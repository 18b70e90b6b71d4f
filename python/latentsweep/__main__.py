"""`python -m latentsweep` runs the binary, for an environment that is not on the PATH."""

import os
import sys

from ._binary import Target, find_binary

if __name__ == "__main__":
    binary = find_binary()
    os.execve(binary, [binary, *sys.argv[1:]], Target.of(None, None, None).environment())
