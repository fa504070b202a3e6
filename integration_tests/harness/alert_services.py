"""Stand-ins on loopback for Slack, Jira, PagerDuty and a webhook, which refuse what the real ones would."""

import json
import re
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

SLACK_PATH = "/services/T0001/B0001/s3cretwebhookpath"
JIRA_USER, JIRA_TOKEN = "bot@example.com", "s3cretjiratoken"
PAGERDUTY_PATH, ROUTING_KEY = "/v2/enqueue", "s3cret".ljust(32, "0")
_SLACK_LIMITS = {"header": 150, "section": 3000, "context": 3000}
_TRANSITIONS = [
    {"id": "11", "to": {"name": "In Progress", "statusCategory": {"key": "indeterminate"}}},
    {"id": "21", "to": {"name": "Won't Do", "statusCategory": {"key": "done"}}},
    {"id": "31", "to": {"name": "Done", "statusCategory": {"key": "done"}}},
]


class AlertServices(ThreadingHTTPServer):
    """`trouble` is a (status, body, headers) to answer with instead. `lose_answers` acts, then says 504."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.slack, self.hooks, self.issues = [], [], []
        self.pages = {}
        """By `dedup_key`, the events that PagerDuty applied."""
        self.login_headers = {"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}
        self.trouble = None
        self.lose_answers = False
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, url, headers, body):
        if url.path.startswith("/services/"):
            return self._slack(url.path, body)
        if url.path == PAGERDUTY_PATH:
            return self._pagerduty(body)
        if call := re.fullmatch(r"/rest/api/([23])/(.*)", url.path):
            basic = b64encode(f"{JIRA_USER}:{JIRA_TOKEN}".encode()).decode()
            if headers["Authorization"] != (f"Basic {basic}" if call[1] == "3" else f"Bearer {JIRA_TOKEN}"):
                if call[2].startswith("search"):
                    return 200, {"issues": []}, self.login_headers
                return 401, {"errorMessages": ["Client must be authenticated to access this resource."]}
            return self._jira(call[1] == "3", f"{method} {call[2]}", parse_qs(url.query), body)
        self.hooks.append((url.path, headers, body))
        return 204, ""

    def _slack(self, path, body):
        if path != SLACK_PATH:
            return 404, "no_service"
        for block in body.get("blocks", ()):
            texts = block.get("elements") or [block["text"]]
            if not all(0 < len(text["text"]) <= _SLACK_LIMITS[block["type"]] for text in texts):
                return 400, "invalid_blocks"
        self.slack.append(body)
        return 200, "ok"

    def _pagerduty(self, event):
        if event["routing_key"] != ROUTING_KEY:
            return 400, f"Invalid routing key {event['routing_key']}"
        action, key = event["event_action"], event["dedup_key"]
        valid = [action in ("trigger", "acknowledge", "resolve"), len(key) <= 255, len(str(event)) < 512_000]
        if action == "trigger":
            payload = event["payload"]
            valid += [0 < len(payload["summary"]) <= 1024, payload["source"]]
            valid += [payload["severity"] in ("critical", "error", "warning", "info")]
            self.pages.setdefault(key, [])
        if not all(valid):
            return 400, {"status": "invalid event", "message": "Event object is invalid"}
        self.pages.get(key, []).append(event)
        return 202, {"status": "success", "dedup_key": key}

    def _jira(self, is_cloud, call, query, body):
        if call == "GET myself":
            return 200, {"active": True}
        if call == ("GET search/jql" if is_cloud else "GET search"):
            label = re.fullmatch(r'labels = "([\w-]+)"', query["jql"][0])[1]
            return 200, {"issues": [{"key": one["key"]} for one in self.issues if label in one["labels"]]}
        if call == "POST issue":
            return self._create(is_cloud, body["fields"])
        method, number, part = re.fullmatch(r"(\w+) issue/DATA-(\d+)/(\w+)", call).groups()
        issue = self.issues[int(number) - 1]
        if (method, part) == ("GET", "comment"):
            return 200, {"comments": [{"body": one} for one in issue["comments"]]}
        if part == "comment":
            issue["comments"].append(body["body"])
            return (504, "") if self.lose_answers else (201, {"id": "1"})
        if method == "GET":
            return 200, {"transitions": _TRANSITIONS}
        [issue["status"]] = [
            one["to"]["name"] for one in _TRANSITIONS if one["id"] == body["transition"]["id"]
        ]
        return 204, ""

    def _create(self, is_cloud, fields):
        valid = {
            "project": fields["project"] == {"key": "DATA"},
            "summary": len(fields["summary"]) <= 255 and "\n" not in fields["summary"],
            "description": isinstance(fields["description"], dict if is_cloud else str),
            "labels": not any(" " in label for label in fields["labels"]),
        }
        if errors := {name: f"Specify a valid value for {name}" for name, ok in valid.items() if not ok}:
            return 400, {"errorMessages": [], "errors": errors}
        key = f"DATA-{len(self.issues) + 1}"
        self.issues.append({**fields, "key": key, "comments": [], "status": "To Do"})
        return (504, "") if self.lose_answers else (201, {"id": "10000", "key": key})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "null")
        status, answer, *headers = self.server.trouble or self.server.answer(
            self.command, urlsplit(self.path), self.headers, body
        )
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        for name, value in dict(*headers, **{"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass
