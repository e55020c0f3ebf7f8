"""The `harness` command. Each subcommand imports what it needs only once it runs."""

import atexit
import gc
import signal
import sys
from types import FrameType

import click

from harness.cli.boards import compare, drop, outputs, run, score
from harness.cli.citing import cite
from harness.cli.diagnosing import doctor
from harness.cli.housekeeping import check, list_, store
from harness.cli.rating import rate
from harness.cli.reporting import report
from harness.cli.rewriting import sample, transfer
from harness.cli.sharing import export, import_
from harness.cli.validating import validate
from harness.errors import HarnessError, UnavailableError, WriteError


@click.group(
    commands=[
        run,
        score,
        compare,
        validate,
        export,
        import_,
        outputs,
        transfer,
        sample,
        report,
        rate,
        cite,
        check,
        doctor,
        list_,
        store,
        drop,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="style-harness")
def harness() -> None:
    """The benchmark for text style transfer.

    Exit status 0: all that was asked for is done. 1: some of it failed or was unavailable, and
    the rest is done. 2: a mistake in the command or its input.
    """


def _interrupt(_: int, frame: FrameType | None) -> None:
    """A polite kill stops Ray as Ctrl-C does, even in a background job, which ignores Ctrl-C."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def _skip_last_sweep() -> None:
    """It takes a second once torch is loaded. But triton prints all that is left as leaks."""
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    # Imports and syntax trees are many objects and no garbage. Sweeping them slows a short command.
    gc.set_threshold(10_000)
    atexit.register(_skip_last_sweep)
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        harness.main(standalone_mode=False)
    except HarnessError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(1 if isinstance(error, UnavailableError | WriteError) else 2)
    except OSError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(1)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Interrupted. Run the command again to resume.", err=True)
        sys.exit(130)
