"""`python -m pangrad` is the `pangrad` command."""

import sys

from pangrad.cli import main

if __name__ == "__main__":
    sys.exit(main())
