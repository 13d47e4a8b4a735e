"""The `redactloop` command."""

import sys


def main() -> None:
    # Hooks run `scrub` on every tool call, so it starts without the other commands' libraries.
    if sys.argv[1:2] == ["scrub"]:
        from redactloop.cli.scrub_command import main as scrub

        scrub(sys.argv[2:])
    else:
        from redactloop.cli.app import main as run_command

        run_command()


if __name__ == "__main__":
    main()
