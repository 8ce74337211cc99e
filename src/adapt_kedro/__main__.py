"""The `adapt-kedro` command, which works in any folder."""

import os

from adapt_kedro.runs.startup import collect_garbage_seldom


def main() -> None:
    collect_garbage_seldom()
    from adapt_kedro.runs.config import conf_source

    # Kedro reads this on import, and otherwise logs to stdout.
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(conf_source() / "logging.yml"))
    from kedro.framework.project import configure_project

    from adapt_kedro.cli import adapt_kedro

    configure_project("adapt_kedro")
    adapt_kedro(prog_name="adapt-kedro")


if __name__ == "__main__":
    main()
