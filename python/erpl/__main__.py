"""`python -m erpl` is the command `erpl`."""

from erpl._cli import main

raise SystemExit(main())
