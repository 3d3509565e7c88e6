"""Our options, which are plain data, as click's."""

import inspect
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import click
from click.core import ParameterSource

from waitfor.core.errors import UsageError
from waitfor.core.options import Option

QUIET = Option("quiet", "Print failures only.", short="q")
VERBOSE = Option("verbose", "Print every look.", short="v")
GITHUB = Option("github", "Add GitHub Actions annotations, a step summary and step outputs.")


class SectionedCommand(click.Command):
    """Its help has a heading for each kind of option."""

    def __init__(
        self,
        name: str,
        help: str,
        usage: str,
        sections: Mapping[str, Sequence[Option]],
        callback: Callable[..., int],
        **context: Any,
    ) -> None:
        self._usage = usage
        self._sections = {
            title: [_as_click(option) for option in options] for title, options in sections.items()
        }
        options = [option for section in self._sections.values() for option in section]
        # Not a name that an option's key can be.
        words = click.Argument(["_words"], nargs=-1)
        super().__init__(name, context, callback, [words, *options], help=_keeping_examples(help))

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [self._usage]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, options in self._sections.items():
            if rows := [row for option in options if (row := option.get_help_record(ctx))]:
                with formatter.section(title):
                    formatter.write_dl(rows)


@contextmanager
def blaming_the_environment() -> Iterator[None]:
    """Say so when the option that a usage error names was not typed, but came from a variable."""
    try:
        yield
    except UsageError as error:
        context = click.get_current_context()
        notes = [
            f" {option.opts[0]} came from {option.envvar}."
            for option in context.command.params
            if context.get_parameter_source(option.name or "") is ParameterSource.ENVIRONMENT
            and option.opts[0] in str(error)
        ]
        raise UsageError(str(error) + "".join(notes)) from None


def check_loudness(values: Mapping[str, Any]) -> None:
    if values["quiet"] and values["verbose"]:
        raise UsageError("give --quiet or --verbose, not both.")


def _as_click(option: Option) -> click.Option:
    from_environment = option.identity or option.name in ("timeout", "interval")
    variable = f"WAITFOR_{option.key.upper()}" if from_environment else None
    notes = (" May be repeated." if option.multiple else "") + (f" [{variable}]" if variable else "")
    single = bool(option.metavar) and not (option.multiple or from_environment)
    return click.Option(
        [f"--{option.name}", *([f"-{option.short}"] if option.short else [])],
        is_flag=not option.metavar,
        metavar=option.metavar or None,
        multiple=option.multiple or single,
        callback=_only_value if single else None,
        envvar=variable,
        help=option.help + notes,
    )


def _only_value(context: click.Context, option: click.Parameter, values: Sequence[str]) -> str | None:
    """click would keep the last, and dropping a condition could end in a false ready."""
    if len(set(values)) > 1 and not context.resilient_parsing:
        raise UsageError(f"{option.opts[0]} takes one value, and was given {len(values)}.")
    return values[0] if values else None


def _keeping_examples(help: str) -> str:
    """click refills each paragraph, unless it starts with a backspace."""
    parts = inspect.cleandoc(help).split("\n\n")
    examples = [part.lstrip().startswith("waitfor ") for part in parts]
    return "\n\n".join(
        "\b\n" + textwrap.indent(textwrap.dedent(part), "  ") if example else part
        for part, example in zip(parts, examples, strict=True)
    )
