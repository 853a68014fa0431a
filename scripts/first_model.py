"""Part of `make run`: fetches the small model, where a server with these flags would only quote."""

import asyncio
import sys
from contextlib import closing

from agent_smith.cli.arguments import overrides, parse
from agent_smith.cli.output import tell
from agent_smith.cli.pulling import offer_larger, pull
from agent_smith.config import default_data_dir, load_config
from agent_smith.errors import SmithError
from agent_smith.providers.builtin.recommended import SMALL
from agent_smith.providers.catalogue import Catalogue
from agent_smith.store import open_database


async def lacks_model(catalogue: Catalogue) -> bool:
    try:
        return await catalogue.lacks_model()
    finally:
        await catalogue.close()


def main() -> None:
    args = parse(["--serve", *sys.argv[1:]])
    try:
        config = load_config(args.config, overrides(args))
        with closing(
            open_database((args.data_dir or default_data_dir()).expanduser().absolute(), config.database)
        ) as database:
            catalogue = Catalogue(config, database)
            catalogue.prefer(args.provider, args.model)
            if config.offline or not asyncio.run(lacks_model(catalogue)):
                return
    except SmithError:  # the server reports it next
        return
    tell("There is no model to answer with yet, so a small one is fetched.")
    try:
        offer_larger(pull(SMALL.source, offline=False))
    except SmithError as error:
        tell(str(error), "Until there is a model, answers quote your documents.")


if __name__ == "__main__":
    main()
