"""`python -m irisdoor`."""

from irisdoor.cli import main

main()
