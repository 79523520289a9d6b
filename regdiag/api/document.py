"""What a report and a leaderboard both are: a record that can be drawn in four formats."""

import warnings
from pathlib import Path
from typing import Any

from regdiag.record import json_text
from regdiag.record.leaderboard import Leaderboard
from regdiag.record.schema import Record
from regdiag.render import documents


class Document:
    record: Record | Leaderboard
    templates: Path | None

    def to_dict(self) -> dict[str, Any]:
        return dict(json_text.as_dict(self.record))

    def to_json(self) -> str:
        return json_text.as_text(self.record)

    def to_markdown(self) -> str:
        return documents.markdown(self.record, self.templates)

    def to_html(self) -> str:
        return documents.html(self.record, self.templates)

    def to_pdf(self) -> bytes:
        return self._documents(["pdf"])["pdf"]

    def _documents(self, formats: list[str]) -> dict[str, bytes]:
        made, notices = documents.render(self.record, formats, self.templates)
        for notice in notices:
            warnings.warn(notice, stacklevel=3)
        return made

    def __str__(self) -> str:
        return documents.summary(self.record)

    def _repr_html_(self) -> str:
        return documents.notebook_frame(self.record, self.templates)
