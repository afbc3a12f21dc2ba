"""`python -m musicrnn` is the `musicrnn` command."""

from musicrnn.cli import main

if __name__ == "__main__":
    main(prog_name="musicrnn")
