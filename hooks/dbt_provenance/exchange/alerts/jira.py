"""One Jira issue for each incident: created when it opens, then commented on, and resolved on recovery."""

import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from requests import Response

from dbt_provenance.exchange.alerts.alert import Alert
from dbt_provenance.exchange.alerts.config import Channel
from dbt_provenance.exchange.alerts.service import Service, UndeliveredError, misconfigured
from dbt_provenance.exchange.delivery.sender import Outcome
from dbt_provenance.words import cut, one_line

_LABEL = "dbt-provenance"
_LONGEST_SUMMARY = 255
_LONGEST_LINE = 3000
_NO_SEARCH = (400, 404, 405, 410, 501)
_NOT_SIGNED_IN = "Jira does not accept the token, which may have expired"


class Jira(Service):
    """With a `user` it speaks to Jira Cloud (API 3), and without to Data Center (API 2).

    A label ties the issue to its incident, so a retry after a lost answer makes no second issue.
    """

    def __init__(self, channel: Channel) -> None:
        super().__init__(channel)
        self._is_cloud = "user" in channel.options
        # Jira's search lags behind its writes.
        self._created: dict[str, str] = {}

    def deliver(self, alert: Alert) -> None:
        label = f"incident-{re.sub(r'[^0-9A-Za-z-]', '', alert['incident']['id'])}"
        key = self._created.get(label) or self._find(label)
        if key is None and alert["event"] == "closed":
            raise UndeliveredError(Outcome("refused", f"no issue has the label {label}"))
        if key is None:
            self._created[label] = self._create(alert, label)
        elif alert["event"] != "opened":
            issue = f"issue/{quote(key, safe='')}"
            self._comment_once(issue, self._document([alert["title"], *alert["lines"]]))
            if alert["event"] == "closed":
                self._resolve(issue)

    def _find(self, label: str) -> str | None:
        query = {"jql": f'labels = "{label}"', "fields": "key", "maxResults": 1}
        found = self._call("GET", "search/jql" if self._is_cloud else "search", _NO_SEARCH, params=query)
        key = next((str(issue["key"]) for issue in found.get("issues", ())), None)
        if key is None:
            self._require_signed_in()
        return key

    def _require_signed_in(self) -> None:
        """Jira answers a search with a bad token as it would a stranger's: with success, and no issues."""
        response = self._request("GET", "myself", (401, 403, 404))
        # A token with scopes may be good for issues, and not for this.
        if response.status_code == 401 and "scope" not in response.text.lower():
            raise misconfigured(f"HTTP 401: {_NOT_SIGNED_IN}")

    def _create(self, alert: Alert, label: str) -> str:
        extra = self.option("fields")
        labels = extra.get("labels") or []
        fields = {
            **extra,
            "project": {"key": str(self.option("project"))},
            "issuetype": {"name": self.option("issue_type")},
            "summary": one_line(alert["title"], _LONGEST_SUMMARY),
            "description": self._document(alert["lines"]),
            "labels": [*(labels if isinstance(labels, list) else [labels]), _LABEL, label],
        }
        if key := self._call("POST", "issue", json={"fields": fields}).get("key"):
            return str(key)
        raise misconfigured("the answer named no issue, so the url may not be Jira's")

    def _comment_once(self, issue: str, body: Any) -> None:
        """An earlier attempt may have been taken, and its answer lost."""
        found = self._call("GET", f"{issue}/comment", (403, 404), params={"orderBy": "-created"})
        if all(_text_of(one.get("body")) != _text_of(body) for one in found.get("comments", ())):
            self._call("POST", f"{issue}/comment", json={"body": body})

    def _resolve(self, issue: str) -> None:
        """Workflows differ, and the comment has told of the recovery, so this is only an attempt."""
        with suppress(UndeliveredError):
            transitions = self._call("GET", f"{issue}/transitions").get("transitions", ())
            done = [
                one for one in transitions if one.get("to", {}).get("statusCategory", {}).get("key") == "done"
            ]
            done.sort(key=lambda one: str(one["to"].get("name")).lower() not in ("done", "resolved"))
            if done:
                self._call("POST", f"{issue}/transitions", json={"transition": {"id": done[0]["id"]}})

    def _document(self, lines: Sequence[str]) -> Any:
        """Text that Jira will not read as markup."""
        lines = [cut(line, _LONGEST_LINE) for line in lines]
        if self._is_cloud:
            paragraphs = [
                {"type": "paragraph", "content": [{"type": "text", "text": line}]} for line in lines
            ]
            return {"type": "doc", "version": 1, "content": paragraphs}
        return "{noformat}\n" + re.sub(r"(?i)\{(?=noformat)", "{ ", "\n".join(lines)) + "\n{noformat}"

    def _call(self, method: str, path: str, allow: Sequence[int] = (), **arguments: Any) -> dict[str, Any]:
        response = self._request(method, path, allow, **arguments)
        with suppress(ValueError):
            if isinstance(answer := response.json(), dict):
                return answer
        return {}

    def _request(self, method: str, path: str, allow: Sequence[int], **arguments: Any) -> Response:
        url = f"{self.url().rstrip('/')}/rest/api/{3 if self._is_cloud else 2}/{path}"
        response = self.request(method, url, allow, headers=self._headers(), **arguments)
        if re.search(
            "AUTHENTICATED_FAILED|AUTHENTICATION_DENIED", response.headers.get("X-Seraph-LoginReason", "")
        ):
            raise misconfigured(_NOT_SIGNED_IN)
        return response

    def _headers(self) -> dict[str, str]:
        token = str(self.option("token"))
        if self._is_cloud:
            token = b64encode(f"{self.option('user')}:{token}".encode()).decode()
            self._secrets.append(token)
        return {
            "Authorization": f"{'Basic' if self._is_cloud else 'Bearer'} {token}",
            "Accept": "application/json",
        }


def _text_of(document: Any) -> str:
    """Jira Cloud may give a document back with attributes of its own."""
    if isinstance(document, dict):
        return document.get("text") or "".join(map(_text_of, document.get("content", ())))
    return str(document)
