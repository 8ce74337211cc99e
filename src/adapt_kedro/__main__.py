"""The `adapt-kedro` command: `kedro run` for an installed package, in any folder."""

from kedro.framework.cli.project import run
from kedro.framework.project import configure_project


def main() -> None:
    configure_project("adapt_kedro")
    run(prog_name="adapt-kedro")


if __name__ == "__main__":
    main()
