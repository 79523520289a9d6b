"""Finding a model's saved reports."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from regdiag.errors import InputError
from regdiag.filenames import VERSIONS, model_folder
from regdiag.record.schema import Record
from regdiag.store.saved import is_saved_report, read_record
from regdiag.store.versions import Versions, number_of


@dataclass(frozen=True)
class Previous:
    record: Record
    # The later versions that failed their gates, oldest first.
    passed_over: tuple[str, ...] = ()


def versions_of(out: Path, model: str) -> Versions:
    return Versions(model_folder(out, model), model)


def saved_in(folder: Path) -> list[Record]:
    """Oldest first. Other JSON files are passed over, but a damaged one that is named like ours is an error."""
    for path in sorted(set(folder.glob("*.json")) - {folder / VERSIONS}):
        if path.name.startswith(f"{folder.name}-") or is_saved_report(path):
            return list(map(read_record, Versions(folder, read_record(path).model.name).paths.values()))
    return []


def previous_version(
    out: Path,
    model: str,
    version: str | None = None,
    *,
    is_this_run: Callable[[Record], bool] = lambda record: False,
    is_trial: Callable[[Record], bool] = lambda record: True,
) -> Previous | None:
    """The last version before this one that did not fail its gates or, if all did, was no worse than its baseline.

    Among the saved runs with no name, `is_this_run` finds this one, and `is_trial` those that are a last resort.
    """
    versions = versions_of(out, model)
    records = {name: read_record(path) for name, path in versions.paths.items()}
    unnamed = (name for name, one in records.items() if not one.has_named_version and is_this_run(one))
    own = version or next(unnamed, None)
    order = versions.order_with(own)
    earlier = order[: order.index(own)] if own else order
    earlier = [name for name in earlier if records[name].has_named_version or not is_trial(records[name])] or earlier
    passed = [name for name in earlier if records[name].passed is not False]
    candidates = passed or [name for name in earlier if not _fell_short_of_its_baseline(records[name])] or earlier
    undated = [name for name in (records if own in versions.unlisted else candidates) if name in versions.unlisted]
    is_dated = bool(candidates) and candidates[-1] not in versions.unlisted
    if not is_dated and len(undated) > 1 and not all(map(number_of, undated)):
        way_out = f"Name one with --baseline, or list them in its {VERSIONS}, oldest first."
        raise InputError(f"Nothing tells which version in {versions.folder} came last. {way_out}")
    if not candidates:
        return None
    return Previous(records[candidates[-1]], tuple(earlier[earlier.index(candidates[-1]) + 1 :]))


def _fell_short_of_its_baseline(record: Record) -> bool:
    """As the next baseline, such a version would let the same model pass on its second try."""
    failed = (gate for gate in record.gates if gate.passed is False and not gate.warn_only)
    return bool(record.comparison) and any(gate.relative for gate in failed)
