"""The `dosa` command. A command's module is imported only when it runs, so that `--help` is quick."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

cli = typer.Typer(
    help="DB Dosa: names the root cause on PostgreSQL and MySQL.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
knowledge = typer.Typer(help="Import and export the team's notes.", no_args_is_help=True)
cli.add_typer(knowledge, name="knowledge")

Host = Annotated[str, typer.Option(help="The address to listen on.")]


def _run(command: str, **options: object) -> None:
    """Run `dosa_bot.commands.<command>.run(settings, **options)`, whose result is the exit status."""
    import asyncio
    import logging

    from dosa_bot.errors import DosaError, Unexpected
    from dosa_bot.settings import load_settings

    is_debugging = False
    try:
        settings = load_settings()
        is_debugging = settings.dosa_log_level == "DEBUG"
        # A service's stderr is its log. Elsewhere a person reads it, and gets no tracebacks unasked.
        keeps_log = is_debugging or command in ("serve", "mcp")
        logging.basicConfig(
            level=logging.WARNING if keeps_log else logging.CRITICAL,
            format="%(asctime)s %(levelname)s %(name)s: %(message)s",
        )
        if keeps_log:
            # Ours only: the libraries' debug lines hold tokens and whole requests.
            logging.getLogger("dosa_bot").setLevel(settings.dosa_log_level)
        status = asyncio.run(import_module(f"dosa_bot.commands.{command}").run(settings, **options))
    except DosaError as error:
        sys.exit(f"dosa: {error}")
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit(130)
    except BrokenPipeError:
        raise  # Typer ends quietly, as `dosa ask --json | head` expects.
    except Exception:
        if is_debugging:
            raise
        sys.exit(f"dosa: {Unexpected()} DOSA_LOG_LEVEL=DEBUG prints it here.")
    sys.exit(status)


@cli.command()
def ask(
    text: Annotated[list[str], typer.Argument(help="A question, or a command such as `locks order-prd`.")],
    json: Annotated[bool, typer.Option("--json", help="Print the events, one a line.")] = False,
) -> None:
    """Ask one question."""
    _run("ask", text=" ".join(text), as_json=json)


@cli.command()
def chat() -> None:
    """Ask questions that build on each other."""
    _run("chat")


@cli.command()
def serve(port: Annotated[int, typer.Option(min=0, max=65535)] = 3000, host: Host = "127.0.0.1") -> None:
    """Run the Slack bot, its workers and the web console."""
    _run("serve", host=host, port=port)


@cli.command()
def mcp(
    server: Literal["perf", "aws", "datadog", "knowledge"],
    http: Annotated[
        int | None, typer.Option(metavar="PORT", min=1, max=65535, help="Serve HTTP instead of stdio.")
    ] = None,
    host: Host = "127.0.0.1",
    allow_writes: Annotated[bool, typer.Option("--allow-writes", help="Offer the tools that write.")] = False,
) -> None:
    """Run one MCP server alone, for any MCP client."""
    _run("mcp", name=server, host=host, port=http, allow_writes=allow_writes)


@cli.command()
def init() -> None:
    """Write a first dosa.yaml, .env and Slack app manifest."""
    _run("init")


@cli.command()
def doctor() -> None:
    """Check every connection, privilege and extension, and print the fixes."""
    _run("doctor")


@cli.command()
def grants(server: str) -> None:
    """Print the SQL that gives Dosa's account the least it needs."""
    _run("grants", server=server)


@cli.command()
def discover(
    region: Annotated[list[str] | None, typer.Option(help="Repeat it for several regions.")] = None,
    role_arn: Annotated[str | None, typer.Option(help="A role to assume, for another account.")] = None,
    write: Annotated[bool, typer.Option("--write", help="Add the missing entries to dosa.yaml.")] = False,
) -> None:
    """List an AWS account's databases as inventory entries."""
    _run("discover", regions=region or [], role_arn=role_arn, write=write)


@knowledge.command("import")
def import_document(
    file: Annotated[Path, typer.Argument(help="Markdown, text, PDF or PageIndex JSON.")],
    server: Annotated[str, typer.Option(help="The server that it is about, or _shared.")],
    pdf: Annotated[Path | None, typer.Option(help="The PDF that a PageIndex JSON file describes.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace a document of that name.")] = False,
    summarize: Annotated[bool, typer.Option("--summarize", help="Have Claude write summaries.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Accept the cost of summaries unasked.")] = False,
    author: Annotated[str | None, typer.Option(help="The commit's author.")] = None,
) -> None:
    """Make a file the document SERVER/<file's stem>."""
    options = {"replace": replace, "summarize": summarize, "yes": yes, "author": author}
    _run("knowledge_import", file=file, server=server, pdf=pdf, **options)


@knowledge.command("export")
def export_document(
    document: Annotated[str, typer.Argument(help="SERVER/NAME")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to stdout.")] = None,
) -> None:
    """Write a document as PageIndex JSON."""
    _run("knowledge_export", document=document, output=output)


@cli.command()
def demo() -> None:
    """Stage a lock chain on a throw-away PostgreSQL and ask about it."""
    _run("demo")


@cli.command("eval")
def evaluate(
    only: Annotated[str, typer.Option(metavar="NAME_PART", help="Only cases with this in their name.")] = "",
    yes: Annotated[bool, typer.Option("--yes", help="Accept the cost unasked.")] = False,
    json: Annotated[
        bool, typer.Option("--json", help="Print each case, then the total, one a line.")
    ] = False,
) -> None:
    """Score the configured model on staged incidents and data questions."""
    _run("eval", only=only, yes=yes, as_json=json)


def main() -> None:
    cli()
