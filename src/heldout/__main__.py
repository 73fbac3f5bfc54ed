"""`python -m heldout`."""

from heldout._cli.main import main

if __name__ == "__main__":
    main()
