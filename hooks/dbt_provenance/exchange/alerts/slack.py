"""Alerts through a Slack incoming webhook."""

import html
import re
from typing import Any

from dbt_provenance.exchange.alerts.alert import Alert
from dbt_provenance.exchange.alerts.service import Service
from dbt_provenance.words import cut

_LONGEST_HEADER = 150
_LONGEST_SECTION = 3000


class Slack(Service):
    """All is plain text, so that no name or message can format itself, link or mention anyone."""

    def deliver(self, alert: Alert) -> None:
        *lines, footer = alert["lines"]
        blocks = [
            {"type": "header", "text": _plain(alert["title"], _LONGEST_HEADER)},
            *({"type": "section", "text": _plain(line, _LONGEST_SECTION)} for line in lines),
            {"type": "context", "elements": [_plain(footer, _LONGEST_SECTION)]},
        ]
        notification = _escaped(alert["text"], _LONGEST_SECTION)
        message = {"text": notification, "mrkdwn": False, "unfurl_links": False, "blocks": blocks}
        self.request("POST", self.url(), json=message)


def _plain(text: str, limit: int) -> dict[str, Any]:
    return {"type": "plain_text", "text": _escaped(text, limit), "emoji": False}


def _escaped(text: str, limit: int) -> str:
    return re.sub(r"&\w*…$", "…", cut(html.escape(text, quote=False), limit))
