"""The raters' pages. Each item has an address of its own, so that Back returns to it."""

import secrets
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from threading import Lock
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from harness.boards.schema import Method
from harness.boards.study import Answer, Answers
from harness.errors import HarnessError
from harness.publish.templates import render_template
from harness.rating.wording import labels, prompts, rater_name

_MOST_BYTES = 4096
_LONGEST_NAME = 80
_NOT_SAVED = "Your answer was not saved. Try again, and tell whoever runs the study if it fails."
_JOINING = Lock()


def open_server(
    answers: Answers, method: Method, host: str, port: int
) -> tuple[ThreadingHTTPServer, str]:
    """The server, not yet serving, and its page's address."""
    try:
        server = ThreadingHTTPServer((host, port), partial(_Handler, answers, method))
    except OSError as error:
        raise HarnessError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port."
        ) from error
    return server, f"http://{host}:{server.server_port}/{answers.study.secret}"


class _Handler(BaseHTTPRequestHandler):
    timeout = 30

    def __init__(self, answers: Answers, method: Method, *request: Any) -> None:
        self.answers, self.study, self.method = answers, answers.study, method
        super().__init__(*request)

    def do_GET(self) -> None:
        if not self._is_allowed():
            return self.send_error(HTTPStatus.FORBIDDEN, "Use the whole address you were given")
        query = dict(parse_qsl(urlsplit(self.path).query))
        rater, item = query.get("rater", ""), query.get("item", "")
        places = {str(place): number for place, number in enumerate(self.study.asked, 1)}
        try:
            if not self._is_known(rater):
                self._sign_in(rater_name(query.get("name", rater))[:_LONGEST_NAME], "new" in query)
            elif item in places:
                self._item(rater, places[item], self.answers.get(rater, places[item]) or {})
            elif self.answers.unanswered(rater):
                self._go_on(rater)
            else:
                self._page("done", rater=rater)
        except HarnessError:
            problem = "The study's files cannot be read or written. Tell whoever runs it."
            self._welcome(HTTPStatus.INSUFFICIENT_STORAGE, problem)

    def do_POST(self) -> None:
        if not self._is_allowed():
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            size = int(self.headers.get("Content-Length", 0))
            form = dict(parse_qsl(self.rfile.read(size if 0 < size < _MOST_BYTES else 0).decode()))
            rater, number = rater_name(form.pop("rater")), int(form.pop("question"))
            answer = {aspect: int(value) for aspect, value in form.items()}
            self.answers.put(rater, number, answer)
        except KeyError, ValueError:
            return self.send_error(HTTPStatus.BAD_REQUEST, "Go back and answer every question")
        except HarnessError:
            return self._item(rater, number, answer, saved=False)
        self._go_on(rater)

    def _is_known(self, rater: str) -> bool:
        has_answered = len(self.answers.unanswered(rater)) < len(self.study.asked)
        return has_answered or self.answers.has_joined(rater)

    def _sign_in(self, name: str, is_new: bool) -> None:
        if not name:
            return self._welcome()
        with _JOINING:
            alike = self.answers.lookalikes(name)
            if alike and not is_new:
                return self._page("confirm", name=name, alike=alike)
            taken = {rater.casefold() for rater in self.answers.progress()}
            numbered = (f"{name} ({n})" if n > 1 else name for n in count(1))
            rater = next(free for free in numbered if free.casefold() not in taken)
            self.answers.join(rater)
        self._go_on(rater)

    def _go_on(self, rater: str) -> None:
        left = self.answers.unanswered(rater)
        item = {"item": self.study.asked.index(left[0]) + 1} if left else {}
        address = f"/{self.study.secret}?{urlencode({'rater': rater, **item})}"
        self._send(HTTPStatus.SEE_OTHER, {"Location": address})

    def _welcome(self, status: HTTPStatus = HTTPStatus.OK, problem: str = "") -> None:
        targets = {question.target for question in self.study.questions}
        self._page(
            "welcome",
            status,
            problem=problem,
            targets=[style for style in self.method.styles if style in targets],
            has_samples=bool(self.study.sampled_systems),
            longest_name=_LONGEST_NAME,
        )

    def _item(self, rater: str, number: int, answer: Answer, saved: bool = True) -> None:
        question = self.study.questions[number]
        # The template is handed texts alone, so no system's name can reach the page.
        self._page(
            "item",
            HTTPStatus.OK if saved else HTTPStatus.INSUFFICIENT_STORAGE,
            rater=rater,
            number=number,
            place=self.study.asked.index(number) + 1,
            left=len(self.answers.unanswered(rater)),
            source=question.source,
            target=question.target,
            outputs=[option.text for option in question.options],
            prompts={aspect: prompts(question.target)[aspect] for aspect in question.aspects},
            labels=labels(self.study, question),
            answer=answer,
            saved=saved,
            not_saved=_NOT_SAVED,
        )

    def _page(self, template: str, status: HTTPStatus = HTTPStatus.OK, **values: object) -> None:
        nonce = secrets.token_urlsafe(12)
        page = render_template(
            f"rate/{template}.html",
            total=len(self.study.asked),
            marks=self.study.design == "marks",
            warning=self.method.content_warning,
            descriptions=self.method.descriptions,
            language=self.method.language,
            nonce=nonce,
            **values,
        )
        headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Security-Policy": (
                f"default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-{nonce}'; "
                "connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
            ),
            "Referrer-Policy": "same-origin",
            "Cache-Control": "no-store",
        }
        self._send(status, headers, page.encode())

    def _is_allowed(self) -> bool:
        knows_secret = secrets.compare_digest(
            urlsplit(self.path).path.strip("/").encode(), self.study.secret.encode()
        )
        origin = self.headers.get("Origin")
        return knows_secret and (
            origin is None or urlsplit(origin).netloc == self.headers.get("Host")
        )

    def _send(self, status: HTTPStatus, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
