"""Commands for sources that are downloaded."""

from teachback.cli.flags import AddCommand


def add_commands(add: AddCommand) -> None:
    pin = add("pin", "accept that a URL or a hub model has changed since it was first fetched")
    pin.add_argument("source", metavar="SOURCE", help="a URL or a model, as sources.lock has it")
    pin.add_argument(
        "--to",
        dest="digest",
        metavar="HASH",
        help="a file's SHA-256, or a model's commit (default: fetch it to find out)",
    )
