"""The commands' flags. Those for settings are made from the one settings model."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from regdiag.errors import did_you_mean
from regdiag.settings import FORMATS, OPTIONS, flag
from regdiag.version import VERSION
from regdiag.words import sentence

TABLE = (
    "CSV or TSV (also compressed), Parquet, Feather, xlsx or JSON Lines; a folder or a quoted pattern of Parquet or CSV"
    " files; - is CSV on standard input"
)
READING = "actual predicted time split where sep decimal encoding date_format sheet".split()
SAVED = "a saved report: its .json or its .pdf"


def parse(arguments: Sequence[str] | None) -> tuple[str, dict[str, Any]]:
    """The command's name and its keywords. Flags that were not given are absent."""
    parser = ArgumentParser(
        prog="regdiag",
        description="Residual diagnostics for regression models: why a model is off, where, and what a fix would gain.",
        epilog="Exit status: 0 when written, 1 when written and a gate failed, 2 when it could not be made.",
    )
    parser.add_argument("--version", action="version", version=f"regdiag {VERSION}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, about: str, usage: str) -> ArgumentParser:
        texts: Any = {"help": about, "description": f"{sentence(about)}.", "usage": f"regdiag {name} {usage}"}
        return commands.add_parser(name, prog=f"regdiag {name}", argument_default=SUPPRESS, allow_abbrev=False, **texts)

    report = command("report", "write the report for a table of predictions", "FILE [settings]")
    report.add_argument("file", metavar="FILE", type=Path, help=TABLE)
    _add_saving(report)
    _add_settings(report)

    compare = command("compare", "rank every model in one table", "FILE [settings]")
    compare.add_argument("file", metavar="FILE", type=Path, help=TABLE)
    _add_saving(compare)
    _add_settings(compare)

    diff = command("diff", "compare two saved reports", "OLD NEW [--format text|md|json]")
    for name in ("old", "new"):
        diff.add_argument(name, metavar=name.upper(), type=Path, help=SAVED)
    diff.add_argument("--format", dest="kind", choices=("text", "md", "json"), help="default: text")

    verify = command("verify", "try a saved report's hypotheses on new rows", "SAVED FILE [settings]")
    verify.add_argument("saved", metavar="SAVED", type=Path, help=SAVED)
    verify.add_argument("file", metavar="FILE", type=Path, help=TABLE)
    verify.add_argument("--format", dest="kind", choices=("text", "md", "json"), help="default: text")
    _add_settings(verify, only=READING)

    render = command("render", "rebuild the documents from a saved report, without the data", "SAVED [options]")
    render.add_argument("saved", metavar="SAVED", type=Path, help=SAVED)
    _add_saving(render)
    _add_settings(render, only=("out", "templates"))
    about = "print the Markdown and write nothing, for git's textconv"
    render.add_argument("--print", dest="to_stdout", action="store_true", help=about)

    history = command("history", "show every saved version of one model, and write history.html", "FOLDER")
    history.add_argument("folder", metavar="FOLDER", type=Path, help="the model's folder, such as reports/demand")

    init = command("init", "write a commented regdiag.toml that fits this table", "FILE [settings]")
    init.add_argument("file", metavar="FILE", type=Path, help=TABLE)
    _add_settings(init)

    serve = command("serve", "give the same report over HTTP", "[--host HOST] [--port PORT] [--out FOLDER]")
    serve.add_argument("--host", help="default: 127.0.0.1; any other address needs a token in REGDIAG_TOKEN")
    serve.add_argument("--port", type=int, help="default: 8000")
    _add_settings(serve, only=("out", "templates"))

    known, unknown = parser.parse_known_args(arguments)
    given = vars(known)
    name = given.pop("command")
    if name != "compare" and "predicted" in given:
        given["predicted"], *others = dict.fromkeys(given["predicted"])
        if others:
            commands.choices[name].error("--predicted is given twice. Name one, or rank them with regdiag compare.")
    if unknown:
        flags = [word.strip("[],") for word in commands.choices[name].format_help().split() if word.startswith("--")]
        hint = did_you_mean(unknown[0].partition("=")[0], flags) if unknown[0].startswith("-") else ""
        hint = hint or (
            " To read several files, quote their pattern." if "file" in given and Path(unknown[0]).is_file() else ""
        )
        commands.choices[name].error(f"cannot use {unknown[0]!r}.{hint}")
    return name, given


def _add_saving(parser: ArgumentParser) -> None:
    about = f"default: {','.join(FORMATS)}; the JSON is always written"
    parser.add_argument("--format", dest="formats", action="append", metavar="LIST", help=about)
    parser.add_argument("--force", action="store_true", help="replace a saved version that differs")


def _add_settings(parser: ArgumentParser, only: Sequence[str] = ()) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: regdiag.toml in this folder; flags win")
    group: Any = parser
    for name, option in OPTIONS.items():
        if only and name not in only:
            continue
        if option.heading and not only:
            group = parser.add_argument_group(option.heading)
        about = option.help.replace("%", "%%") + ("; repeatable" if option.is_repeated and name != "bounds" else "")
        about += "; repeatable" if name == "predicted" and parser.prog.endswith("compare") else ""
        options: dict[str, Any] = {"metavar": option.value or name.rpartition("_")[2].upper()}
        if option.python == "bool":
            options = {"action": BooleanOptionalAction}
        elif option.is_repeated or name == "predicted":
            options |= {"action": "extend", "nargs": 2 if name == "bounds" else 1}
        group.add_argument(flag(name), dest=name, help=about, **options)
