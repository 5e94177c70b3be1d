"""``numbakern cache``."""

import json
from pathlib import Path
from typing import Any

import click

import numbakern.cli.options as options
import numbakern.storage.maintenance as maintenance
from numbakern.runtime.memory import format_bytes, parse_bytes

_folder = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


@click.group()
def cache() -> None:
    """List, verify or prune a cache folder.

    \b
    Examples:
      numbakern cache list gram-cache
      numbakern cache verify gram-cache
      numbakern cache prune gram-cache --max-size 20GB
    """


def _describe(kernel: Any) -> str:
    if not isinstance(kernel, dict) or "kernel" not in kernel:
        return repr(kernel)
    settings = ", ".join(f"{name}={_describe(own)}" for name, own in kernel["parameters"].items())
    return f"{kernel['kernel']}({settings}) {kernel.get('dtype', '')}".rstrip()


@cache.command("list")
@_folder
@options.json_option
def list_shelves(folder: Path, as_json: bool) -> None:
    """Show what is stored for each kernel."""
    shelves = list(maintenance.summaries(folder))
    if as_json:
        click.echo(json.dumps([shelf._asdict() for shelf in shelves], indent=2))
        return
    for shelf in shelves:
        kind, size = shelf.name.partition("-")[0], format_bytes(shelf.bytes)
        click.echo(f"{kind:<8} {shelf.shards:>6,} shards {size:>8}  {_describe(shelf.kernel)}")
    click.echo(f"{format_bytes(sum(shelf.bytes for shelf in shelves))} in all")


@cache.command()
@_folder
@options.json_option
def verify(folder: Path, as_json: bool) -> None:
    """Check every byte of every shard. Exits with 1 if any is damaged."""
    count, damaged = maintenance.verify(folder)
    if as_json:
        problems = {str(path): problem for path, problem in damaged.items()}
        click.echo(json.dumps({"shards": count, "damaged": problems}, indent=2))
    else:
        for path, problem in damaged.items():
            click.echo(f"{path}: {problem}")
        click.echo(f"{count:,} shards, {len(damaged):,} damaged")
    if damaged:
        raise SystemExit(1)


@cache.command()
@_folder
@click.option("--older-than", type=click.FloatRange(0), metavar="DAYS", help="Since last written.")
@click.option("--max-size", metavar="SIZE", help="Keep the newest kernels that fit, as in 20GB.")
@click.option("--all", "everything", is_flag=True, help="Remove every shard.")
@click.option("--dry-run", is_flag=True, help="Only say what would be removed.")
@options.json_option
def prune(
    folder: Path,
    older_than: float | None,
    max_size: str | None,
    everything: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Remove damaged shards, leftovers of killed runs, and what the options select.

    Files that numbakern did not write are never removed.
    """
    age = 0 if everything else None if older_than is None else older_than * 86400
    paths = maintenance.prunable(folder, age, None if max_size is None else parse_bytes(max_size))
    size = sum(path.stat().st_size for path in paths)
    if not dry_run:
        maintenance.remove(paths)
    text = f"{'Would remove' if dry_run else 'Removed'} {len(paths):,} files, {format_bytes(size)}"
    click.echo(json.dumps({"files": len(paths), "bytes": size}) if as_json else text)
